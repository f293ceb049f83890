select
    id as refund_id,
    order_id,
    method as payment_method,
    reason,
    {{ from_cents('amount_cents') }} as amount,
    created_at as refunded_at
from {{ source('billing', 'refunds') }}
