select
    {{ columns_except(ref('stg_customers'), hidden=['phone', 'is_staff'], prefix='contact') }},
    customers.order_count,
    customers.lifetime_value
from {{ ref('stg_customers') }} as contact
inner join {{ ref('dim_customers', v=1) }} as customers on customers.email = contact.email
where contact.accepts_marketing
