{{ config(materialized='incremental', unique_key='order_line_id', on_schema_change='append_new_columns') }}

with priced_lines as (
    select * from {{ ref('int_priced_lines') }}
),

orders as (
    select * from {{ ref('stg_orders') }}
)

select
    priced_lines.*,
    orders.ordered_at
from priced_lines
inner join orders on orders.order_id = priced_lines.order_id
where orders.status <> 'cancelled'
{% if is_incremental() %}
    and orders.updated_at >= (select max(loaded.ordered_at) from {{ this }} as loaded)
{% endif %}
