"""The example company on real Airflow, as its people see it: a terminal, Airflow's REST API and the task logs."""

import json
import secrets
from contextlib import contextmanager
from dataclasses import dataclass, field

from stack.outfitter import outfitter
from stack.processes import HOST, clean_environment, free_port
from support.dbt import REPO, DbtProject
from support.postgres import require_postgres
from support.programs import require_program

_ROUTING = """
def task_policy(task):
    task.queue = "dbt" if task.dag_id == "build_outfitter" else "default"
"""


@dataclass
class Company:
    stack: object
    terminal_env: dict
    """How a developer's dbt and `foreshock` reach the store."""
    workers: list = field(default_factory=list)
    """The homes of Celery's workers."""

    @property
    def api(self):
        return self.stack.airflow.api

    @property
    def project(self):
        return DbtProject(self.stack.project, warehouse=None)

    @property
    def homes(self):
        return [self.stack.airflow.home, *self.workers]

    def dbt(self, *arguments, **options):
        return self.project.dbt(*arguments, env=self.terminal_env, **options)

    def foreshock(self, *arguments):
        """The command's answer, from `--json`."""
        output = self.project.foreshock(*arguments, "--json", env=self.terminal_env).output
        answer, _ = json.JSONDecoder().raw_decode(output, output.index("{"))  # Notes from stderr may surround it.
        return answer

    def edit_dag_file(self, name, old, new):
        """Deploys the edit to every home."""
        for home in self.homes:
            DbtProject(home / "dags", warehouse=None).edit(name, old, new)

    def log(self, dag_id, run_id):
        """All that the run's tasks and triggers have logged so far, wherever they ran."""
        folders = [home / "logs" / f"dag_id={dag_id}" / f"run_id={run_id}" for home in self.homes]
        lines = [line for folder in folders for log in folder.rglob("*.log") for line in log.read_text().splitlines()]
        return "\n".join(map(_message, lines))

    def wait_for(self, what, probe):
        return self.stack.airflow.processes.wait_for(what, probe)


@contextmanager
def running_company(folder, venv_name, *, celery=False, **airflow_options):
    """With `celery`, two workers have homes of their own, and they and the terminal know only the REST API."""
    require_postgres()
    venv = require_program(REPO / ".venvs" / venv_name / "bin" / "airflow").parent.parent
    redis = require_program("redis-server") if celery else None
    with outfitter(folder, venv, **airflow_options) as stack:
        if celery:
            company = _with_workers(stack, folder, redis)
        else:
            stack.prepare({"foreshock": _served(stack)})
            company = Company(stack, {"FORESHOCK_STORE": stack.store_url})
        stack.start()
        yield company


def _served(stack):
    return {"store": stack.store_url, "discovery_interval": 2}


def _with_workers(stack, folder, redis):
    airflow, key, port = stack.airflow, secrets.token_hex(16), free_port()
    airflow.processes.start("redis", [redis, "--bind", HOST, "--port", port, "--save", ""], clean_environment(), folder)
    queues = {"broker_url": f"redis://{HOST}:{port}/0", "result_backend": f"redis://{HOST}:{port}/1"}
    celery = {"core": {"executor": "CeleryExecutor"}, "celery": {**queues, "sync_parallelism": 1}}
    stack.prepare({**celery, "foreshock": {**_served(stack), "api_keys": f"publish:{key}"}})

    url = f"{airflow.url}/foreshock"
    company = Company(stack, {"FORESHOCK_URL": url, "FORESHOCK_API_KEY": key})
    (airflow.home / "config").mkdir(exist_ok=True)
    (airflow.home / "config" / "airflow_local_settings.py").write_text(_ROUTING)  # So that both workers have work.
    for queue in ("dbt", "default"):
        home = folder / f"worker-{queue}"
        stack.prepare_home(home, {**celery, "foreshock": {"url": url, "api_key": key}})
        airflow.start_worker(home, queue)
        company.workers.append(home)
    return company


def _message(line):
    """Airflow 3 writes a line as JSON."""
    try:
        return str(json.loads(line)["event"])
    except (ValueError, KeyError, TypeError):
        return line
