# See names.yml for the format. `source` is the page that states the rule; the SQL and the verdicts are model-labelled.
- name: FLATTEN has six columns of its own
  in: [snowflake]
  source: &flatten https://docs.snowflake.com/sql-reference/functions/flatten.html
  tables: &events {events: "id, payload variant, note"}
  sql: select id, index as place, value:sku::string as sku from events, lateral flatten(input => payload:lines)
  expect:
    breaks: [drop events.payload, add events.value, add events.index]
    drifts: [logic events.payload]
    safe: [drop events.note, add events.sku, add events.lines, add events.input]
- name: FLATTEN of a FLATTEN, as a table function
  in: [snowflake]
  source: *flatten
  tables: *events
  sql: >
    select b.value as tag from events e, table(flatten(e.payload, 'lines', outer => true)) a,
    lateral flatten(a.value:tags) b
  expect: {breaks: [drop events.payload], safe: [add events.value, drop events.id]}
- name: FLATTEN of a table whose columns are unknown
  in: [snowflake]
  source: *flatten
  tables: {events: null}
  sql: select f.value::int as n from events, lateral flatten(input => payload) f
  expect: {breaks: [drop events.payload], safe: [drop events.value, drop events.input]}
- name: FLATTEN keeps the names that a short column list leaves
  in: [snowflake]
  source: model-labelled
  tables: *events
  sql: select f.n, f.value from events, lateral flatten(payload) f(n)
  expect: {breaks: [drop events.payload], safe: [drop events.id]}
- name: a variant path names one column
  in: [snowflake]
  source: model-labelled
  tables: {events: "payload variant, buyer, city, slot"}
  sql: select payload:buyer.city::string as a, events.payload['buyer'][slot] as b, get_path(payload, 'city') as c from events
  expect: {breaks: [drop events.payload, drop events.slot], safe: [drop events.buyer, drop events.city]}
- name: SPLIT_TO_TABLE and GENERATOR
  in: [snowflake]
  source: model-labelled
  tables: {t: "tags text, other"}
  sql: select value, seq4() as n from t, lateral split_to_table(tags, ','), table(generator(rowcount => 2))
  expect: {breaks: [drop t.tags, add t.value], safe: [drop t.other]}
- name: a function of the user's has unknown columns
  in: [snowflake]
  source: model-labelled
  tables: {t: "a, b, c, d"}
  sql: with wide as (select * from t, table(scores(a) over (partition by b))) select c, score from wide
  expect: {breaks: [drop t.a, drop t.b, drop t.c], safe: [drop t.d]}
- name: a function that is given a table may need any column
  in: [snowflake]
  source: model-labelled
  tables: {t: "a, b"}
  sql: select score from table(outliers(input_data => table(t), column_name => 'a'))
  expect: {unproven: [drop t.a, drop t.b], drifts: [logic t.a]}
- name: a table named by a string
  in: [snowflake]
  source: &identifiers https://docs.dwh.dev/snowflake-sql-syntax-and-behavior/identifiers
  tables: {t: "a, b", u: "c, d"}
  sql: select a, identifier('c') as c from table('t'), identifier('u')
  expect: {breaks: [drop t.a, drop u.c], safe: [drop t.b, drop u.d]}
- name: a table named by a variable
  in: [snowflake]
  source: *identifiers
  tables: {t: "a, b"}
  sql: select a from identifier($chosen) as t
  expect: {unproven: [drop t.a]}
- name: ILIKE picks columns before RENAME names them
  in: [snowflake]
  parses_from: [30, 12]
  source: &select https://docs.snowflake.com/en/sql-reference/sql/select
  tables: &meters {meters: "id, kwh_day, kwh_night"}
  sql: select daytime from (select * ilike 'kwh%' rename kwh_day as daytime from meters)
  expect: {breaks: [drop meters.kwh_day], drifts: [logic meters.kwh_day], safe: [drop meters.kwh_night, drop meters.id]}
