with orders as (
    select * from {{ ref('fct_orders') }}
),

sessions as (
    select * from {{ ref('int_sessions') }}
),

touches as (
    select
        order_id,
        net_amount,
        used_coupon,
        traffic_source,
        row_number() over (partition by order_id order by started_at desc) as recency
    from orders
    inner join sessions
        on sessions.customer_id = orders.customer_id
        and started_at <= ordered_at
    where channel <> 'phone' and reached_checkout
)

select
    traffic_source,
    count(*) as order_count,
    count(*) filter (where used_coupon) as coupon_order_count,
    sum(net_amount) as net_revenue
from touches
where recency = 1
group by traffic_source
