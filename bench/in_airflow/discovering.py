"""Passes of discovery, with the SQL that each parsed."""

import time
from unittest.mock import patch

from bench.in_airflow.dags import serialize  # noqa: F401
from foreshock._sql import scopes
from foreshock_airflow._discovery import Discovery
from foreshock_airflow._settings import Settings

_kept = []


def discover(restart):
    settings = Settings.load()
    if restart:
        _kept[:] = [Discovery(settings.open_store(), settings.environment, settings.home)]
    parsed, lower = [], scopes._lower_packed
    with patch.object(scopes, "_lower_packed", lambda text: parsed.append(1) or lower(text)):
        start = time.perf_counter()
        outcome = _kept[0].run()
        seconds = time.perf_counter() - start
    assert not outcome.failed, outcome.failed
    return {"seconds": seconds, "parsed": len(parsed), "published": len(outcome.published)}
