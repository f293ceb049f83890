"""The three tools. Their docstrings and annotations are what an agent reads. None records or sends anything."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from threading import Lock
from typing import Annotated, Literal

from mcp.server.mcpserver.exceptions import ToolError
from pydantic import Field

from foreshock._agents import answers
from foreshock._config import read_config
from foreshock._policy.ruling import rule
from foreshock._project import Project, checking
from foreshock._project.compiling import Compiling
from foreshock._walk.tables import Limits, walk_tables
from foreshock._walk.tracing import trace_column
from foreshock.errors import ForeshockError
from foreshock.models import ChangeKind

_Table = Annotated[str, Field(description="A dbt model's name or unique id, source_name.table, or a warehouse name.")]
_Column = Annotated[str | None, Field(description="One column. Leave it out for the whole table.", min_length=1)]
_Depth = Annotated[int | None, Field(description="List only what is within this many steps.", ge=1)]
_Limit = Annotated[int, Field(description="How many nodes to list. All are counted.", ge=1, le=answers.MOST_LISTED)]
_Change = Annotated[
    Literal["drop", "rename", "retype", "add", "logic"] | None,
    Field(description="What you mean to do. `logic` is new values under the same name. Leave it out to list readers."),
]


class Tools:
    def __init__(self, project_dir: str, compiling: Compiling) -> None:
        self._project_dir, self._compiling = project_dir, compiling
        self._lock = Lock()

    def impact(
        self,
        table: _Table,
        column: _Column = None,
        change: _Change = None,
        to: Annotated[str | None, Field(description="The new name for a rename, the new type for a retype.")] = None,
        depth: _Depth = None,
        limit: _Limit = answers.LISTED,
    ) -> str:
        """Call this BEFORE you drop, rename, retype or add a column, change how one is worked out, or delete or rename
        a dbt model. It says which models, tests, Airflow tasks, Spark and Flink jobs, dashboards, notebooks and
        queries would break, with file:line and owner. Many are in other repositories, where no search finds them.
        It edits nothing and needs no warehouse."""
        with self._answering():
            report = self._project.what_if(table, column, ChangeKind(change) if change else None, to, depth)
            return answers.of_impact(report, limit)

    def lineage(
        self,
        table: _Table,
        column: _Column = None,
        direction: Literal["upstream", "downstream"] = "upstream",
        depth: _Depth = None,
        limit: _Limit = answers.LISTED,
    ) -> str:
        """Where a table or column comes from (upstream), or what is made from it (downstream), with each step's file.
        Use it to find the model in which a value is worked out. To learn whether an edit is safe, use `impact`."""
        with self._answering():
            world, notes = self._project.around(table)
            node, limits = world.estate.find(table), Limits(depth, (), False)
            if column:
                walk = trace_column(world, node, column, direction, limits)
            else:
                walk = walk_tables(world.estate, node.id, direction, limits)
            self._project.cache.save()
            walk.notes += notes
            known = world.estate.nodes
            files = {each.id: known[each.id].file if each.id in known else "" for each in walk.nodes[:limit]}
            return answers.of_walk(walk, files, limit)

    def check(
        self,
        base: Annotated[
            str | None, Field(description="A git ref to compare with, such as HEAD or origin/main.")
        ] = None,
        state: Annotated[str | None, Field(description="Or a folder with the earlier manifest.json.")] = None,
        limit: _Limit = answers.LISTED,
    ) -> str:
        """Call this AFTER you have edited dbt models, before you call the work done. It finds your changes itself, and
        answers PASSED or FAILED as the pull request's gate would, with what breaks at file:line. With no argument it
        compares with what the last `dbt run` built. It may have dbt compile into a private folder, which takes a while,
        and it builds nothing."""
        with self._answering():
            project = Project(self._project_dir)
            checked = checking.check(project, project.root / state if state else None, self._compiling, base or None)
            facts = checked.report, checked.estate, read_config(project.root)
            ruling = rule(*facts, outcome=checked.outcome, before=checked.before.estate, objections=checked.objections)
            return answers.of_check(checked.report, ruling, checked.against, limit)

    @cached_property
    def _project(self) -> Project:
        """Opened by the first call, so that the agent is told what is wrong, where a failed start would be silent."""
        return Project(self._project_dir)

    @contextmanager
    def _answering(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except ForeshockError as error:
                raise ToolError(str(error)) from None
