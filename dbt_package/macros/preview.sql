{# For Airflow's ImpactSensor. As an operation it runs no hook and no model, so nothing can be built. #}

{% macro preview(request) %}
  {%- if modules.foreshock is not defined -%}
    {%- do exceptions.raise_compiler_error("Foreshock's Python package is not installed beside this dbt. Install it there.") -%}
  {%- endif -%}
  {%- do modules.foreshock.preview(context, request) -%}
{% endmacro %}
