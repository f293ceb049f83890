"""What the page is told. `web/src/source/types.ts` has the same shapes, and says what each field means."""

from __future__ import annotations

from datetime import datetime

import msgspec

from foreshock._walk.edges import Role
from foreshock.models import AffectedNode


class _Answer(msgspec.Struct, frozen=True, gc=False):
    pass


class GraphNode(_Answer, frozen=True):
    id: str
    name: str
    tool: str
    type: str
    materialization: str
    owner: str | None
    group: str
    parents: list[str]


class Overview(_Answer, frozen=True):
    project: str
    nodes: list[GraphNode]
    notes: list[str]


class Highlight(_Answer, frozen=True):
    line: int
    role: Role


class TypedColumn(_Answer, frozen=True):
    name: str
    type: str


class ColumnFacts(_Answer, frozen=True):
    description: str = ""
    stability: str = "stable"
    deprecation: str = ""
    is_unmatched: bool = False


class NodeTest(_Answer, frozen=True):
    name: str
    columns: list[str]


class SchemaStep(_Answer, frozen=True):
    since: datetime
    run_id: str
    added: list[str]
    dropped: list[str]
    retyped: list[str]


class Run(_Answer, frozen=True):
    run_id: str
    at: datetime
    state: str
    dag_id: str | None = None
    task_id: str | None = None


class Detail(_Answer, frozen=True, kw_only=True):
    id: str
    description: str = ""
    relation: str = ""
    file: str = ""
    tags: list[str] = []
    dag_id: str | None = None
    task_id: str | None = None
    columns: list[TypedColumn] = []
    columns_complete: bool = False
    column_facts: dict[str, ColumnFacts] = {}
    deprecation: str = ""
    tests: list[NodeTest] = []
    history: list[SchemaStep] = []
    latest_run: Run | None = None
    doubt: str | None = None
    sql: str = ""
    highlights: list[Highlight] = []


class HoldingBreak(_Answer, frozen=True):
    node: AffectedNode
    since: datetime
    dags: list[str]
