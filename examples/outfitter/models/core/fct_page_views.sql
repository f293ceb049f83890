{{ config(materialized='incremental', on_schema_change='ignore') }}

select * from {{ ref('stg_page_views') }}
{% if is_incremental() %}
where viewed_at > (select max(viewed_at) from {{ this }})
{% endif %}
