select
    id as product_id,
    sku,
    name as product_name,
    category,
    {{ from_cents('price_cents') }} as list_price,
    {{ from_cents('cost_cents') }} as unit_cost,
    is_discontinued
from {{ source('shop', 'products') }}
