"""The button on a sensor's page that leads to its DAG in the Foreshock tab."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode

from foreshock_airflow._sensor_compat import BaseOperatorLink, conf

if TYPE_CHECKING:
    from airflow.sdk.types import TaskInstanceKey


class ForeshockLink(BaseOperatorLink):
    name = "Foreshock"

    def get_link(self, operator: Any, *, ti_key: TaskInstanceKey) -> str:
        base = conf.get("api", "base_url", fallback=None) or ""
        return f"{base.rstrip('/')}/foreshock/?{urlencode({'dag': ti_key.dag_id})}"
