"""Tells the owners what a gate found, with the secrets of Airflow's connections. Nothing here raises."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from foreshock._config import CONFIG_FILE, Config, read_config
from foreshock._store import Environment, Store
from foreshock.errors import ForeshockError
from foreshock.models import Verdict
from foreshock_airflow._compat import from_airflow, get_connection
from foreshock_airflow._secrets import described, scrubbed
from foreshock_airflow._settings import Settings

if TYPE_CHECKING:
    from foreshock._alerts.credentials import Credentials
    from foreshock._alerts.sightings import Sighting
    from foreshock_airflow._checks.finding import Finding


def tell_of_inputs(finding: Finding, context: Any, project_dir: str | None = None) -> list[str]:
    """Lines to log. The gate has put what it found into the store's open breaks."""

    def look(store: Store, config: Config) -> list[Sighting]:
        from foreshock._alerts.runs import as_it_stands, broken_in_production

        where = f"Broken in production now. Found by the Airflow task {_task(context)}."
        found = {node.id for node in finding.report.affected_nodes if node.verdict is Verdict.BREAKS}
        return [as_it_stands(broken_in_production(store), where, found)]

    return _guarded(lambda: _tell(project_dir, look))


def tell_of_held_run(finding: Finding, context: Any, project_dir: str | None, target: str | None) -> list[str]:
    """Lines to log. A run that is held never reaches dbt's hook, which would have told of it."""

    def look(store: Store, config: Config) -> list[Sighting]:
        from foreshock._alerts.runs import all_breaks
        from foreshock._alerts.sightings import Sighting

        if target not in (None, config.production.target):
            return []
        report, task = finding.report, _task(context)
        found = all_breaks((node for node in finding.holding if node.verdict is Verdict.BREAKS), report.changes)
        in_doubt = {node.id for node in report.affected_nodes if node.verdict.gravity >= Verdict.BLOCKED.gravity}
        where = f"The Airflow task {task} holds a production dbt run."
        return [Sighting(f"the sensor {task}", where, found, lambda each: each.consumer_id not in in_doubt)]

    return _guarded(lambda: _tell(project_dir, look))


def send_pending(seconds: float) -> list[str]:
    """What dbt's hook left in the store. It has no connections, and no task's environment is given their secrets."""

    def work() -> list[str]:
        from foreshock._alerts import ledger
        from foreshock._alerts.delivery import Courier

        settings = Settings.load()
        store = settings.open_store()
        if not any(notice.is_pending for notice in ledger.read(store).values()):
            return []
        credentials, faults = _credentials(settings)
        return [*faults, *Courier(store, _config(settings, None), credentials, seconds).send()]

    return _guarded(work)


def _tell(project_dir: str | None, look: Callable[[Store, Config], list[Sighting]]) -> list[str]:
    settings = Settings.load()
    config = _config(settings, project_dir)
    if not config.alerts.are_on or settings.environment != Environment.named():
        return []
    from foreshock._alerts.telling import tell

    store, (credentials, faults) = settings.open_store(), _credentials(settings)
    return [*faults, *tell(store, config, lambda ledger: look(store, config), credentials)]


def _config(settings: Settings, project_dir: str | None) -> Config:
    if path := settings.alerts_file:
        from foreshock._config.reading import read_yaml

        if not path.is_file():
            raise ForeshockError(f"This worker has no {path}. Set [foreshock] alerts_file to a {CONFIG_FILE}.")
        return read_yaml(path, Config)
    root = Path(project_dir).expanduser() if project_dir else settings.dbt_project_dir
    return read_config(root) if root else Config()


def _credentials(settings: Settings) -> tuple[Credentials, list[str]]:
    """With a line for each connection that cannot be read. Its alerts then wait in the store."""
    from foreshock._alerts.credentials import Credentials

    values: dict[str, str] = {}
    faults = []
    for conn_id, read in ((settings.slack_conn_id, _of_slack), (settings.jira_conn_id, _of_jira)):
        try:
            values |= read(get_connection(conn_id)) if conn_id else {}
        except Exception as error:  # Each secrets backend has errors of its own.
            faults.append(f"The connection {conn_id} cannot be read: {described(error)}")
    return Credentials(values), faults


def _of_slack(connection: Any) -> dict[str, str]:
    """Reads both kinds that Airflow's Slack provider defines."""
    from foreshock._alerts.credentials import SLACK_TOKEN, SLACK_URL, SLACK_WEBHOOK

    secret = _masked(connection.password)
    if "://" in secret:
        return {SLACK_WEBHOOK: secret}
    if secret and connection.conn_type == "slackwebhook":
        return {SLACK_WEBHOOK: f"{_site(connection) or 'https://hooks.slack.com/services'}/{secret.lstrip('/')}"}
    return {SLACK_TOKEN: secret, SLACK_URL: str(connection.extra_dejson.get("base_url") or "")}


def _of_jira(connection: Any) -> dict[str, str]:
    from foreshock._alerts.credentials import JIRA_EMAIL, JIRA_TOKEN, JIRA_URL

    return {JIRA_URL: _site(connection), JIRA_EMAIL: connection.login or "", JIRA_TOKEN: _masked(connection.password)}


def _site(connection: Any) -> str:
    host = str(connection.host or "").rstrip("/")
    if host and "://" not in host:
        host = f"{'http' if connection.schema == 'http' else 'https'}://{host}"
    return f"{host}:{connection.port}" if host and connection.port else host


def _masked(secret: str | None) -> str:
    if secret:
        from_airflow("mask_secret")(secret)
    return secret or ""


def _task(context: Any) -> str:
    return f"{context['dag'].dag_id}.{context['task'].task_id}"


def _guarded(work: Callable[[], list[str]]) -> list[str]:
    try:
        return [scrubbed(line) for line in work()]
    except Exception as error:
        return [f"Alerts were not sent: {described(error)}"]
