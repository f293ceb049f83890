{% snapshot product_history %}

{{ config(unique_key='id', strategy='check', check_cols=['price_cents', 'cost_cents']) }}

select id, sku, price_cents, cost_cents from {{ source('shop', 'products') }}

{% endsnapshot %}
