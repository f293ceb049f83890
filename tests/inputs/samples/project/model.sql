{{ config(materialized='incremental', meta={'a': {'b': "}}"}}) }}
{# Don't read {{ this }} #}
{% set names = ['amount', 'tax'] %}
select id,
{%- for name in names %} sum({{ name }}) as {{ name }}{{ ',' if not loop.last }}{% endfor %}
from {{ ref('orders') }}
{% if is_incremental() %} where id > (select max(id) from {{ this }})
{% elif var('paid', false) %} where status = '{% raw %}{{ paid }}{% endraw %}'
{% else %} where true {% endif %}
group by 1
