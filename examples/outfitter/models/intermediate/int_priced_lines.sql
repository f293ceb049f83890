{{ config(materialized='view') }}

with order_lines as (
    select * from {{ ref('stg_order_lines') }}
),

products as (
    select * from {{ ref('stg_products') }}
)

select
    order_lines.*,
    category,
    quantity * unit_price as line_amount,
    quantity * (unit_price - unit_cost) as line_margin
from order_lines
inner join products using (product_id)
