{# Every column that the relation has in the warehouse, but for those named. #}
{% macro columns_except(relation, hidden, prefix) -%}
    {%- for column in adapter.get_columns_in_relation(relation) if column.name | lower not in hidden -%}
        {{ prefix }}.{{ column.name }}{{ ",\n    " if not loop.last }}
    {%- endfor -%}
{%- endmacro %}
