"""Questions about shapes that listing and comparing share."""

from __future__ import annotations

from collections.abc import Container, Hashable, Iterable, Iterator

from foreshock._contracts.inventory import ContractError, Field, Inventory, Record, Shape
from foreshock.errors import UnknownNameError

MOST_PATHS = 500_000
"""To which one contract may expand."""
CONTAINERS = frozenset({"object", "array", "map", "union"})


def definition(shape: Shape) -> Hashable:
    """Equal for a shape and for a copy that only differs in whether it may be null, as one use of a definition can."""
    members = id(shape.fields), id(shape.item), id(shape.key), id(shape.options), id(shape.values)
    return members, facets(shape)


def facets(shape: Shape) -> Hashable:
    """What it says of its values, without its members and its nullability."""
    rules = frozenset(shape.meaning.items()) if shape.meaning else None
    limits = frozenset(shape.limits.items()) if shape.limits else None
    sizes = shape.minimum, shape.maximum, shape.precision, shape.scale, shape.length
    return shape.kind, sizes, rules, limits, shape.remote


def members(shape: Shape) -> Iterator[Shape]:
    yield from (field.shape for field in shape.fields.values())
    yield from shape.options
    if shape.item:
        yield shape.item


def reachable(starts: Iterable[Shape]) -> set[Hashable]:
    """The definitions of everything below these shapes."""
    seen: set[Hashable] = set()
    waiting = list(starts)
    while waiting:
        for member in members(waiting.pop()):
            if (key := definition(member)) not in seen:
                seen.add(key)
                waiting.append(member)
    return seen


def holders(shape: Shape, stop: Container[Hashable] = ()) -> list[Shape]:
    """The shape and what it holds without a step of a path: items, values and options."""
    found, seen = [shape], {id(shape)}
    for each in found:
        for inner in (*each.options, each.item):
            if inner and id(inner) not in seen and not (stop and definition(inner) in stop):
                seen.add(id(inner))
                found.append(inner)
    return found


def fields_in(shape: Shape) -> list[Field]:
    """Those one step below it, through arrays, maps and unions."""
    if shape.kind not in CONTAINERS:
        return []
    return [field for holder in holders(shape) for field in holder.fields.values()]


def listed_definitions(inventory: Inventory) -> dict[Hashable, Record]:
    """The records with fields, at which a path from another record ends."""
    by_name_last = sorted(inventory.records, key=lambda record: record.name == record.shape.name)
    return {definition(record.shape): record for record in by_name_last if fields_in(record.shape)}


def refuse_if_vast(inventory: Inventory) -> None:
    """Counts paths on the graph, so a definition that doubles thirty times costs thirty steps."""
    sizes: dict[Hashable, int] = {}
    listed = listed_definitions(inventory)
    total = 0
    for record in inventory.records:
        total += _size(record.shape, sizes, listed)
        if total > MOST_PATHS:
            raise too_vast(inventory, record)


def too_vast(inventory: Inventory, record: Record) -> ContractError:
    cause = f"its references expand to more than {MOST_PATHS:,} fields, which is the limit. Split the contract."
    return ContractError(record.file or inventory.file, record.line, cause)


def _size(root: Shape, sizes: dict[Hashable, int], listed: Container[Hashable]) -> int:
    """A way back into a definition that is still being counted adds nothing."""
    stack = [(definition(root), members(root))]
    sizes[stack[0][0]] = 0
    counts = [len(root.fields)]
    while True:
        key, rest = stack[-1]
        for member in rest:
            if member.kind not in CONTAINERS or (inner := definition(member)) in listed:
                continue
            if inner not in sizes:
                sizes[inner] = 0
                stack.append((inner, members(member)))
                counts.append(len(member.fields))
                break
            counts[-1] += sizes[inner]
        else:
            stack.pop()
            sizes[key] = size = min(counts.pop(), MOST_PATHS + 1)
            if not stack:
                return size
            counts[-1] += size


def type_name(shape: Shape, depth: int = 3) -> str:
    """For people: `array<Address>`, `int32 | string`."""
    if shape.remote:
        return shape.remote
    if shape.kind == "object":
        return shape.name or "object"
    if shape.kind not in CONTAINERS:
        return shape.spelled or shape.name or shape.kind
    if not depth:
        return shape.name or shape.kind
    if shape.kind == "union":
        names = list(dict.fromkeys(type_name(option, depth - 1) for option in shape.options[:9]))
        return " | ".join(names[:8] + ["..."] * (len(shape.options) > 8))
    inner = [type_name(each, depth - 1) for each in (shape.key, shape.item) if each]
    return f"{shape.kind}<{', '.join(inner)}>" if inner else shape.kind


def records_named(inventory: Inventory, name: str) -> list[Record]:
    """By name, else by a place or an alias, else in any letter case or without its namespace."""
    records, folded = inventory.records, name.casefold()
    return (
        [each for each in records if each.name == name]
        or [each for each in records if name in each.places or name in each.aliases]
        or [each for each in records if f".{each.name.casefold()}".endswith(f".{folded}")]
        or [each for each in records if not each.name and each.shape.name.casefold() in ("", folded)]
    )


def record_named(name: str, *inventories: Inventory) -> Record:
    """From the first inventory that has it."""
    for inventory in inventories:
        if len(found := records_named(inventory, name)) > 1:
            names = ", ".join(f"`{each.name}`" for each in found)
            raise UnknownNameError(f"`{name}` fits several records of {inventory.file}: {names}.")
        if found:
            return found[0]
    from foreshock._estate.graph import nearest_matches

    known = sorted({each.name for inventory in inventories for each in inventory.records})
    raise UnknownNameError(f"{inventories[-1].file} has no record `{name}`.{nearest_matches(name, known)}")
