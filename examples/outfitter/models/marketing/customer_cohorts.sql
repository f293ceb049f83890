select
    cast(date_trunc('month', signed_up_at) as date) as cohort_month,
    count(*) as customer_count,
    count(*) filter (
        where exists (
            select 1
            from {{ ref('fct_orders') }} as orders
            where orders.customer_id = customers.customer_id and orders.order_number > 1
        )
    ) as repeat_customer_count,
    avg(lifetime_value) as average_lifetime_value
from {{ ref('dim_customers', v=2) }} as customers
group by 1
