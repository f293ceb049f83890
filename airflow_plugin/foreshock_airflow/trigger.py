"""The deferred sensor's wait. Airflow stores its path and arguments with each deferred task, so they must stay."""

from __future__ import annotations

import asyncio
import time
from collections.abc import AsyncIterator
from typing import Any

from airflow.triggers.base import BaseTrigger, TriggerEvent

__all__ = ["RecheckTrigger"]


class RecheckTrigger(BaseTrigger):
    """Fires at a Unix time. It gives no verdict: only a check on a worker opens the sensor."""

    def __init__(self, at: float, deadline: float, checks: int) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._at = at
        # In the event, since `airflow dags test` drops a deferral's own arguments.
        self._progress = {"deadline": deadline, "checks": checks}

    def serialize(self) -> tuple[str, dict[str, Any]]:
        return "foreshock_airflow.trigger.RecheckTrigger", {"at": self._at, **self._progress}

    async def run(self) -> AsyncIterator[TriggerEvent]:
        await asyncio.sleep(max(0.0, self._at - time.time()))
        yield TriggerEvent(self._progress)  # type: ignore[no-untyped-call]
