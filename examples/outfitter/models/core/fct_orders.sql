with orders as (
    select * from {{ ref('stg_orders') }}
),

balances as (
    select * from {{ ref('int_order_balances') }}
),

baskets as (
    select
        order_id,
        sum(quantity) as item_count,
        sum(line_amount) as goods_amount
    from {{ ref('int_priced_lines') }}
    group by order_id
)

select
    orders.order_id,
    orders.customer_id,
    orders.status,
    orders.channel,
    orders.coupon_code is not null as used_coupon,
    orders.ordered_at,
    row_number() over (partition by orders.customer_id order by orders.ordered_at) as order_number,
    baskets.item_count,
    baskets.goods_amount,
    orders.shipping_fee,
    coalesce(paid_amount, 0) as paid_amount,
    coalesce(refunded_amount, 0) as refunded_amount,
    coalesce(balances.paid_amount - balances.refunded_amount, 0) as net_amount
from orders
left join baskets on baskets.order_id = orders.order_id
left join balances on balances.order_id = orders.order_id
