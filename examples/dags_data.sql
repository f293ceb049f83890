-- The tables that the DAGs use and dbt does not know. The rows are made up. Runs on PostgreSQL.

create schema loyalty;
create table loyalty.points (order_id integer primary key, customer_id integer, points integer);

create schema landing;
create table landing.clicks as
select
    5000 + n as id,
    'customer' || n || '@example.com' as signed_in_as,
    (array['/', '/products', '/basket'])[1 + n % 3] as path,
    (array['search', 'newsletter'])[1 + n % 2] as utm_source,
    (array['desktop', 'phone'])[1 + n % 2] as device,
    timestamp '2025-04-01 09:00' + n * interval '7 minutes' as clicked_at
from generate_series(1, 12) as numbers (n);
