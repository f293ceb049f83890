with source as (
    select * from {{ source('shop', 'customers') }}
),

renamed as (
    select
        id as customer_id,
        lower(email) as email,
        phone,
        upper(country) as country_code,
        accepts_marketing,
        is_staff,
        created_at as signed_up_at
    from source
)

select * from renamed
