"""One set of dbt artifacts, and the SQL that stands in where they hold none."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from foreshock._config import read_config
from foreshock._estate import Node
from foreshock._project.consumers import ProjectStore
from foreshock._readers.dbt import (
    NOT_COMPILED,
    Manifest,
    dbt_nodes,
    load_catalog,
    load_manifest,
    run_vars,
    stale_files,
)
from foreshock._readers.dbt.artifacts import manifest_fields
from foreshock._readers.dbt.compiled import likely_sql
from foreshock._readers.dbt.files import ProjectFiles, project_name
from foreshock._words import some

if TYPE_CHECKING:
    from foreshock._estate.templates import Templates
    from foreshock._store import Build, Environment


class Revision:
    """`earlier`: of another revision than the project's files. `built`: where the catalog is, if not beside it.

    With `built`, the revision is taken as not yet run, so that no catalog describes its models.
    """

    def __init__(
        self,
        root: Path,
        manifest: Path,
        *,
        memory: ProjectStore,
        earlier: bool = False,
        built: Path | None = None,
        foresee: Callable[[Iterable[tuple[str, str]]], None] = lambda texts: None,
    ) -> None:
        self.root, self.path, self._memory = root, manifest, memory
        self.manifest = load_manifest(manifest)
        foresee(likely_sql(self.manifest))
        catalog = load_catalog((built or manifest.parent) / "catalog.json")
        self.catalog_time = catalog.metadata.time if catalog else None
        if catalog and built:
            catalog = catalog.undated()
        cli_vars = run_vars(manifest.parent, self.manifest)
        self.nodes = dbt_nodes(self.manifest, root, catalog, cli_vars=cli_vars, earlier=earlier)

    def lacks_sql(self) -> list[Node]:
        return [node for node in self.nodes if node.doubt == NOT_COMPILED and not node.is_test]

    def why_incomplete(self) -> str:
        lacking = [node.name for node in self.lacks_sql()]
        return f"The manifest holds no compiled SQL for {some(lacking)}" if lacking else ""

    def why_stale(self, sources: Iterable[str]) -> str:
        stale = stale_files(self.manifest, self.root, self.path.parent, sources)
        return f"{some(stale)} changed since the manifest was written" if stale else ""

    def complete(self, sources: Iterable[str]) -> list[str]:
        """Falls back on the baseline, and returns what the user should know of these artifacts."""
        stale = self.why_stale(sources)
        self.borrow_recorded_sql()
        return list(filter(None, (stale and f"{stale}. Run `dbt compile` for a current answer.", self.sql_note())))

    def sql_note(self) -> str:
        lacking = [node.name for node in self.lacks_sql()]
        return f"There is no compiled SQL for {some(lacking)}. Run `dbt compile`." if lacking else ""

    def refusal(self) -> str:
        """Why no question about columns can be answered, if none can."""
        if not self.lacks_sql() or any(node.type == "model" and _has_sql(node) for node in self.nodes):
            return ""
        return (
            f"{self.path} holds no compiled SQL, as after `dbt parse` or `dbt test`, "
            "and no run has recorded any. Run `dbt compile`."
        )

    def read_as(self, dialect: str | None) -> None:
        if dialect:
            self.nodes = [replace(node, dialect=dialect) for node in self.nodes]

    def borrow_recorded_sql(self) -> None:
        if self.lacks_sql():
            for baseline in self.baselines():
                self.borrow_sql({key: build.node for key, build in baseline.items()})

    def borrow_sql(self, others: Mapping[str, Node]) -> None:
        """Gives each node that has no SQL that of its twin, where the user wrote the same for both."""
        twins = {
            node.id: twin
            for node in self.nodes
            if node.doubt == NOT_COMPILED and (twin := others.get(node.id)) and twin.logic == node.logic
            if _has_sql(twin)
        }
        if twins:
            self.nodes = [
                also_known_as(_with_sql(node, twins.get(node.id)), others.get(node.id)) for node in self.nodes
            ]

    def baselines(self, *, production_first: bool = False) -> list[dict[str, Build]]:
        """What each environment last built, with the environment of these artifacts before the others."""
        if not self._memory.exists:
            return []
        store, project = self._memory.store, self.project_name
        preferred = store.environments(project, read_config(self.root).production) if production_first else []
        relations = {node.id: node.relation for node in self.nodes if node.type == "model" and not node.is_inlined}
        found = {environment: store.baseline(environment) for environment in store.environments(project)}

        def rank(environment: Environment) -> tuple[bool, bool]:
            ours = any(build.node.relation == relations.get(key) for key, build in found[environment].items())
            return environment not in preferred, not ours

        return [found[environment] for environment in sorted(found, key=rank) if found[environment]]

    @property
    def project_name(self) -> str:
        return self.manifest.metadata.project_name or project_name(self.root)


def templates_in(root: Path, path: Path, manifest: Manifest | None = None) -> Callable[[], Templates]:
    """Reads the artifacts now, since a private compile leaves none behind, and imports Jinja only when called."""
    whole, read = manifest_fields(path), manifest or load_manifest(path)
    files = ProjectFiles(root, read.metadata.project_name, run_vars(path.parent, read))

    def templates() -> Templates:
        from foreshock._readers.dbt.rendering import DbtTemplates

        return DbtTemplates(read, files, whole)

    return templates


def _has_sql(node: Node) -> bool:
    return any(query.role == "build" for query in node.queries)


def _with_sql(node: Node, twin: Node | None) -> Node:
    if twin is None:
        return node
    queries = [query for query in twin.queries if query.role != "hook"]
    queries += (query for query in node.queries if query.role == "hook")
    mentions = tuple(dict.fromkeys((*node.mentions, *twin.mentions)))
    return replace(node, queries=tuple(queries), mentions=mentions, doubt=twin.doubt)


def also_known_as(node: Node, twin: Node | None) -> Node:
    """SQL names the tables of the target that it was compiled for, which may be the twin's."""
    if twin is None or (twin.relation == node.relation and not twin.other_relations):
        return node
    names = dict.fromkeys((*node.other_relations, twin.relation, *twin.other_relations))
    return replace(node, other_relations=tuple(name for name in names if name and name != node.relation))