- name: ILIKE must match a column
  in: [snowflake]
  source: *select
  tables: *meters
  sql: select * ilike '%night' from meters
  expect: {breaks: [drop meters.kwh_night], reshaped: [add meters.midnight], safe: [drop meters.id]}
- name: EXCLUDE, REPLACE and RENAME on one table's star
  in: [snowflake]
  source: *select
  tables: {a: "id, x, y, z", b: "id, w"}
  sql: select a.* exclude id replace (w * 2 as x) rename y as why from a join b on a.id = b.id
  expect: {breaks: [drop a.x, drop a.y, drop b.w], reshaped: [drop a.z], safe: [logic a.x, add b.z]}
- name: a column by its position
  in: [snowflake]
  source: *select
  tables: {t: "a, b, c"}
  sql: select t.$2 as second from t
  expect: {drifts: [drop t.a, logic t.b], safe: [drop t.c, logic t.a]}
- name: a whole row as an object or a hash
  in: [snowflake]
  source: model-labelled
  tables: {t: "a, b, secret"}
  sql: select object_construct(* exclude secret) as doc, hash(t.* exclude (secret)) as h, {* ilike 'a%'} as part from t
  expect: {drifts: [drop t.b, add t.c, logic t.a], breaks: [drop t.secret], safe: [logic t.secret]}
- name: deduplicating with QUALIFY
  in: [snowflake, redshift, databricks, spark, duckdb]
  source: https://docs.aws.amazon.com/redshift/latest/dg/r_QUALIFY_clause.html
  tables: {t: "id, seen, note"}
  sql: select * from t as kept qualify row_number() over (partition by id order by seen desc) = 1
  expect: {breaks: [drop t.id, drop t.seen], reshaped: [drop t.note, add t.more], drifts: [logic t.seen]}
- name: a column wins over an alias in GROUP BY
  in: [snowflake]
  source: &group https://docs.snowflake.com/sql-reference/constructs/group-by
  tables: {t: "city, state"}
  sql: select city + 1 as state from t group by city, state
  expect: {drifts: [drop t.state, logic t.state]}
- name: GROUP BY ALL groups by what is not aggregated
  in: [snowflake, bigquery, databricks, spark, redshift, duckdb]
  source: *group
  tables: {t: "shop, amount, spare"}
  sql: select n from (select shop, count(*) as n, sum(amount) as total from t group by all) as g
  expect: {drifts: [logic t.shop], safe: [logic t.amount, drop t.spare], breaks: [drop t.amount]}
- name: ON and FLATTEN can name an alias
  in: [snowflake]
  source: model-labelled
  tables: {a: "raw, code", b: "id"}
  sql: >
    select n from (select parse_json(raw) as doc, code + 1 as wanted, 1 as n
    from a join b on wanted = b.id, lateral flatten(input => doc))
  expect: {drifts: [logic a.raw, logic a.code, add b.wanted], breaks: [drop a.raw]}
- name: an alias that needs the FLATTEN cannot feed it
  in: [snowflake]
  source: model-labelled
  tables: {t: "id, tags variant"}
  sql: select f.value as tags from t, lateral flatten(input => tags) f
  expect: {breaks: [drop t.tags]}
- name: PIVOT groups by all that it does not name
  in: [snowflake]
  source: &pivot https://docs.snowflake.com/en/sql-reference/constructs/pivot
  tables: &sales {sales: "shop, quarter text, amount, clerk"}
  sql: select shop, "'q1'", later from sales pivot (sum(amount) for quarter in ('q1', 'q2' as later))
  expect: {breaks: [drop sales.shop, drop sales.quarter, drop sales.amount], drifts: [drop sales.clerk, add sales.till]}
- name: PIVOT on whatever values there are
  in: [snowflake]
  source: *pivot
  tables: *sales
  sql: select shop, "'q1'" from sales pivot (sum(amount) for quarter in (any order by quarter))
  expect: {breaks: [drop sales.shop, drop sales.quarter], drifts: [drop sales.clerk]}
