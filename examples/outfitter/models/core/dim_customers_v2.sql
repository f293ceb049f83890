with customers as (
    select * from {{ ref('stg_customers') }}
    where not is_staff
),

history as (
    select
        customer_id,
        min(ordered_at) as first_ordered_at,
        count(*) as order_count,
        sum(net_amount) as lifetime_value
    from {{ ref('fct_orders') }}
    where status <> 'cancelled'
    group by customer_id
)

select
    cast(customers.customer_id as bigint) as customer_id,
    customers.country_code,
    signed_up_at,
    first_ordered_at,
    coalesce(order_count, 0) as order_count,
    cast(coalesce(lifetime_value, 0) as numeric(12, 2)) as lifetime_value,
    region
from customers
left join history on history.customer_id = customers.customer_id
left join {{ ref('countries') }} as countries on countries.country_code = customers.country_code
