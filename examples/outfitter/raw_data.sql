-- The source tables, as a loader would leave them. The rows are made up. Runs on DuckDB and on PostgreSQL.

drop schema if exists raw cascade;
create schema raw;

create table raw.products (
    id integer, sku varchar, name varchar, category varchar,
    price_cents integer, cost_cents integer, is_discontinued boolean, updated_at timestamp
);
insert into raw.products values
    (1, 'TNT-2P', 'Two-person tent', 'shelter', 28900, 15100, false, '2024-11-04 09:00'),
    (2, 'TRP-3M', 'Silnylon tarp', 'shelter', 7900, 3300, false, '2024-11-04 09:00'),
    (3, 'BAG-M5', 'Down sleeping bag', 'sleep', 21900, 12400, false, '2024-11-18 14:30'),
    (4, 'MAT-R4', 'Insulated mat', 'sleep', 11500, 5200, false, '2024-11-18 14:30'),
    (5, 'PCK-45', '45 litre pack', 'packs', 15900, 7000, false, '2024-12-02 10:15'),
    (6, 'STV-TI', 'Titanium stove', 'kitchen', 4900, 1800, false, '2024-12-02 10:15'),
    (7, 'LMP-30', 'Head torch', 'lighting', 3400, 1250, true, '2024-12-09 16:45');

create table raw.customers as
select
    n as id,
    'customer' || n || '@example.com' as email,
    '555-01' || (10 + n) as phone,
    (array['gb', 'DE', 'us', 'FR', 'CA', 'NZ'])[1 + n % 6] as country,
    n % 3 <> 0 as accepts_marketing,
    n = 30 as is_staff,
    timestamp '2024-10-01 08:00' + n * interval '61 hours' as created_at
from generate_series(1, 30) as numbers (n);

create table raw.orders as
select
    n as id,
    1 + (n * n + n) % 29 + n % 2 as customer_id,
    case
        when n > 114 then 'PLACED'
        when n > 108 then 'SHIPPED'
        when n % 17 = 0 then 'CANCELLED'
        when n % 11 = 0 then 'RETURNED'
        else 'DELIVERED'
    end as status,
    (array['web', 'web', 'app', 'phone'])[1 + n % 4] as channel,
    case when n % 5 = 0 then 'SPRING10' end as coupon,
    495 * (n % 3) as shipping_cents,
    n % 13 = 0 as is_gift,
    timestamp '2025-01-02 09:00' + n * interval '17 hours' as created_at,
    timestamp '2025-01-05 09:00' + n * interval '17 hours' as updated_at
from generate_series(1, 120) as numbers (n);

create table raw.order_lines as
select
    orders.id * 10 + line as id,
    orders.id as order_id,
    products.id as product_id,
    1 + (orders.id + line) % 2 as quantity,
    products.price_cents as unit_price_cents
from raw.orders
cross join generate_series(1, 3) as lines (line)
inner join raw.products on products.id = 1 + (orders.id * 3 + line) % 7
where line <= 1 + orders.id % 3;

create table raw.payments as
select
    orders.id + 5000 as id,
    orders.id as order_id,
    (array['card', 'card', 'wallet', 'gift_card', 'card'])[1 + orders.id % 5] as method,
    case when orders.status = 'CANCELLED' then 'voided' else 'captured' end as state,
    cast(orders.shipping_cents + sum(quantity * unit_price_cents) as integer) as amount_cents,
    orders.created_at + interval '2 minutes' as created_at
from raw.orders
inner join raw.order_lines on order_lines.order_id = orders.id
group by orders.id, orders.status, orders.shipping_cents, orders.created_at;

create table raw.refunds as
select
    payments.id + 2000 as id,
    payments.order_id,
    payments.method,
    (array['wrong_size', 'damaged', 'changed_mind'])[1 + payments.id % 3] as reason,
    payments.amount_cents,
    payments.created_at + interval '9 days' as created_at
from raw.payments
inner join raw.orders on orders.id = payments.order_id
where orders.status = 'RETURNED';

create table raw.shipments as
select
    id + 9000 as id,
    id as order_id,
    (array['post', 'courier', 'freight'])[1 + id % 3] as carrier,
    'TRK' || (70000 + id * 13) as tracking_code,
    created_at + interval '1 day' as shipped_at,
    created_at + interval '4 days' as promised_at,
    case when status <> 'SHIPPED' then created_at + (2 + id % 4) * interval '1 day' end as delivered_at
from raw.orders
where status not in ('PLACED', 'CANCELLED');

create table raw.page_views as
select
    id * 10 + step as id,
    customer_id,
    (array['/', '/products', '/basket', '/checkout'])[step] as path,
    case when step = 1 then (array['search', 'newsletter', 'social', null])[1 + id % 4] end as utm_source,
    (array['desktop', 'phone', 'tablet'])[1 + id % 3] as device,
    id % 40 = 0 as is_bot,
    created_at - (5 - step) * interval '3 minutes' as viewed_at
from raw.orders
cross join generate_series(1, 4) as steps (step);
