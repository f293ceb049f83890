{{ config(materialized='incremental', unique_key='movement_id', on_schema_change='fail') }}

select
    *,
    cast(moved_at as date) as booked_on
from {{ ref('int_money_movements') }}
{% if is_incremental() %}
where moved_at >= (select max(moved_at) - interval '3 days' from {{ this }})
{% endif %}
