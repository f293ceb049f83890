"""What the store knows that bears on a run."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field

from foreshock._config import Production
from foreshock._config.aliases import Aliases
from foreshock._estate import Node
from foreshock._readers.scanning.scanned import PRODUCER, Scanned, producer_of
from foreshock._store import Build, Environment, OpenBreak, Store


@dataclass
class Memory:
    """Empty on a first run, or when the store cannot be read."""

    environment: Environment
    is_production: bool = False
    production: Environment | None = None
    builds: dict[str, Build] = field(default_factory=dict)
    production_builds: dict[str, Build] = field(default_factory=dict)
    consumers: list[Node] = field(default_factory=list)
    """Outside consumers of this environment."""
    production_consumers: list[Node] = field(default_factory=list)
    """Those of production, when this is another environment."""
    open_breaks: dict[str, OpenBreak] = field(default_factory=dict)
    scanned: Scanned = field(default_factory=Scanned)
    """The consumers in the project's own `scan:`. They stand in for what earlier runs have published of them."""
    aliases: Aliases = field(default_factory=dict)

    @classmethod
    def without_store(cls, here: Environment, production: Production, scanned: Scanned | None = None) -> Memory:
        memory = cls(here, production.includes(here.target, here.schema), scanned=scanned or Scanned())
        if memory.is_production:
            memory.production = here
        elif production.schema:
            memory.production = Environment(here.project, "", production.schema, production.target)
        return memory

    @classmethod
    def recall(
        cls,
        store: Store,
        here: Environment,
        production: Production,
        node_ids: Collection[str],
        scanned: Scanned | None = None,
    ) -> Memory:
        """Without `scanned`, what the project's runs have published of its `scan:` counts."""
        memory = cls.without_store(here, production, scanned)
        known = [each for each in store.environments() if each.project == here.project or each.is_named]
        live = [each for each in known if not each.is_named and production.includes(each.target, each.schema)]
        memory._recall_consumers(store, known, live, production)
        if scanned:
            memory._prefer_scanned()
        # Outside consumers may read any table, even one whose model is gone.
        wanted = None if memory.has_consumers else node_ids
        if any(each.key == here.key for each in known):
            memory.builds = store.baseline(here, wanted)
            memory.open_breaks = store.open_breaks(here)
        if memory.is_production:
            memory.production_builds = memory.builds
        elif live:
            memory.production = next((each for each in live if each.database), live[0])
            memory.production_builds = store.baseline(memory.production, wanted)
        return memory

    def _recall_consumers(
        self, store: Store, known: list[Environment], live: list[Environment], production: Production
    ) -> None:
        here = self.environment
        for other in known:
            if other in (Environment.named(), Environment.named(production.target)):
                is_own = self.is_production
            elif other.key == here.key or other == Environment.named(here.target):
                is_own = True
            elif other in live:
                # A producer may know production's schema and not its database.
                is_own = self.is_production and other.schema.lower() == here.schema.lower() and not other.database
            else:
                continue
            (self.consumers if is_own else self.production_consumers).extend(store.consumers(other))

    def _prefer_scanned(self) -> None:
        """The files are newer than what a run has published of them, or than what their own repository has."""
        producer = producer_of(self.environment.project)
        stored = (*self.production_consumers, *self.consumers)
        self.scanned = self.scanned.with_earlier(node for node in stored if node.attributes.get(PRODUCER) == producer)
        beside = {node.file.lstrip("./") for node in self.scanned.nodes if node.file.startswith("../")}

        def is_other(node: Node) -> bool:
            source = node.attributes.get(PRODUCER)
            return source is None or (source != producer and node.file not in beside)

        self.consumers = list(filter(is_other, self.consumers))
        self.production_consumers = list(filter(is_other, self.production_consumers))

    @property
    def has_consumers(self) -> bool:
        return bool(self.consumers or self.production_consumers or self.scanned.nodes)
