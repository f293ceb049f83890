-- Points are earned on goods, and not on shipping.
delete from loyalty.points;

insert into loyalty.points (order_id, customer_id, points)
select
    order_id,
    customer_id,
    floor(goods_amount * {{ params.points_per_unit }})
from prod.fct_orders
where status = 'delivered';
