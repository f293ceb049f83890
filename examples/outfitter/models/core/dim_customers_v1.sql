select
    latest.customer_id,
    contact.email,
    latest.country_code,
    latest.signed_up_at,
    latest.first_ordered_at,
    latest.order_count,
    latest.lifetime_value
from {{ ref('dim_customers', v=2) }} as latest
inner join {{ ref('stg_customers') }} as contact on contact.customer_id = latest.customer_id
