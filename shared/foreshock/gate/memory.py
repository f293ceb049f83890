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
        known = store.environments(here.project)
        if not known:
            return memory
        live = [each for each in known if production.includes(each.target, each.schema)]
        memory.consumers = store.consumers(here)
        for other in live:
            if other.key != here.key:
                # A producer may know production's schema and not its database.
                same = memory.is_production and other.schema.lower() == here.schema.lower() and not other.database
                (memory.consumers if same else memory.production_consumers).extend(store.consumers(other))
        # Outside consumers may read any table, even one whose model is gone.
        wanted = None if memory.has_consumers else node_ids
        memory.builds = store.baseline(here, wanted)
        memory.open_breaks = store.open_breaks(here)
        if memory.is_production:
            memory.production, memory.production_builds = here, memory.builds
        elif live:
            memory.production = next((each for each in live if each.database), live[0])
            memory.production_builds = store.baseline(memory.production, wanted)
        return memory

    @property
    def has_consumers(self) -> bool:
        return bool(self.consumers or self.production_consumers)
