"""Foreshock's REST API inside Airflow 3's API server. Nothing of it loads before the first request."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from starlette.types import ASGIApp, Receive, Scope, Send


class LazyApp:
    def __init__(self) -> None:
        self._app: ASGIApp | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self._app is None:
            import asyncio

            app = await asyncio.to_thread(_create)  # The imports would hold up Airflow's own requests.
            self._app = self._app or app
        await self._app(scope, receive, send)


def _create() -> ASGIApp:
    from foreshock._server import Service, create_app
    from foreshock_airflow._api_access import AirflowAccess
    from foreshock_airflow._settings import Settings

    settings = Settings.load()
    service = Service(
        lambda: settings.open_store(direct=True), settings.dbt_project_dir, settings.home, settings.environment_name
    )
    return create_app(service, AirflowAccess(settings.api_keys), airflow="../")


MOUNT = {"app": LazyApp(), "url_prefix": "/foreshock", "name": "Foreshock"}
