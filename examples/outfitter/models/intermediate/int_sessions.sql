with page_views as (
    select * from {{ ref('fct_page_views') }}
),

gaps as (
    select
        *,
        viewed_at - lag(viewed_at) over (partition by customer_id order by viewed_at) as idle_for
    from page_views
),

numbered as (
    select
        *,
        sum(case when idle_for <= interval '{{ var("session_gap_minutes") }} minutes' then 0 else 1 end)
            over (partition by customer_id order by viewed_at) as session_number
    from gaps
)

select
    customer_id,
    session_number,
    coalesce(max(utm_source), 'direct') as traffic_source,
    count(*) as page_count,
    bool_or(path = '/checkout') as reached_checkout,
    min(viewed_at) as started_at,
    max(viewed_at) as ended_at
from numbered
group by customer_id, session_number
