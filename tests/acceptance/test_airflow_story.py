"""A DAG of another team reads a dbt model, and nobody declared that. Real Airflow, dbt and PostgreSQL play it out."""

import pytest

from foreshock._store import Environment, open_store
from support.airflow import running_company

DBT_DAG, DBT_TASK = "build_outfitter", "airflow.build_outfitter.dbt_build"
READER_DAG, READER_TASK = "loyalty_points", "airflow.loyalty_points.award_points"
WRITER_TASK = "airflow.load_page_views.identify_visitors"


def test_on_one_machine(tmp_path):
    with running_company(tmp_path, "airflow-3.3") as company:
        Story(company).play()


@pytest.mark.slow
def test_with_celery_workers_that_use_the_rest_api_behind_a_url_prefix(tmp_path):
    with running_company(tmp_path, "airflow-3.3", celery=True, prefix="/team/airflow") as company:
        Story(company).play()

    dags_run_in = [{folder.name for folder in home.glob("logs/dag_id=*")} for home in company.workers]
    assert dags_run_in == [{f"dag_id={DBT_DAG}"}, {f"dag_id={READER_DAG}"}]
    assert not list(tmp_path.rglob("store.db"))


@pytest.mark.slow
@pytest.mark.parametrize("venv", ["airflow2", "oldest"])
def test_on_older_airflows(tmp_path, venv):
    with running_company(tmp_path, venv) as company:
        Story(company).play()


class Story:
    def __init__(self, company):
        self.company = company
        self.stack = company.stack

    def play(self):
        self.airflow_builds_the_project_and_its_models_are_linked_to_the_task()
        self.a_column_is_followed_through_a_dag_and_back_into_dbt()
        self.the_hook_stops_a_rename_because_of_a_dag_that_has_never_run()
        held = self.forced_through_the_rename_holds_the_dag()
        self.the_readers_fix_releases(held)
        held = self.a_manual_alter_holds_the_dag()
        self.rebuilding_the_model_releases(held)
        self.no_password_was_logged_or_stored()

    def airflow_builds_the_project_and_its_models_are_linked_to_the_task(self):
        log = self.build_in_airflow()
        assert "FORESHOCK FAILED" not in log
        assert "model.outfitter.fct_orders" in self.built_by(DBT_TASK)

    def a_column_is_followed_through_a_dag_and_back_into_dbt(self):
        def affected():
            nodes = self.impact("dim_customers.v1", "--column", "customer_id")
            return nodes if WRITER_TASK in nodes else None

        nodes = self.company.wait_for("discovery", affected)
        assert nodes[WRITER_TASK]["owner_team"] == "Storefront"
        assert {"source.outfitter.web.page_views", "model.outfitter.stg_page_views"} <= set(nodes)

    def the_hook_stops_a_rename_because_of_a_dag_that_has_never_run(self):
        company = self.company
        company.wait_for("discovery", lambda: READER_TASK in self.impact("fct_orders", "--column", "goods_amount"))
        company.project.edit("models/core/fct_orders.sql", "baskets.goods_amount,", "baskets.goods_amount as subtotal,")

        run = company.dbt("run", "--target", "prod", "--select", "fct_orders")

        assert run.stopped
        assert "it would break 1 consumer" in run.output
        for fact in ("loyalty_points.award_points", "owner: Loyalty", "award_points.sql:8", "`goods_amount`"):
            assert fact in run.output
        assert "goods_amount" in self.live_columns()
        assert not company.api.run_states(READER_DAG)
        assert not self.open_breaks()

    def forced_through_the_rename_holds_the_dag(self):
        log = self.build_in_airflow(select="fct_orders", on_break="warn")
        assert "loyalty_points.award_points" in log
        assert "subtotal" in self.live_columns()
        assert self.open_breaks() == {READER_TASK}
        return self.start_a_run_that_is_held(by="goods_amount")

    def the_readers_fix_releases(self, run_id):
        self.company.edit_dag_file("sql/award_points.sql", "goods_amount", "subtotal")
        self.loads_the_points(run_id)

    def a_manual_alter_holds_the_dag(self):
        self.stack.sql("truncate loyalty.points; alter table prod.fct_orders drop column status")
        run_id = self.start_a_run_that_is_held(by="status")
        assert READER_TASK in self.open_breaks()
        return run_id

    def rebuilding_the_model_releases(self, run_id):
        self.company.dbt("run", "--target", "prod", "--select", "fct_orders").ok()
        self.loads_the_points(run_id)

    def no_password_was_logged_or_stored(self):
        postgres = self.stack.postgres
        logs = list(self.stack.project.parent.rglob("*.log"))
        assert logs
        assert not [log for log in logs if postgres.password in log.read_text(errors="replace")]
        tables = postgres.sql("foreshock", "select tablename from pg_tables where schemaname = 'public'")
        rows = [row for (table,) in tables for row in postgres.sql("foreshock", f'select * from "{table}"')]
        stored = str([bytes(value) if isinstance(value, memoryview) else value for row in rows for value in row])
        assert "award_points" in stored
        assert postgres.password not in stored

    def build_in_airflow(self, **params):
        run_id, state = self.stack.run_dag(DBT_DAG, **params)
        log = self.company.log(DBT_DAG, run_id)
        assert state == "success", log
        return log

    def start_a_run_that_is_held(self, by):
        company = self.company
        run_id = company.api.trigger(READER_DAG)

        def settled():
            """It has checked twice, so the triggerer has woken it. Or it has ended, which it should not."""
            checks = company.log(READER_DAG, run_id).count("--> sql/award_points.sql:")
            states = company.api.task_states(READER_DAG, run_id)
            waits = states["inputs_ok"] == "deferred" and checks > 1
            return states if waits or states["inputs_ok"] in ("success", "failed", "skipped") else None

        states = company.wait_for("the sensor's second check", settled)
        log = company.log(READER_DAG, run_id)
        assert states == {"inputs_ok": "deferred", "award_points": None}, log
        for fact in (f"`{by}`", "fct_orders", "sql/award_points.sql:", "owner: Loyalty"):
            assert fact in log
        assert self.stack.sql("select count(*) from loyalty.points") == [(0,)]
        return run_id

    def loads_the_points(self, run_id):
        assert self.stack.wait_for_run(READER_DAG, run_id) == "success", self.company.log(READER_DAG, run_id)
        delivered = self.stack.sql("select count(*) from raw.orders where status = 'DELIVERED'")
        assert self.stack.sql("select count(*) from loyalty.points where points > 0") == delivered != [(0,)]
        assert not self.open_breaks()

    def impact(self, *question):
        return {node["id"]: node for node in self.company.foreshock("impact", *question)["affected_nodes"]}

    def open_breaks(self):
        return {found["node"]["id"] for found in self.company.foreshock("status")["open_breaks"]}

    def built_by(self, task):
        return open_store(url=self.stack.store_url).latest_runs(Environment.named(), [task])[task].built

    def live_columns(self):
        where = "table_schema = 'prod' and table_name = 'fct_orders'"
        return {name for (name,) in self.stack.sql(f"select column_name from information_schema.columns where {where}")}
