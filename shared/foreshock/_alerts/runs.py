"""What the hook and the sensor see, in production."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

from foreshock._alerts.breaks import Break, breaks_of
from foreshock._alerts.sightings import PRODUCTION, Sighting
from foreshock._estate import Node
from foreshock._store import Environment, Store, dbt_environments
from foreshock.models import AffectedNode, Change, ChangeKind


def broken_in_production(store: Store, *more: Environment) -> dict[str, AffectedNode]:
    places = dict.fromkeys((Environment.named(), *dbt_environments(store, Environment.named()), *more))
    return {key: each.node for place in places for key, each in store.open_breaks(place).items()}


def as_it_stands(
    broken: Mapping[str, AffectedNode],
    where: str,
    told_of: Collection[str],
    changes: Sequence[Change] = (),
    accepted: Mapping[str, str] | None = None,
    is_survived: Callable[[Break], bool] = lambda found: False,
) -> Sighting:
    """The store's open breaks decide what is broken, and what no longer is. `told_of` are this host's consumers."""
    found = all_breaks((node for key, node in broken.items() if key in told_of), changes, accepted)
    return Sighting(
        PRODUCTION,
        where,
        found,
        is_gone=lambda each: each.consumer_id not in broken,
        is_survived=lambda each: each.consumer_id not in broken and is_survived(each),
    )


def all_breaks(
    nodes: Iterable[AffectedNode], changes: Sequence[Change], accepted: Mapping[str, str] | None = None
) -> list[Break]:
    return [each for node in nodes for each in breaks_of(node, changes, (accepted or {}).get(node.id, ""))]


def has_landed(change: Change | None, built: Mapping[str, Node]) -> bool:
    """Whether a table that was just built is without the column that the change takes away."""
    if not (change and change.column and change.kind in (ChangeKind.DROP, ChangeKind.RENAME) and change.id in built):
        return False
    columns = built[change.id].columns
    return bool(columns) and all(column.name.lower() != change.column.lower() for column in columns or ())
