"""What goes into the store and comes out of it."""

from __future__ import annotations

from datetime import datetime, timezone

import msgspec

from foreshock._cache import digest
from foreshock._estate import Column, Node
from foreshock.errors import ForeshockError
from foreshock.models import AffectedNode

PRODUCTION = "production"
REVISIONS = ("0001", "0002", "0003", "0004")
"""The store's formats, oldest first. A change to a table, or to a type that is stored or sent, needs a new one."""


class StoreError(ForeshockError):
    """The store is damaged, locked or out of reach."""


class StoreSetupError(StoreError):
    """Waiting will not help: the URL is wrong, or the tables are of another version."""


class Environment(msgspec.Struct, frozen=True):
    """A project with its target's database and schema. The target's name says whether it is production."""

    project: str
    database: str
    schema: str
    target: str

    @classmethod
    def named(cls, name: str = PRODUCTION) -> Environment:
        """Where a tool that knows no dbt project puts its facts. Any other name than production is a dbt target's."""
        return cls("", "", "", PRODUCTION if name.lower() == PRODUCTION else name)

    @property
    def is_named(self) -> bool:
        return not (self.project or self.database or self.schema)

    @property
    def holds_outlines(self) -> bool:
        """What is published here is dbt projects' own graphs, not consumers."""
        return self.is_named and self.target.endswith(" outlines")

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


class Notices(msgspec.Struct, frozen=True):
    """What owners have been told, or are to be, as JSON by id."""

    version: str
    texts: dict[str, str]


class SchemaVersion(msgspec.Struct, frozen=True):
    """A table's columns, from the run that first left them so."""

    columns: tuple[Column, ...]
    run_id: str
    since: datetime


def now() -> datetime:
    return datetime.now(timezone.utc)


class TaskRun(msgspec.Struct, frozen=True, kw_only=True):
    """One run of a published node."""

    node_id: str
    run_id: str
    state: str
    """Only after `success` does `node` count as all that the task does."""
    at: datetime = msgspec.field(default_factory=now)
    version: str = ""
    """Of the code that ran: the producer's version, or text that starts with the published node's `logic`.

    Empty means the code that is published now.
    """
    attempt: int = 0
    """Reports of one attempt of one run add up, as those of a mapped task do."""
    node: Node | None = None
    """The task as the run saw it, with rendered or hook-sent SQL, and that SQL's tables in `parents` and `writes`."""
    built: tuple[str, ...] = ()
    """Ids of the dbt nodes that it built."""
