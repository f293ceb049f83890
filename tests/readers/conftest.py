import pytest

FILES = {
    "seeds/raw_orders.csv": "id,customer_id,status,amount,updated_at\n1,1,paid,10,2024-01-01\n",
    "seeds/regions.csv": "\ufeffcode;Region Name\r\nn;North\r\n".encode(),
    "macros/helpers.sql": """
        {% macro cents(column) %}{{ column }} * {{ factor() }}{% endmacro %}
        {% macro factor() %}{{ var('factor') }}{% endmacro %}
        {% macro all_columns(table) %}
          {% for column in adapter.get_columns_in_relation(table) %}{{ column.name }},{% endfor %} 1 as one
        {% endmacro %}
        {% macro audit(column) %}select max({{ column }}) from {{ this }}{% endmacro %}
        {% test positive(model, column_name) %}select * from {{ model }} where {{ column_name }} < 0{% endtest %}
    """,
    "models/stg_orders.sql": b"\r\n\r\nselect id, customer_id, status, {{ cents('amount') }} as cents, updated_at,\r\n"
    b"  '{{ run_started_at }}' as loaded_at, '{{ invocation_id }}' as run_id\r\nfrom {{ ref('raw_orders') }}\r\n",
    "models/paid.sql": "{{ config(materialized='ephemeral') }} select * from {{ ref('stg_orders') }}",
    "models/paid_again.sql": "{{ config(materialized='ephemeral') }} select id from {{ ref('paid') }}",
    "models/plain_reader.sql": "-- ids\nselect id from {{ ref('paid_again') }}",
    "models/cte_reader.sql": "with own as (select id from {{ ref('paid') }}) select * from own",
    "models/inspector.sql": """
        select {{ all_columns(ref('raw_orders')) }} from {{ ref('raw_orders') }}, {{ ref('regions') }}
    """,
    "models/from_source.sql": "select 1 as one -- {{ source('erp', 'invoices') }}",
    "models/orders.sql": """
        {{ config(materialized='incremental', unique_key=['id'], cluster_by='customer_id', group='finance',
                  pre_hook="select 1 from {{ ref('regions') }} where code = 'n'", post_hook="{{ audit('cents') }}") }}
        select id, customer_id, {{ cents('cents') }} as cents from {{ ref('stg_orders') }}
        {% if is_incremental() %}
        where updated_at > date '2020-01-01' and id not in (select id from {{ this }})
        {% endif %}
    """,
    "models/customers_v1.sql": "select customer_id as id from {{ ref('stg_orders') }}",
    "models/customers_v2.sql": "select customer_id as id from {{ ref('stg_orders') }}",
    "models/scores.py": "def model(dbt, session):\n    return dbt.ref('orders')\n",
    "snapshots/history.sql": """
        -- History of orders.

        {% snapshot history %}
        {{ config(target_schema='dev', unique_key='id', strategy='check', check_cols=['status']) }}
        select id, status from {{ ref('stg_orders') }}
        {% endsnapshot %}
    """,
    "snapshots/latest.yml": """
        snapshots:
          - name: latest
            relation: ref('stg_orders')
            config:
              unique_key: id
              strategy: timestamp
              updated_at: updated_at
              snapshot_meta_column_names: {dbt_valid_to: valid_until}
    """,
    "tests/no_refunds.sql": "select * from {{ ref('stg_orders') }} where status = 'refund'",
    "models/schema.yml": """
        version: 2
        groups:
          - {name: finance, owner: {name: Finance team}}
        seeds:
          - {name: regions, config: {delimiter: ";"}}
        sources:
          - name: erp
            config: {meta: {owner: ERP team}}
            tables:
              - name: invoices
                identifier: INV
        models:
          - name: stg_orders
            config: {meta: {owner: Platform team}}
            columns:
              - name: id
                data_tests: [unique, positive]
              - name: customer_id
                data_tests:
                  - relationships: {to: "ref('customers', v=1)", field: id}
          - name: customers
            config: {contract: {enforced: true}}
            columns: [{name: id, data_type: integer}]
            versions: [{v: 1}, {v: 2}]
        unit_tests:
          - name: keeps_ids
            model: customers
            versions: {include: [2]}
            given:
              - {input: "ref('stg_orders')", format: csv, rows: "customer_id,status\\n1,paid"}
            expect: {rows: [{id: 1}]}
        exposures:
          - {name: revenue, type: dashboard, owner: {name: BI team}, depends_on: ["ref('orders')"]}
    """,
}


@pytest.fixture(scope="session")
def every_kind(make_project):
    """A project with one of each kind of node, and the artifacts of `dbt run` and then of `dbt docs generate`."""
    project = make_project(FILES, config={"vars": {"factor": 100}}, package=False)
    project.dbt("build", "--exclude", "scores", "resource_type:test", "resource_type:unit_test").ok()
    project.save_state("built")
    project.dbt("docs", "generate").ok()
    return project
