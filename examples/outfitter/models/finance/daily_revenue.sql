{{ config(materialized='incremental', unique_key=['booked_on', 'payment_method'], on_schema_change='sync_all_columns') }}

select
    booked_on,
    payment_method,
    count(distinct order_id) as order_count,
    coalesce(sum(amount) filter (where kind = 'payment'), 0) as gross_revenue,
    sum(amount) as net_revenue
from {{ ref('ledger') }}
{% if is_incremental() %}
where booked_on >= (select max(booked_on) from {{ this }})
{% endif %}
group by 1, 2
