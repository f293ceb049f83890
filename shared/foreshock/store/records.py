"""What goes into the store and comes out of it."""

from __future__ import annotations

from datetime import datetime

import msgspec

from foreshock.cache import digest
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

    @property
    def key(self) -> str:
        # The target counts too: two targets often share their database's and schema's names, on different servers.
        return digest(self.project, self.database.lower(), self.schema.lower(), self.target)


class Build(msgspec.Struct, frozen=True):
    """A node as it was last built. It has no queries if no run ever recorded any."""

    node: Node
    run_id: str
    built_at: datetime
    inputs: str = ""
    """For SQL that only a real run can compile, a digest of the columns that it was compiled against."""


class OpenBreak(msgspec.Struct, frozen=True):
    node: AffectedNode
    run_id: str
    since: datetime
