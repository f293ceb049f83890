"""Storefront reads one dbt model and fills a dbt source, so a column goes from dbt through Airflow and back."""

from airflow.providers.common.compat.sdk import DAG
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator

with DAG(dag_id="load_page_views", schedule=None, default_args={"owner": "Storefront"}, tags=["web"]):
    SQLExecuteQueryOperator(
        task_id="identify_visitors",
        conn_id="warehouse",
        sql="""
            insert into raw.page_views (id, customer_id, path, utm_source, device, is_bot, viewed_at)
            select clicks.id, customers.customer_id, path, utm_source, device, false, clicked_at
            from landing.clicks
            left join prod.dim_customers_v1 as customers on customers.email = clicks.signed_in_as
            where clicks.id not in (select id from raw.page_views)
        """,
    )
