{{ config(materialized='ephemeral') }}

select
    order_id,
    sum(case when kind = 'payment' then amount else 0 end) as paid_amount,
    sum(case when kind = 'refund' then -amount else 0 end) as refunded_amount
from {{ ref('int_money_movements') }}
group by order_id
