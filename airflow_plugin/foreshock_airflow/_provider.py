"""The options of `[foreshock]`. Airflow reads this while it loads its configuration, so nothing is imported."""

from typing import Any

SECTION = "foreshock"
OPTIONS = {
    "store": "The SQLAlchemy URL of the store. By default it is a SQLite file in $AIRFLOW_HOME/.foreshock.",
    "url": "A Foreshock server, which tasks then use in place of the store: <Airflow's base URL>/foreshock.",
    "api_key": "The publish key that tasks send to `url`.",
    "api_keys": "The keys that the API server accepts: publish:KEY, read:KEY.",
    "environment": "Where this Airflow's facts belong: production (the default), or the name of a dbt target.",
    "listener": "Whether tasks report their runs. They do once any option of this section is set.",
    "listener_timeout": "The seconds that a task waits for its report to be taken. 5 by default.",
    "discovery_interval": "The seconds between two readings of the serialized DAGs. 60 by default; 0 is never.",
    "dbt_project_dir": "A dbt project for the API to answer from, in place of what production's runs recorded.",
    "alerts_file": "The foreshock.yml whose `alerts:` and `owners:` the sensor follows. By default, the dbt project's.",
    "slack_conn_id": "A connection whose password is a Slack bot's token, or an incoming webhook.",
    "jira_conn_id": "A connection with the Jira site as host, an email as login, and an API token as password.",
}
SENSITIVE = ("store", "api_key", "api_keys")


def provider_info() -> dict[str, Any]:
    """Airflow then hides the sensitive options, and takes `_cmd` and `_secret` for them."""
    options = {
        name: {"description": text, "type": "string", "default": None, "example": None, "version_added": None}
        | {"sensitive": name in SENSITIVE}
        for name, text in OPTIONS.items()
    }
    description = "Says what a schema change will break, before it reaches the warehouse."
    config = {SECTION: {"description": description, "options": options}}
    return {"package-name": "foreshock", "name": "Foreshock", "description": description, "config": config}
