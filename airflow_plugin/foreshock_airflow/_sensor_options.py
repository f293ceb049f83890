"""Checks of the gates' arguments, so that a mistake shows when the DAG is parsed."""

from __future__ import annotations

from collections.abc import Sequence

from foreshock._policy.threshold import THRESHOLDS
from foreshock.models import ChangeKind

CHECK_SECONDS, DBT_SECONDS = 60.0, 600.0


def one_of(argument: str, value: object, allowed: Sequence[str]) -> str:
    word = str(value).strip().lower()
    if word not in allowed:
        raise ValueError(f"{argument}={value!r} must be one of: {', '.join(allowed)}.")
    return word


def threshold(fail_on: object) -> str:
    return one_of("fail_on", fail_on, THRESHOLDS)


def check_form(*, select: object, exclude: object, table: object, column: object, change: object, to: object) -> None:
    if select is not None and table is not None:
        raise ValueError("Give select= to ask about a dbt run, or table= to ask about a change, but not both.")
    if exclude is not None and select is None:
        raise ValueError("exclude= needs select=.")
    if table is None and (column, change, to) != (None, None, None):
        raise ValueError("column=, change= and to= need table=.")
    if change is not None:
        kind = one_of("change", change, [each.value for each in ChangeKind])
        if kind in ("rename", "retype") and to is None:
            raise ValueError(f"change={kind!r} needs to=.")
