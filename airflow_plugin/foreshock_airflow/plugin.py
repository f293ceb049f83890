"""What Airflow finds by entry point. Every Airflow process imports this, so it loads nothing until asked."""

from __future__ import annotations

import logging
import os
from typing import Any

from airflow.plugins_manager import AirflowPlugin

from foreshock_airflow._compat import AIRFLOW_3, IS_SUPPORTED, from_airflow
from foreshock_airflow._settings import Settings
from foreshock_airflow._tabs import external_views

__all__ = ["ForeshockPlugin"]

_log = logging.getLogger(__name__)


class ForeshockPlugin(AirflowPlugin):
    name = "foreshock"

    def __init__(self) -> None:
        if not IS_SUPPORTED:
            _log.warning("Foreshock needs Airflow 2.11, or 3.1 or later, and does nothing here.")
            return
        if AIRFLOW_3:
            self.external_views = external_views()
        try:
            self._listen(Settings.load())
        except Exception as error:
            from foreshock_airflow._secrets import described

            _log.error("Foreshock's listener is off. %s", described(error))

    def _listen(self, settings: Settings) -> None:
        if settings.listener:
            from foreshock_airflow import _listener as listener

            self.listeners = [listener]
            # Hooks note the SQL that they send only while some plugin has a reader.
            self.hook_lineage_readers = [from_airflow("HookLineageReader")]
        elif settings.is_configured:
            os.environ.update(settings.variables())  # For dbt's hook, which the listener would lead to the store.

    @property
    def fastapi_apps(self) -> list[Any]:  # type: ignore[override]
        if not (AIRFLOW_3 and IS_SUPPORTED):
            return []
        from foreshock_airflow._watching import lifespan_app

        discovery = {"app": lifespan_app(), "url_prefix": "/foreshock-discovery", "name": "Foreshock discovery"}
        try:
            from foreshock_airflow._api import MOUNT
        except Exception:  # Airflow's API server would not start.
            _log.exception("Foreshock's API is off.")
            return [discovery]
        return [MOUNT, discovery]
