{{ config(materialized='view') }}

with payments as (
    select * from {{ ref('stg_payments') }}
),

refunds as (
    select * from {{ ref('stg_refunds') }}
)

select
    'payment-' || payment_id as movement_id,
    'payment' as kind,
    order_id,
    payment_method,
    amount,
    paid_at as moved_at
from payments
where is_captured

union all

select
    'refund-' || refund_id,
    'refund',
    order_id,
    payment_method,
    -amount,
    refunded_at
from refunds
