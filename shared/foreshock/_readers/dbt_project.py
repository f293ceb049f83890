"""Another dbt project's manifest. Its sources and cross-project refs are tables by warehouse name."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

import msgspec
from msgspec.structs import replace

from foreshock._estate import Doubt, Node
from foreshock._estate.facts import OTHER_PROJECT
from foreshock._estate.names import spelled
from foreshock._readers.scanning.files import File
from foreshock._readers.scanning.reader import Context, Found, Reader
from foreshock.errors import ForeshockError

if TYPE_CHECKING:
    from foreshock._readers.dbt import Manifest


_MANIFEST = re.compile(r'"dbt_schema_version"\s*:\s*"[^"]*/manifest/v\d')
_UNCOMPILED = Doubt("its project's manifest holds no compiled SQL for it", "run `dbt compile` in that project")
_INSPECTS = Doubt("its Jinja looks up columns, so its SQL changes with them", "check it in its own project")


class Project(msgspec.Struct):
    name: str
    written_at: str
    nodes: list[Node]
    """Their files are relative to their project."""
    is_in_place: bool
    """The manifest lies in a folder of its project."""


class DbtProjectReader(Reader[Project]):
    facts = Project

    def recognises(self, file: File) -> bool:
        return file.suffix == ".json" and bool(_MANIFEST.search(file.head))

    def read(self, file: File) -> Project:
        from foreshock._readers.dbt import dbt_nodes, load_manifest
        from foreshock._readers.dbt.files import PROJECT_FILE

        try:
            manifest = load_manifest(file.path, file.content())
        except ForeshockError as error:
            raise ForeshockError(str(error).replace(str(file.path), "it").rstrip(".")) from None
        root = file.path.parent.parent
        is_in_place = (root / PROJECT_FILE).is_file()
        # Below the manifest there is no file, so nothing of an unrelated folder is taken for the project's.
        nodes = dbt_nodes(manifest, root if is_in_place else file.path, renders=True)
        name = manifest.metadata.project_name or ""
        return Project(name, str(manifest.metadata.generated_at), _without_inputs(nodes, manifest), is_in_place)

    def nodes(self, found: Sequence[Found[Project]], context: Context) -> Iterable[Node]:
        latest = {each.facts.name or each.file: each for each in sorted(found, key=lambda each: each.facts.written_at)}
        for name, each in latest.items():
            if name != context.project:
                yield from _as_outsiders(each, context.project)


def _without_inputs(nodes: list[Node], manifest: Manifest) -> list[Node]:
    """A model of another project is in a manifest with no code."""
    stubs = {key for key, each in manifest.nodes.items() if key.startswith("model.") and not each.raw_code}
    names = {node.id: spelled(node.relation) for node in nodes if node.type == "source" or node.id in stubs}
    return [_renamed(node, names) for node in nodes if node.id not in names]


def _as_outsiders(found: Found[Project], ours: str) -> Iterator[Node]:
    project = found.facts
    packages = {node.id: node.id.split(".")[1] for node in project.nodes}
    names = {}
    for node in project.nodes:
        if packages[node.id] == ours and node.relation:  # It has installed our project as a package.
            names[node.id] = spelled(node.relation)
        elif project.name and packages[node.id] != project.name:  # We may have installed that package too.
            names[node.id] = node.id.replace(".", f".{project.name}.", 1)
    root = posixpath.dirname(posixpath.dirname(found.file)) if project.is_in_place else project.name
    for node in project.nodes:
        if packages[node.id] != ours:
            files = {key: getattr(node, key) for key in ("file", "config_file")}
            moved = {key: posixpath.join(root, file) for key, file in files.items() if file}
            queries = tuple(
                replace(query, excerpts=tuple(replace(e, file=posixpath.join(root, e.file)) for e in query.excerpts))
                for query in node.queries
            )
            outsider = replace(node, tool=OTHER_PROJECT, logic="", queries=queries, **moved)
            yield _doubted(_renamed(outsider, names))


def _renamed(node: Node, names: Mapping[str, str]) -> Node:
    is_confined = names.keys().isdisjoint(node.doubted_parents)
    return replace(
        node,
        id=names.get(node.id, node.id),
        parents=tuple(names.get(each, each) for each in node.parents),
        uses=tuple(replace(use, table=names.get(use.table, use.table)) for use in node.uses),
        doubted_parents=node.doubted_parents if is_confined else (),
    )


def _doubted(node: Node) -> Node:
    from foreshock._readers.dbt import NOT_COMPILED

    if node.inspects:  # We cannot render its template again, and its compiled SQL would raise false alarms.
        return replace(node, inspects=(), queries=(), doubt=_INSPECTS)
    return replace(node, doubt=_UNCOMPILED) if node.doubt == NOT_COMPILED else node


READER = DbtProjectReader()
