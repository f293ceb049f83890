"""What the store knows that bears on a run."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field

from foreshock.config import Production
from foreshock.estate import Node
from foreshock.store import Build, Environment, OpenBreak, Store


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

    @classmethod
    def recall(cls, store: Store, here: Environment, production: Production, node_ids: Collection[str]) -> Memory:
        memory = cls(here, production.includes(here.target, here.schema))
        known = [each for each in store.environments() if each.project == here.project or each.is_named]
        live = [each for each in known if not each.is_named and production.includes(each.target, each.schema)]
        memory._recall_consumers(store, known, live, production)
        # Outside consumers may read any table, even one whose model is gone.
        wanted = None if memory.has_consumers else node_ids
        if any(each.key == here.key for each in known):
            memory.builds = store.baseline(here, wanted)
            memory.open_breaks = store.open_breaks(here)
        if memory.is_production:
            memory.production, memory.production_builds = here, memory.builds
        elif live:
            memory.production = next((each for each in live if each.database), live[0])
            memory.production_builds = store.baseline(memory.production, wanted)
        elif production.schema:
            memory.production = Environment(here.project, "", production.schema, production.target)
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

    @property
    def has_consumers(self) -> bool:
        return bool(self.consumers or self.production_consumers)
