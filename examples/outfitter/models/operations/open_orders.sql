{{ config(materialized='view') }}

with orders as (
    select * from {{ ref('stg_orders') }}
),

shipments as (
    select * from {{ ref('stg_shipments') }}
)

select
    orders.order_id,
    ordered_at,
    is_gift,
    carrier,
    promised_at
from orders
left join shipments on shipments.order_id = orders.order_id
where status in ('placed', 'shipped')
