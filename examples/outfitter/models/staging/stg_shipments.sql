select
    id as shipment_id,
    order_id,
    carrier,
    tracking_code,
    shipped_at,
    promised_at,
    delivered_at
from {{ source('shop', 'shipments') }}
