"""The tables that were added, removed and changed since an earlier manifest. It never has dbt compile."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from foreshock._estate import Estate, Node, Query
from foreshock._impact import World
from foreshock._project.layout import read_layout
from foreshock._project.loading import Project
from foreshock._project.revision import Revision
from foreshock._project.sides import manifest_in, neutral_sql
from foreshock._readers.dbt import NOT_COMPILED, var_readers
from foreshock._readers.dbt.wording import plain_sql, wordings
from foreshock._sql.dialects import rules_for
from foreshock._walk.differences import Difference, Differences, Entry, of_columns
from foreshock._walk.tables import reached
from foreshock._words import some

_TABLES = ("model", "snapshot", "seed", "source")
_OWN_LINES = ("materialized", "on_schema_change")


def differences(project: Project, state: Path) -> Differences:
    root, layout = project.root, read_layout(project.root, project.cache)
    target = layout.target(root)
    if state.is_dir() and not (state / "manifest.json").exists() and (state / "target/manifest.json").exists():
        state /= "target"
    old = Revision(root, manifest_in(state, target), memory=project.memory, earlier=True)
    new = Revision(root, target / "manifest.json", memory=project.memory)
    stale = new.why_stale(layout.source_files(root))
    for side in (old, new):
        side.borrow_recorded_sql()
        side.read_as(project.dialect)
    found = _Comparison(project, old, new).run()
    if stale:
        found.notes.insert(0, f"{stale}. Run `dbt parse` to include that.")
    return found


class _Comparison:
    def __init__(self, project: Project, old: Revision, new: Revision) -> None:
        self._old, self._new = ({n.id: n for n in side.nodes if n.type in _TABLES} for side in (old, new))
        self._both = sorted(self._old.keys() & self._new.keys())
        self._edited = {key for key in self._both if self._old[key].logic != self._new[key].logic}
        self._with_vars = var_readers(new.manifest, new.root)
        self._wordings = [wordings(side.manifest, side.root, self._edited) for side in (old, new)]
        self._rewritten = {key: why for key in self._both if (why := self._why_sql_differs(key))}
        self._worlds = [World(self._inferring(side), project.scopes, live=False) for side in (self._old, self._new)]
        self._unknown: list[str] = []

    def run(self) -> Differences:
        before, after = (world.estate for world in self._worlds)
        changed = [_entry(after, key, found) for key in self._both if (found := list(self._changes(key)))]
        notes = []
        if self._unknown:
            notes.append(
                f"Not all columns of {some(self._unknown)} are known, so more may have changed. "
                "Run `dbt compile`, or `dbt docs generate` below a `select *`, on both sides."
            )
        return Differences(
            [_entry(after, key, []) for key in sorted(self._new.keys() - self._old.keys())],
            [_entry(before, key, []) for key in sorted(self._old.keys() - self._new.keys())],
            changed,
            notes,
        )

    def _why_sql_differs(self, key: str) -> str:
        """Compiled SQL differs without any edit, so it only settles whether a macro or a var made a difference."""
        old, new = self._old[key], self._new[key]
        was, now = (side.get(key) for side in self._wordings)
        if was and now and was.code != now.code:
            return "edited"
        cause = "a macro changed" if was and now and was.macros != now.macros else ""
        if NOT_COMPILED in (old.doubt, new.doubt) or not (cause or key in self._with_vars):
            return cause
        return (cause or "a var changed") if _compiled(old, self._old) != _compiled(new, self._new) else ""

    def _inferring(self, side: dict[str, Node]) -> Estate:
        """Each catalog shows its own target's last build. So columns come from SQL, and both sides share the rest."""

        def shared(node: Node) -> Node:
            twins = [each[node.id] for each in (self._new, self._old) if node.id in each]
            names = tuple(name for twin in twins for name in (twin.relation, *twin.other_relations) if name)
            if node.id in self._rewritten or (node.type == "seed" and node.id in self._edited):
                node = node if node.type == "seed" else replace(node, columns=None, on_schema_change=None)
                return replace(node, other_relations=names)
            stored = next((twin.columns for twin in twins if twin.columns is not None), None)
            queries = next((twin.queries for twin in twins if twin.doubt != NOT_COMPILED), ())
            return replace(node, other_relations=names, queries=queries, columns=stored, columns_current=True)

        return Estate(map(shared, side.values()))

    def _changes(self, key: str) -> Iterator[Difference]:
        old, new = self._old[key], self._new[key]
        parser = rules_for(new.dialect).parser
        if key in self._rewritten:
            yield Difference("sql", detail=self._rewritten[key])
        was, now = (side.get(key) for side in self._wordings)
        is_reseeded = new.type == "seed" and was and now and was.checksum != now.checksum
        if is_reseeded:
            yield Difference("data", detail="edited")
        if key in self._rewritten or is_reseeded:
            yield from self._columns(key, parser)
        yield from of_columns("documented_columns", old.declared_columns, new.declared_columns, parser)
        if old.materialization != new.materialization:
            yield Difference("materialization", old.materialization, new.materialization)
        if (old.on_schema_change or "ignore") != (new.on_schema_change or "ignore"):
            yield Difference("on_schema_change", old.on_schema_change or "ignore", new.on_schema_change or "ignore")
        yield from self._parents(old, new)
        yield from (Difference("config", detail=name) for name in self._settings(key))

    def _settings(self, key: str) -> list[str]:
        was, now = (side[key].settings if key in side else {} for side in self._wordings)
        return sorted(name for name in {*was, *now} if name not in _OWN_LINES and was.get(name) != now.get(name))

    def _columns(self, key: str, parser: str) -> Iterator[Difference]:
        old, new = (world.table(key) for world in self._worlds)
        if not (old.complete and new.complete):
            self._unknown.append(self._new[key].name)
        if NOT_COMPILED in (self._old[key].doubt, self._new[key].doubt):
            return
        for each in of_columns("columns", old.columns, new.columns, parser):
            # A name that an incomplete side lacks may be among its unknown ones.
            if (each.old or old.complete) and (each.new or new.complete):
                yield each

    def _parents(self, old: Node, new: Node) -> Iterator[Difference]:
        if old.id not in self._edited:  # Only compiled SQL shows a parent that is named without `ref`.
            return
        before, after = (world.estate for world in self._worlds)
        for key in sorted(set(old.parents) - set(new.parents)):
            yield Difference("parents", old=reached(before, key, 0).name, detail=key)
        for key in sorted(set(new.parents) - set(old.parents)):
            yield Difference("parents", new=reached(after, key, 0).name, detail=key)


def _compiled(node: Node, nodes: dict[str, Node]) -> list[str]:
    queries = (Query(plain_sql(query.sql)) for query in node.queries if query.role != "hook")
    return [neutral_sql(replace(node, queries=(query,)), nodes) for query in queries]


def _entry(estate: Estate, key: str, changes: list[Difference]) -> Entry:
    node = estate.nodes[key]
    return Entry(key, reached(estate, key, 0).name, node.type, node.materialization, node.file, changes)
