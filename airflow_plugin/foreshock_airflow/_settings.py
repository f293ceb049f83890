"""The `[foreshock]` section of Airflow's configuration."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from foreshock._cache import state_folder
from foreshock_airflow._compat import from_airflow
from foreshock_airflow._provider import SECTION

if TYPE_CHECKING:
    from foreshock._store import Environment, Store

_TRUTH = dict.fromkeys(("true", "t", "1", "yes", "on"), True) | dict.fromkeys(("false", "f", "0", "no", "off"), False)


class Settings:
    """Each option is read when it is asked for, so that a bad one harms only what needs it."""

    @classmethod
    def load(cls) -> Settings:
        return cls()

    @property
    def is_configured(self) -> bool:
        conf = from_airflow("conf")
        if any(name.startswith(f"AIRFLOW__{SECTION.upper()}__") and value for name, value in os.environ.items()):
            return True
        # The file's own entries: asking for a value could run a command or call a secrets backend.
        return any(getattr(conf, "_sections", {}).get(SECTION, {}).values())

    @property
    def store(self) -> str:
        return _text("store") or ("" if _text("url") else os.environ.get("FORESHOCK_STORE", "").strip())

    @property
    def url(self) -> str:
        return _text("url") or ("" if _text("store") else os.environ.get("FORESHOCK_URL", "").strip())

    @property
    def api_key(self) -> str:
        return _text("api_key") or os.environ.get("FORESHOCK_API_KEY", "").strip()

    @property
    def api_keys(self) -> str:
        return _text("api_keys")

    @property
    def environment(self) -> Environment:
        from foreshock._store import Environment

        return Environment.named(self.environment_name)

    @property
    def environment_name(self) -> str:
        return _text("environment") or "production"

    @property
    def listener(self) -> bool:
        if not self.is_configured:
            return False
        text = _text("listener").lower() or "true"
        if text not in _TRUTH:
            raise _refusal("listener", text, "true or false")
        return _TRUTH[text]

    @property
    def listener_timeout(self) -> float:
        return _seconds("listener_timeout", 5)

    @property
    def discovery_interval(self) -> float:
        return _seconds("discovery_interval", 60)

    @property
    def dbt_project_dir(self) -> Path | None:
        return Path(text).expanduser() if (text := _text("dbt_project_dir")) else None

    @property
    def alerts_file(self) -> Path | None:
        return Path(text).expanduser() if (text := _text("alerts_file")) else None

    @property
    def slack_conn_id(self) -> str:
        return _text("slack_conn_id")

    @property
    def jira_conn_id(self) -> str:
        return _text("jira_conn_id")

    @property
    def home(self) -> Path:
        return Path(os.environ.get("AIRFLOW_HOME") or "~/airflow").expanduser().absolute()

    def open_store(self, direct: bool = False, wait_seconds: float = 5) -> Store:
        """`direct` is for the API server, which shares its workers' settings, and is itself what `url` names."""
        from foreshock._store import open_store

        if self.url and not direct:
            return open_store(server_url=self.url, api_key=self.api_key, wait_seconds=wait_seconds)
        from foreshock._store.sql_store import SqlStore

        url = _text("store") or os.environ.get("FORESHOCK_STORE", "").strip()
        return SqlStore(url, wait_seconds) if url else SqlStore.under(self.home, wait_seconds)

    def variables(self) -> dict[str, str]:
        """The environment variables that lead dbt's hook, in any virtualenv, to this store."""
        found = {"FORESHOCK_ENVIRONMENT": self.environment_name}
        if url := self.url:
            return found | {"FORESHOCK_URL": url, "FORESHOCK_API_KEY": self.api_key}
        return found | {"FORESHOCK_URL": "", "FORESHOCK_STORE": self.store or self._own_store()}

    def _own_store(self) -> str:
        return f"sqlite:///{state_folder(self.home) / 'store.db'}"


def _text(name: str) -> str:
    return str(from_airflow("conf").get(SECTION, name, fallback="") or "").strip()


def _seconds(name: str, default: float) -> float:
    text = _text(name)
    try:
        seconds = float(text or default)
    except ValueError:
        seconds = -1
    if not 0 <= seconds < 1e9:
        raise _refusal(name, text, "a number of seconds")
    return seconds


def _refusal(name: str, text: str, wanted: str) -> Exception:
    from foreshock.errors import ForeshockError

    return ForeshockError(f"[{SECTION}] {name} in Airflow's configuration is `{text}`. It must be {wanted}.")
