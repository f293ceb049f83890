with monthly as (
    select
        region,
        cast(date_trunc('month', ordered_at) as date) as order_month,
        sum(net_amount) as net_revenue
    from {{ ref('fct_orders') }}
    inner join {{ ref('dim_customers', v=2) }} using (customer_id)
    group by 1, 2
)

select
    *,
    sum(net_revenue) over (partition by region order by order_month) as revenue_to_date
from monthly
