select
    id as payment_id,
    order_id,
    method as payment_method,
    state = 'captured' as is_captured,
    {{ from_cents('amount_cents') }} as amount,
    created_at as paid_at
from {{ source('billing', 'payments') }}
