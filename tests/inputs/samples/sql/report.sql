-- Revenue by région; don't edit
\set ON_ERROR_STOP on
create temp table paid as
select o.id, o.amount, c."région" /* of /* the */ buyer */
from {{ env }}.orders o join analytics.customers c on c.id = o.customer_id
where o.status = %(status)s and o.note <> $$it's$$ and o.id in (:first, ${last});
{% if full %}delete from marts.totals;{% endif %}
copy marts.seen (id) from stdin;
1
\.
insert into marts.totals (region, total) select "région", sum(amount) from paid group by 1;
merge into marts.latest l using paid p on l.id = p.id when matched then update set amount = p.amount;
