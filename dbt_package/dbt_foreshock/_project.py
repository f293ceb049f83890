"""The part of dbt's manifest that a run can touch, as a `Run`."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from msgspec.structs import replace

from dbt_foreshock._compiler import Compiler
from dbt_foreshock._internals import Invocation
from dbt_foreshock._warehouse import Warehouse
from foreshock._estate import Estate, Node, table_name
from foreshock._estate.facts import Deprecation
from foreshock._gate import Run, Stored
from foreshock._gate.run import ColumnsOf
from foreshock._readers.dbt import NOT_COMPILED, Manifest, RunMask, dbt_nodes
from foreshock._readers.dbt.deprecations import marks_of
from foreshock._readers.dbt.undeclared import undeclared_parents
from foreshock._readers.dbt.unrun import UnrunBranches

_GROUPS = ("nodes", "sources", "functions", "unit_tests", "exposures", "metrics", "semantic_models", "saved_queries")


class Project:
    def __init__(self, dbt: Invocation) -> None:
        self._dbt = dbt
        self.root = Path(dbt.config.project_root)
        self._resources: dict[str, Any] = {
            key: resource for group in _GROUPS for key, resource in getattr(dbt.manifest, group, {}).items()
        }
        empty = self._manifest(())
        self.mask = RunMask(empty.metadata)
        self._unrun = UnrunBranches(empty, self.root)
        self._warehouse = self.warehouse()
        self._compiler = Compiler(dbt, self._warehouse, self.mask)

    def warehouse(self) -> Warehouse:
        """As it is from now on."""
        circles = (self._selected_and_inputs, self.within_reach, self.everything)
        return Warehouse(self._dbt, (circle() for circle in circles))

    def notes(self) -> list[str]:
        return self._warehouse.notes()

    def stored(self, node_ids: Collection[str]) -> Mapping[str, Stored]:
        return self._warehouse.stored(node_ids)

    def compile(self, node: Node, columns_of: ColumnsOf) -> Node:
        compiled = self._compiler.compile(node, columns_of)
        unrun = self._unrun.mentions(compiled) if node.doubt == NOT_COMPILED else ()
        return replace(compiled, mentions=tuple(dict.fromkeys((*compiled.mentions, *unrun)))) if unrun else compiled

    def everything(self) -> Collection[str]:
        return self._resources

    def deprecations(self) -> Iterator[tuple[str, Deprecation]]:
        """Of the whole project, whatever is selected."""
        tables = (key for key in self._resources if key.startswith(("model.", "seed.", "snapshot.", "source.")))
        return ((key, mark) for key in tables for mark in marks_of(self._resources[key]))

    def within_reach(self) -> set[str]:
        """The selected nodes, all below them, and all above those."""
        children: dict[str, list[str]] = {}
        for key, above in self._parents.items():
            for parent in above:
                children.setdefault(parent, []).append(key)
        return _closure(_closure(self._dbt.selected, children), self._parents)

    def _selected_and_inputs(self) -> set[str]:
        ephemeral = (key for key, node in self._dbt.manifest.nodes.items() if node.is_ephemeral_model)
        passing = self._parents.keys() & {*self._dbt.selected, *ephemeral}
        return _closure(self._dbt.selected, {key: self._parents[key] for key in passing})

    @cached_property
    def _parents(self) -> dict[str, list[str]]:
        undeclared = undeclared_parents(self._resources)
        return {
            key: [*getattr(resource, "depends_on_nodes", ()), *undeclared.get(key, ())]
            for key, resource in self._resources.items()
        }

    def run(self, node_ids: Collection[str]) -> Run:
        dbt = self._dbt
        manifest = self._manifest(node_ids)
        self._unrun = UnrunBranches(manifest, self.root, dbt.config.cli_vars)
        nodes = dbt_nodes(manifest, self.root, cli_vars=dbt.config.cli_vars)
        estate = Estate(map(self._with_deferred_name, nodes), str(self.root))
        selected = frozenset(dbt.selected & estate.nodes.keys())
        tables = {key: dbt.manifest.nodes[key].config for key in estate.nodes if key.startswith(("model.", "seed."))}
        asked = bool(dbt.flag("FULL_REFRESH"))
        fresh = (
            key
            for key, config in tables.items()
            if (asked and key in selected if config.full_refresh is None else config.full_refresh)
        )
        unbound = (key for key in tables if dbt.adapter.type() == "redshift" and tables[key].get("bind") is False)
        deferrable = (key for key in tables if dbt.flag("defer") and dbt.manifest.nodes[key].defer_relation)
        return Run(estate, selected, self, frozenset(fresh), frozenset(unbound), frozenset(deferrable))

    def _manifest(self, node_ids: Collection[str]) -> Manifest:
        whole = self._dbt.manifest
        groups = {
            name: {key: each for key, each in getattr(whole, name, {}).items() if key in node_ids} for name in _GROUPS
        }
        shared = {"macros": whole.macros, "groups": whole.groups} if node_ids else {}
        manifest = Manifest.from_dbt(SimpleNamespace(metadata=whole.metadata, **groups, **shared))
        # A manifest that is handed from one command to the next keeps the last one's SQL, time and id.
        manifest.metadata.generated_at, manifest.metadata.invocation_id = None, self._dbt.run_id
        for resource in manifest.nodes.values():
            resource.compiled_code = None
        return manifest

    def _with_deferred_name(self, node: Node) -> Node:
        other = getattr(self._resources[node.id], "defer_relation", None)
        if not other:
            return node
        name = table_name(other.database, other.schema, other.alias)
        return replace(node, other_relations=(*node.other_relations, name))


def _closure(starts: Iterable[str], neighbours: Mapping[str, Iterable[str]]) -> set[str]:
    found = set(starts)
    pending = list(found)
    while pending:
        new = set(neighbours.get(pending.pop(), ())) - found
        found |= new
        pending += new
    return found
