"""A deliberate break: one change, the consumers that it may harm, why, and for how long."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import date, datetime, timezone
from typing import ClassVar

import msgspec

from foreshock._estate.names import short_name
from foreshock._policy.objection import Objection
from foreshock.models import Change, ChangeKind, Verdict

ACCEPTED_FILE = "foreshock-accepted.yml"
_GIVEN_DAY: ContextVar[date | None] = ContextVar("given_day", default=None)


def today() -> date:
    """In UTC, so that a laptop, CI and a worker agree."""
    return _GIVEN_DAY.get() or datetime.now(timezone.utc).date()


@contextmanager
def as_of(day: date | None) -> Iterator[None]:
    """Within it, every expiry and notice is judged as on that day."""
    token = _GIVEN_DAY.set(day)
    try:
        yield
    finally:
        _GIVEN_DAY.reset(token)


class Consumer(msgspec.Struct, frozen=True):
    shorthand: ClassVar[str] = "id"

    id: str
    verdict: Verdict = Verdict.BREAKS
    """The gravest that is accepted for it."""
    owner: str | None = None
    """For the reviewer, and for when the consumer itself is out of sight."""


class Waiver(msgspec.Struct, frozen=True):
    """One objection that is set aside."""

    rule: str
    id: str


class Acceptance(msgspec.Struct, frozen=True, kw_only=True):
    table: str
    """A unique id."""
    column: str | None = None
    change: ChangeKind
    to: str | None = None
    reason: str
    until: date
    """The last day on which it holds."""
    consumers: tuple[Consumer, ...] = ()
    waives: tuple[Waiver, ...] = ()

    def __post_init__(self) -> None:
        if not self.reason.strip():
            raise ValueError("`reason` is empty.")
        if (self.change in (ChangeKind.RENAME, ChangeKind.RETYPE)) != bool(self.to):
            raise ValueError("`to` goes with a rename or a retype, and with nothing else.")
        if self.change in (ChangeKind.ADD, ChangeKind.RETYPE) and not self.column:
            raise ValueError(f"`change: {self.change}` needs a `column`.")

    @property
    def has_expired(self) -> bool:
        return self.until < today()

    @property
    def words(self) -> str:
        return f"{' '.join(self.reason.split())} (until {self.until})"

    def as_change(self) -> Change:
        return Change(id=self.table, table=plain_name(self.table), column=self.column, kind=self.change, to=self.to)

    def names(self, node_id: str, verdict: Verdict) -> bool:
        return any(each.id == node_id and each.verdict.gravity >= verdict.gravity for each in self.consumers)

    def sets_aside(self, objection: Objection) -> bool:
        is_about_it = self.table == (objection.table or objection.id) and _same(self.column, objection.column)
        return is_about_it and Waiver(objection.rule, objection.id) in self.waives and not self.has_expired

    def is_like(self, change: Change, beside: Sequence[Change]) -> bool:
        """Whether it is this change, on whichever table. `beside` are all the changes that were found with it."""
        if self.change is change.kind is ChangeKind.LOGIC and self.column is None:
            return True
        if self.change is ChangeKind.RENAME and change.kind is ChangeKind.ADD and self.column:
            # The other half of a rename that shows as a drop and an addition.
            dropped = (each for each in beside if each.kind is ChangeKind.DROP and each.id == change.id)
            return _same(self.to, change.column) and any(_same(each.column, self.column) for each in dropped)
        if not _same(self.column, change.column):
            return False
        if self.change is ChangeKind.DROP and change.kind is ChangeKind.RENAME:
            return True
        if self.change is ChangeKind.RENAME and change.kind is ChangeKind.DROP:
            # Without the earlier SQL, a rename shows as a drop and an addition.
            added = (each for each in beside if each.kind is ChangeKind.ADD)
            if change.column is None:
                return any(each.column is None and _same(each.table, self.to) for each in added)
            return any(each.id == change.id and _same(each.column, self.to) for each in added)
        if self.change is change.kind is ChangeKind.RETYPE and not _same(self.to, change.to):
            from foreshock._sql.types import same_type

            return bool(self.to and change.to and same_type(self.to, change.to, ""))
        return self.change is change.kind and _same(self.to, change.to)


def plain_name(node_id: str) -> str:
    """`orders` for `model.shop.orders`, `finance.export` for `airflow.finance.export`."""
    return short_name(node_id) if is_dbt_id(node_id) else node_id.split(".", 1)[-1]


def is_dbt_id(node_id: str) -> bool:
    dbt_kinds = ("model", "source", "seed", "snapshot", "test", "unit_test", "exposure", "analysis", "semantic_model")
    return node_id.partition(".")[0] in (*dbt_kinds, "metric", "saved_query")


def _same(one: str | None, other: str | None) -> bool:
    return (one or "").lower() == (other or "").lower()
