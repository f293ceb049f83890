"""Who may use the API inside Airflow: people by their login, machines by a key from `[foreshock] api_keys`."""

from __future__ import annotations

import asyncio
import logging
import re
from functools import cache
from typing import Any

from airflow.api_fastapi.app import get_auth_manager
from airflow.api_fastapi.auth.managers.base_auth_manager import COOKIE_NAME_JWT_TOKEN
from airflow.api_fastapi.auth.managers.models.resource_details import AccessView, DagDetails
from airflow.models.dag import DagModel
from airflow.utils.session import create_session
from jwt import InvalidTokenError
from sqlalchemy import select
from starlette.requests import Request

from foreshock._server import Caller, Keys, Refusal, presented_secret

log = logging.getLogger(__name__)
_ENTRY = re.compile(r"(read|publish):([!-~]+)", re.IGNORECASE)
_ADVICE = (
    "Log in to Airflow, or send a key as `Authorization: Bearer KEY` (FORESHOCK_API_KEY). "
    "Keys are set in `[foreshock] api_keys`, as `publish:KEY, read:KEY`."
)


class AirflowAccess:
    def __init__(self, api_keys: str) -> None:
        self.keys = _parsed(api_keys)

    async def identify(self, request: Request) -> Caller:
        secret = presented_secret(request)
        if caller := self.keys.caller(secret):
            return caller
        user = await _logged_in(secret or request.cookies.get(COOKIE_NAME_JWT_TOKEN, ""))
        return await asyncio.to_thread(_person, user)


def _parsed(text: str) -> Keys:
    """One bad entry leaves the others working."""
    found: dict[str, list[str]] = {"read": [], "publish": []}
    for place, entry in enumerate(re.sub(r"\s*:\s*", ":", text).replace(",", " ").split(), 1):
        if match := _ENTRY.fullmatch(entry):
            found[match[1].lower()].append(match[2])
        else:
            log.error("Entry %d of [foreshock] api_keys is ignored: it must be `read:KEY` or `publish:KEY`.", place)
    return Keys(**found)


async def _logged_in(token: str) -> Any:
    # Anything but a JWT is a wrong key, and is kept from Airflow, which logs what it cannot read.
    if token.count(".") == 2:
        try:
            return await get_auth_manager().get_user_from_token(token)
        except InvalidTokenError:
            pass
    raise Refusal(401, _ADVICE, {"WWW-Authenticate": "Bearer"})


def _person(user: Any) -> Caller:
    manager = get_auth_manager()
    allowed = manager.get_authorized_dag_ids(user=user)
    if not (allowed or manager.is_authorized_view(access_view=AccessView.WEBSITE, user=user)):
        raise Refusal(403, "Your Airflow user may see neither the UI nor any DAG.")
    with create_session() as session:
        known = set(session.scalars(select(DagModel.dag_id)))

    @cache
    def sees_dag(dag_id: str) -> bool:
        if dag_id in known:
            return dag_id in allowed
        # The store also holds DAGs that Airflow has deleted, or has not parsed yet.
        return bool(dag_id) and manager.is_authorized_dag(method="GET", details=DagDetails(id=dag_id), user=user)

    return Caller(sees_dag=sees_dag)
