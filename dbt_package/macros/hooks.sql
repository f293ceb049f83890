{# Both hooks render to nothing, so dbt sends no SQL for them. `modules.foreshock` comes from the Python package. #}

{% macro before_run() %}
  {%- if execute and flags.WHICH in ("run", "build", "seed", "snapshot", "retry") -%}
    {%- if modules.foreshock is defined -%}
      {%- set report = modules.foreshock.start(context) -%}
      {%- if report -%}
        {%- do exceptions.raise_compiler_error(report) -%}
      {%- endif -%}
    {%- elif (env_var("FORESHOCK_ON_BREAK", "") or var("foreshock_on_break", "")) | string | trim | lower not in ("off", "false") -%}
      {%- do log(
        "Foreshock: nothing was checked, because its Python package is not loaded. Install it beside this dbt."
        ~ " dbt Cloud, Fusion and dbt 2 cannot load it: there, run `foreshock check --state PRODUCTION_ARTIFACTS` in CI.",
        info=true
      ) -%}
    {%- endif -%}
  {%- endif -%}
{% endmacro %}

{% macro after_run(results) %}
  {%- if execute and flags.WHICH in ("run", "build", "seed", "snapshot", "retry") and modules.foreshock is defined -%}
    {%- do modules.foreshock.end(context, results) -%}
  {%- endif -%}
{% endmacro %}
