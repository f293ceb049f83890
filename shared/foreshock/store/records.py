"""What goes into the store and comes out of it."""

from __future__ import annotations

from datetime import datetime

import msgspec

from foreshock.errors import ForeshockError
from foreshock.estate import Node
from foreshock.models import AffectedNode


class StoreError(ForeshockError):
    """The store is damaged, locked or out of reach."""


class Environment(msgspec.Struct, frozen=True):
    """A project with its target's database and schema. The target's name says whether it is production."""

    project: str
    database: str
    schema: str
    target: str


class Build(msgspec.Struct, frozen=True):
    """A node as it was last built. It has no queries if no run ever recorded any."""

    node: Node
    run_id: str
    built_at: datetime


class OpenBreak(msgspec.Struct, frozen=True):
    node: AffectedNode
    run_id: str
    since: datetime
