"""Gathers the marks of deprecation on both sides of a check."""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from foreshock._config import CONFIG_FILE, read_config
from foreshock._estate import Column, Node
from foreshock._impact import Outcome, World
from foreshock._policy.marks import Marks
from foreshock._policy.objection import Objection
from foreshock._policy.windows import BAD_MARK, Windows
from foreshock._project import git
from foreshock._project.consumers import ProjectStore
from foreshock._project.contract_marks import BESIDE, add_contract_marks, contract_files
from foreshock._project.loading import Project
from foreshock.errors import ForeshockError
from foreshock.models import Evidence


def marks_in(root: Path, world: World, nodes: Iterable[Node]) -> tuple[Marks, dict[str, str]]:
    """With the faults of contracts, by file."""
    marks = Marks.of(nodes)

    def columns_of(table: str) -> Iterable[Column]:
        return *world.table(table).columns, *world.estate.nodes[table].declared_columns

    return marks, add_contract_marks(marks, root, read_config(root), lambda: world.estate, columns_of)


def production_marks(project: Project, name: str) -> Marks:
    if not project.memory.exists:
        return Marks()
    from foreshock._gate.marks import stored_marks

    return stored_marks(project.memory.store, name)


def window_objections(
    project: Project, name: str, outcome: Outcome, before: World, state: Path | None, commit: str | None
) -> list[Objection]:
    """`before` is the earlier side as it was read: from `commit`, from `state`, or else from the baseline."""
    world = World(outcome.after.estate, project.scopes, live=False, rewriter=before.rewriter)
    later, faults = marks_in(project.root, world, world.estate.nodes.values())
    stored = production_marks(project, name)
    with ExitStack() as stack:
        past = _Past(project, name, outcome, state, commit, stack)
        earlier = past.marks(before, stored)
        earlier.date_by(stored)
        later.date_by(stored)
        found = list(Windows(outcome, world, earlier, later, past.world_of).objections())
    return [*(_unreadable(file, fault) for file, fault in faults.items()), *found]


def _unreadable(file: str, fault: str) -> Objection:
    placed = re.match(rf"{re.escape(file)}:(\d+): (.*)", fault, re.DOTALL)
    line, cause = (int(placed[1]), placed[2]) if placed else (None, fault)
    evidence = Evidence(file=file, line=line, message=f"its marks of deprecation cannot be used: {cause}")
    return Objection(rule=BAD_MARK, id=file, name=file, owner_team=None, evidence=evidence)


class _Past:
    """What dbt's artifacts do not hold of the earlier side: its contracts, and the files under `scan:`."""

    def __init__(
        self, project: Project, name: str, outcome: Outcome, state: Path | None, commit: str | None, stack: ExitStack
    ) -> None:
        self._project, self._name, self._outcome = project, name, outcome
        self._state, self._commit, self._stack = state, commit, stack

    def marks(self, before: World, stored: Marks) -> Marks:
        root, nodes = self._project.root, before.estate.nodes.values()
        files = [CONFIG_FILE, *BESIDE, *(file for file, _ in contract_files(root, read_config(root)))]
        earlier_root = self._root if any(map(self._has_changed, files)) else None
        marks = Marks.of(nodes)
        with suppress(ForeshockError):  # This change may be the one that mends its foreshock.yml.
            marks, _ = marks_in(earlier_root or root, before, nodes)
        if self._commit or (self._state and self._root):
            return marks
        # Without the earlier files, production's record stands for them. The baseline holds only what runs built.
        for table, mark in stored:
            if mark.file or not self._state:
                known = marks.get(table, mark.column)
                marks.put(table, replace(mark, column=known.column) if known else mark)
            if mark.file and not mark.removed_in:
                marks.promises.pop(table, None)
        return marks

    def world_of(self, node: Node) -> World:
        """Both sides of a check have today's outside consumers, so one whose file has changed is read again."""
        is_edited = node.tool != "dbt" and bool(node.file) and self._has_changed(node.file)
        return self._with_earlier_scan if is_edited else self._outcome.before

    def _has_changed(self, file: str) -> bool:
        path = self._project.root / file
        if self._commit:
            return os.path.realpath(path) in self._changed
        # What lies outside the project need not have been copied with it.
        if not self._root or (file.startswith("..") and not (self._root / file).parent.is_dir()):
            return False
        return _content(path) != _content(self._root / file)

    @cached_property
    def _changed(self) -> set[str]:
        return git.changed_since(self._project.root, self._commit or "")

    @cached_property
    def _root(self) -> Path | None:
        """The project's folder as it was, if that can be had."""
        root = self._project.root.resolve()
        if self._commit and (repository := git.repository_root(root)):
            copy = Path(self._stack.enter_context(tempfile.TemporaryDirectory(prefix="foreshock-")))
            git.export(repository, self._commit, copy)
            return copy / root.relative_to(repository)
        folder = self._state.resolve() if self._state else root
        folder = folder.parent if folder.is_file() else folder
        copies = (each for each in (folder, folder.parent) if (each / "dbt_project.yml").is_file())
        return next((each for each in copies if each != root and self._state), None)

    @cached_property
    def _with_earlier_scan(self) -> World:
        before, memory = self._outcome.before, self._project.memory
        if not self._root:
            return before
        own = [node for node in before.estate.nodes.values() if node.tool == "dbt"]
        then = ProjectStore(self._root, memory.store if memory.exists else None, scopes=self._project.scopes)
        try:
            estate, _ = then.with_consumers(self._name, own)
        except ForeshockError:
            return before
        return World(estate, before.scopes, live=False, rewriter=before.rewriter)


def _content(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except OSError:
        return None
