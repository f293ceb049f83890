with source as (
    select * from {{ source('shop', 'orders') }}
),

renamed as (
    select
        id as order_id,
        customer_id,
        lower(status) as status,
        channel,
        coupon as coupon_code,
        {{ from_cents('shipping_cents') }} as shipping_fee,
        is_gift,
        created_at as ordered_at,
        updated_at
    from source
)

select * from renamed