- name: a column list renames a pivot by position
  in: [snowflake]
  source: model-labelled
  tables: {sales: "shop, quarter text, amount"}
  sql: select p.place, early from sales pivot (sum(amount) for quarter in ('q1', 'q2')) as p (place, early, late)
  expect: {breaks: [drop sales.shop], drifts: [logic sales.amount]}
- name: UNION BY NAME fills what one side lacks
  in: [snowflake, duckdb]
  source: https://docs.snowflake.com/sql-reference/operators-query
  tables: {a: "id, x", b: "y, id"}
  sql: select id, x from (select * from a union all by name select * from b)
  expect: {breaks: [drop a.x], drifts: [drop b.id, add b.x], safe: [drop b.y, add a.z]}
- name: a CTE recurs without RECURSIVE
  in: [snowflake]
  source: model-labelled
  tables: &staff {staff: "id, boss, pay"}
  sql: >
    with chain as (select id, 0 as depth from staff where boss is null
    union all select s.id, depth + 1 from staff s join chain c on s.boss = c.id) select depth from chain
  expect: {breaks: [drop staff.boss, add staff.depth], safe: [drop staff.pay]}
- name: a CTE's first branch reads the table of its name
  in: [snowflake]
  source: model-labelled
  tables: *staff
  sql: with staff as (select id from staff union all select 0) select * from staff
  expect: {breaks: [drop staff.id], safe: [drop staff.pay]}
- name: CONNECT BY
  in: [snowflake]
  source: model-labelled
  tables: *staff
  sql: select level as depth, id + 0 as own from staff start with boss is null connect by boss = prior own
  expect: {breaks: [drop staff.boss], safe: [drop staff.pay]}
- name: MATCH_RECOGNIZE gives its keys and measures
  in: [snowflake]
  source: model-labelled
  tables: &ticks {ticks: "stock, day, price, volume, venue"}
  sql: >
    select m.* from ticks match_recognize (partition by stock order by day measures max(rise.volume) as most
    pattern (base rise+) define rise as rise.price > lag(price)) m
  expect:
    breaks: [drop ticks.stock, drop ticks.day, drop ticks.price, drop ticks.volume]
    drifts: [logic ticks.price]
    safe: [drop ticks.venue, add ticks.rise]
- name: MATCH_RECOGNIZE with all rows
  in: [snowflake]
  source: model-labelled
  tables: *ticks
  sql: >
    select * from ticks match_recognize (order by day measures count(*) as n all rows per match
    pattern (rise+) define rise as price > lag(price))
  expect: {reshaped: [drop ticks.venue, add ticks.fee], breaks: [add ticks.n]}
- name: MATCH_RECOGNIZE on a subquery
  in: [snowflake]
  source: model-labelled
  tables: {ticks: "stock, day, price, venue"}
  sql: >
    select n from (select * from ticks) match_recognize (partition by stock order by day measures count(*) as n
    pattern (rise+) define rise as price > lag(price)) m
  expect: {breaks: [drop ticks.price, drop ticks.stock], safe: [drop ticks.venue]}
- name: ASOF JOIN
  in: [snowflake]
  source: model-labelled
  tables: {a: "id, placed", b: "id, quoted, price"}
  sql: select price from a asof join b match_condition (placed >= quoted) on a.id = b.id
  expect: {breaks: [drop a.placed, drop b.quoted], drifts: [logic b.quoted]}
- name: a lambda's parameter, and a sequence, need no table
  in: [snowflake]
  source: model-labelled
  tables: {t: "lines variant, x, floor"}
  sql: select filter(lines, x -> x:qty > floor) as big, ids.nextval as id from t
  expect: {breaks: [drop t.lines, drop t.floor], safe: [drop t.x]}
- name: the names in SEMANTIC_VIEW are not columns
  in: [snowflake]
  source: model-labelled
  tables: {revenue: "total, region"}
  sql: select * from semantic_view(revenue metrics orders.total dimensions shops.region)
  expect: {unproven: [drop revenue.total]}
