with products as (
    select * from {{ ref('stg_products') }}
),

prices as (
    select
        id as product_id,
        count(*) - 1 as price_changes,
        {{ from_cents('min(price_cents)') }} as lowest_price
    from {{ ref('product_history') }}
    group by id
)

select
    products.*,
    price_changes,
    lowest_price
from products
left join prices on prices.product_id = products.product_id
