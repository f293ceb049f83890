"""Who has been told what. Every edit is made against the latest state, so parallel senders agree."""

from __future__ import annotations

import random
import time
from collections.abc import Callable
from typing import Literal, TypeVar

import msgspec

from foreshock._alerts.breaks import Break
from foreshock._store import Store, StoreError

Service = Literal["slack", "jira"]
_Result = TypeVar("_Result")
_CONTENDED_SECONDS = 10


class Notice(msgspec.Struct, kw_only=True, omit_defaults=True):
    """One break, for one service. It is removed once its mending has been announced."""

    service: Service
    address: str
    """A channel or a project. Empty is the default webhook."""
    about: Break
    witnesses: list[str] = []
    """Those who saw it and have not seen it go."""
    labelled: list[str] = []
    """The witnesses that its ticket has been told of."""
    seen_on: int = 0
    """In days since 1970."""
    where: str = ""
    link: str = ""
    sent_as: str | None = None
    """The ticket's key, or the message's channel and timestamp. Empty for a webhook's message, None before any."""
    ending: str = ""
    """Once it is over, how it ended."""
    is_proven: bool = False
    """Its end stands even if its ticket names witnesses that this store does not know."""
    is_commented: bool = False
    held_until: float = 0
    """A sender is at work on it."""
    failures: int = 0
    error: str = ""
    failed_at: float = 0
    not_before: float = 0
    """What the service asked for."""

    @property
    def key(self) -> str:
        return f"{self.service}:{self.about.id}"

    @property
    def is_misaddressed(self) -> bool:
        return any(word in self.error for word in ("channel", "archived", "project"))

    @property
    def is_pending(self) -> bool:
        unlabelled = self.service == "jira" and not {*self.witnesses} <= {*self.labelled}
        return self.sent_as is None or bool(self.ending) or unlabelled


Ledger = dict[str, Notice]


def sent_with(notice: Notice, ledger: Ledger) -> list[Notice]:
    """Those of the same message or ticket."""
    return [each for each in ledger.values() if each.sent_as and each.sent_as == notice.sent_as]


def count_open(notice: Notice, ledger: Ledger) -> int:
    return sum(not each.ending for each in sent_with(notice, ledger))


def read(store: Store) -> Ledger:
    return _decoded(store.notices().texts)


def edit(store: Store, change: Callable[[Ledger], _Result]) -> _Result:
    """`change` is called again if another process wrote first. Nothing is written if it changes nothing."""
    deadline = time.monotonic() + _CONTENDED_SECONDS
    while time.monotonic() < deadline:
        stored = store.notices()
        ledger = _decoded(stored.texts)
        before = _encoded(ledger)
        result = change(ledger)
        after = _encoded(ledger)
        changed = {key: after.get(key) for key in before | after if before.get(key) != after.get(key)}
        if not changed or store.swap_notices(stored.version, changed):
            return result
        time.sleep(random.uniform(0, 0.1))
    raise StoreError("Other senders kept changing the store's alerts. Run `foreshock alerts` later.")


def _encoded(ledger: Ledger) -> dict[str, str]:
    return {key: msgspec.json.encode(notice).decode() for key, notice in ledger.items()}


def _decoded(texts: dict[str, str]) -> Ledger:
    ledger = {}
    for key, text in texts.items():
        try:
            ledger[key] = msgspec.json.decode(text, type=Notice)
        except msgspec.DecodeError:  # Another version's notice must not silence the rest.
            continue
    return ledger
