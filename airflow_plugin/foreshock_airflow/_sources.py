"""Finds a task's SQL where the user wrote it: for evidence, and to restore what Airflow's metadata has cut."""

from __future__ import annotations

import ast
import os
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from textwrap import dedent
from typing import Any, NamedTuple

from foreshock_airflow._outline import DagOutline

_CUT = re.compile(
    r"Truncated\. You can change this behaviour in \[core\]max_templated_field_length\. (.*?)\.\.\. ?", re.S
)
_ESCAPE = re.compile(r"\\(.)")
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r"}
SQL_FILES = (".sql", ".hql", ".bql")


class Place(NamedTuple):
    file: str
    first_line: int
    text: str


def kept_part(value: object) -> str | None:
    """What is left of a field that Airflow has cut, or None if it is whole. A list is left as Python prints it."""
    found = _CUT.fullmatch(value) if isinstance(value, str) else None
    if not found:
        return None
    with suppress(ValueError, SyntaxError):
        if found[1][:1] in "'\"":  # Some versions quote it.
            return str(ast.literal_eval(found[1]))
    return found[1]


def unescaped(printed: str) -> str:
    return _ESCAPE.sub(lambda found: _ESCAPED.get(found[1], found[1]), printed)


def is_file_name(text: str) -> bool:
    return text.lower().endswith(SQL_FILES) and "\n" not in text and not text.lower().startswith("select ")


class Sources:
    """A DAG's file, and those beside it where this machine has them. The code is parsed, never run."""

    def __init__(self, dag: DagOutline) -> None:
        self._dag = dag
        self._files: dict[str, Place | None] = {}

    def read(self, name: str) -> str | None:
        return place.text if (place := self._file(name)) else None

    def arguments(self, task_id: str) -> dict[str, Any]:
        """Those of the task's arguments that are written out. Airflow's metadata has only the templated ones."""
        found = {}
        for keyword in call.keywords if (call := self._call(task_id)) else ():
            with suppress(ValueError, TypeError):
                found[keyword.arg or ""] = ast.literal_eval(self._assigned(keyword.value))
        return found

    def restored(self, task_id: str, field: str, start: str) -> Any:
        """The whole value that begins so, if the task's arguments or the SQL files that the DAG names hold just one."""
        written = self._with_files(self.arguments(task_id).get(field))
        candidates = [written] if written else [place.text for place in self._named_files]
        fitting = {str(each): each for each in candidates if str(each).startswith(start) and str(each) != start}
        return next(iter(fitting.values())) if len(fitting) == 1 else None

    def place(self, task_id: str, statements: list[str]) -> Place:
        """The .sql file that holds the statements, else the lines of the DAG's file that do, else the task's."""
        call = self._call(task_id)
        if len(statements) == 1:
            names = [each.value for each in _strings(call) if is_file_name(each.value)] if call else []
            for place in (*map(self._file, names), *self._named_files):
                if place and place.text.strip() == statements[0].strip():
                    return place
        own = [each for keyword in call.keywords for each in _strings(self._assigned(keyword.value))] if call else []
        literals = [self._literal(each, own) for each in statements]
        found = [each for each in literals if each] or ([call] if call else [])
        if not found:
            return Place(self._dag.file, self._line_naming(task_id), "")
        first, last = min(each.lineno for each in found), max(each.end_lineno or 0 for each in found)
        return Place(self._dag.file, first, "\n".join(self._lines[first - 1 : last]))

    def _literal(self, statement: str, own: list[Any]) -> ast.expr | None:
        wanted = dedent(statement).strip()
        return next((each for each in own if dedent(each.value).strip() == wanted), None) or self._literals.get(wanted)

    def _line_naming(self, task_id: str) -> int:
        name = task_id.rpartition(".")[2]
        return next((number for number, line in enumerate(self._lines, 1) if f"def {name}(" in line), 1)

    def _with_files(self, value: Any) -> Any:
        if isinstance(value, (list, tuple)):
            return [self._with_files(each) for each in value]
        if isinstance(value, dict):
            return {key: self._with_files(each) for key, each in sorted(value.items())}
        return (self.read(value) or value) if isinstance(value, str) and is_file_name(value) else value

    def _file(self, name: str) -> Place | None:
        if name not in self._files:
            self._files[name] = None
            root = str(self._dag.path).removesuffix(self._dag.file) or "."
            for folder in self._folders if ".." not in Path(name).parts else ():  # As Jinja's loader has it.
                with suppress(OSError, ValueError):
                    path = folder / name.lstrip("/")
                    self._files[name] = Place(os.path.relpath(path, root), 1, path.read_text("utf-8", "replace"))
                    break
        return self._files[name]

    @cached_property
    def _folders(self) -> list[Path]:
        written = [
            each.value
            for node in self._nodes
            if isinstance(node, ast.keyword) and node.arg == "template_searchpath"
            for each in _strings(self._assigned(node.value))
        ]
        here = self._dag.path.parent
        return [here, *(here / folder for folder in self._dag.search_folders or written)]

    @cached_property
    def _named_files(self) -> list[Place]:
        return [place for name in self._literals if is_file_name(name) and (place := self._file(name))]

    def _call(self, task_id: str) -> ast.Call | None:
        """A task group puts its own id before the one that is written."""
        calls = self._calls.get(task_id) or self._calls.get(task_id.rpartition(".")[2], [])
        return calls[0] if len(calls) == 1 else None

    @cached_property
    def _calls(self) -> dict[object, list[ast.Call]]:
        found: dict[object, list[ast.Call]] = {}
        for node in self._nodes:
            for keyword in node.keywords if isinstance(node, ast.Call) else ():
                if keyword.arg == "task_id" and isinstance(keyword.value, ast.Constant):
                    found.setdefault(keyword.value.value, []).append(node)  # type: ignore[arg-type]
        return found

    def _assigned(self, value: ast.expr) -> ast.expr:
        return self._constants.get(value.id, value) if isinstance(value, ast.Name) else value

    @cached_property
    def _constants(self) -> dict[str, ast.expr]:
        """Names that are given a value just once."""
        stored = [node.id for node in self._nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)]
        stored += [node.arg for node in self._nodes if isinstance(node, ast.arg)]
        assignments = (node for node in self._nodes if isinstance(node, ast.Assign))
        named = ((target, node.value) for node in assignments for target in node.targets)
        return {name.id: value for name, value in named if isinstance(name, ast.Name) and stored.count(name.id) == 1}

    @cached_property
    def _literals(self) -> dict[str, ast.expr]:
        strings = (node for node in self._nodes if isinstance(node, ast.Constant))
        return {dedent(node.value).strip(): node for node in strings if isinstance(node.value, str)}

    @cached_property
    def _lines(self) -> list[str]:
        return self._dag.code.split("\n")

    @cached_property
    def _nodes(self) -> list[ast.AST]:
        with suppress(SyntaxError, ValueError, RecursionError), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return list(ast.walk(ast.parse(self._dag.code)))
        return []


def _strings(node: ast.AST) -> Iterator[Any]:
    return (each for each in ast.walk(node) if isinstance(each, ast.Constant) and isinstance(each.value, str))
