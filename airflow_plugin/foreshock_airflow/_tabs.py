"""Where Airflow 3's UI shows the explorer."""

from __future__ import annotations

from typing import Any
from urllib.parse import quote

# Relative, so that the browser resolves it against the UI's <base>, which holds any URL prefix.
_PAGE = "foreshock/"
_TASK = "?node=airflow.{DAG_ID}.{TASK_ID}"
_QUERIES = {"nav": "", "dag": "?dag={DAG_ID}", "task": _TASK, "task_instance": _TASK}
_ICON = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24" fill="none" stroke="{colour}" stroke-width="2">'
    '<circle cx="5" cy="12" r="3"/><circle cx="19" cy="5" r="3"/><circle cx="19" cy="19" r="3"/>'
    '<path d="M8 12c5 0 3-7 8-7M8 12c5 0 3 7 8 7"/></svg>'
)


def external_views() -> list[dict[str, Any]]:
    return [
        {
            "name": "Lineage",
            "destination": destination,
            "href": _PAGE + query,
            # Airflow drops a view whose route is taken, whether by another plugin or by one of ours.
            "url_route": "foreshock" if destination == "nav" else f"foreshock-{destination.replace('_', '-')}",
            "icon": _icon("#7d8ba3"),  # It must show on the pale bar, and on the dark entry that is chosen.
            "icon_dark_mode": _icon("#d4d4d8"),
            "nav_top_level": destination == "nav",
        }
        for destination, query in _QUERIES.items()
    ]


def _icon(colour: str) -> str:
    return "data:image/svg+xml," + quote(_ICON.format(colour=colour))
