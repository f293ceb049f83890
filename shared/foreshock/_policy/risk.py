"""How risky each sort of change is, and what softens it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, NamedTuple

from foreshock.models import Change, ChangeKind, Risk

if TYPE_CHECKING:
    from foreshock._contracts.links import TiedChange

Nature = Literal["removal", "rename", "narrowing", "meaning", "widening", "addition", "description"]


class Rule(NamedTuple):
    """The mitigations are templates, in which `{name}` is what changes and `{to}` its new name or type."""

    risk: Risk
    for_column: str
    for_table: str = ""
    """Where that is another."""


RULES: dict[Nature, Rule] = {
    "removal": Rule(
        Risk.HIGH,
        "Keep `{name}` for a deprecation period, and drop it once its readers have moved.",
        "Keep `{name}` for a deprecation period (`deprecation_date`), and remove it once its readers have moved.",
    ),
    "rename": Rule(
        Risk.HIGH,
        "Dual write: keep `{name}` as an alias of `{to}` until its readers have moved.",
        "Keep `{name}` as an alias, a view over `{to}`, until its readers have moved.",
    ),
    "narrowing": Rule(Risk.HIGH, "Dual write: add the new type as a new column, backfill it, then deprecate `{name}`."),
    "meaning": Rule(
        Risk.HIGH,
        "Backfill, so that old and new rows agree. If the meaning changes, use a new column or a new version.",
        "Backfill, so that old and new rows agree. If the meaning changes, publish a new version.",
    ),
    "widening": Rule(Risk.MEDIUM, "Widen the stored copies of `{name}` first, or backfill them."),
    "addition": Rule(Risk.LOW, "Give `{name}` a default, or backfill it, where old rows are kept.", "None needed."),
    "description": Rule(Risk.LOW, "None needed."),
}
_UNDER_CONTRACT = "Its contract is enforced: publish this as a new version, with a `deprecation_date` on the old one."
_NATURES: dict[ChangeKind | None, Nature] = {
    ChangeKind.DROP: "removal",
    ChangeKind.RENAME: "rename",
    ChangeKind.RETYPE: "narrowing",
    ChangeKind.ADD: "addition",
    ChangeKind.LOGIC: "meaning",
    None: "description",
}
_FOR_FIELDS = {
    "removed": "Mark `{name}` as deprecated, and keep sending it until its readers have moved.",
    "renamed": "Dual write: send `{name}` beside `{to}` until its readers have moved.",
    "enum_value_added": "Let the readers learn the new value before it is first sent.",
    "enum_value_removed": "Tell the readers that name the value. Old rows still hold it.",
    "nullable_changed": "Let the readers handle nulls before the first is sent.",
    "required_changed": "Let the readers handle nulls before the first is sent.",
    "type_widened": RULES["widening"].for_column,
    "added": RULES["addition"].for_column,
}
_FOR_OTHER_FIELDS = "Dual write: send the new form as a new field, then deprecate `{name}`."


def field_mitigation(tied: TiedChange) -> str:
    """For the service that sends the field."""
    field = tied.field
    if tied.is_doubtful:
        return f"Say which field `{tied.column}` holds, under `columns` in foreshock.yml."
    if tied.change is None:
        return "None needed here: it changes no column."
    name, to = ".".join(field.path) or field.field, ".".join(field.to)
    return _FOR_FIELDS.get(field.kind, _FOR_OTHER_FIELDS).format(name=name, to=to)


def nature_of(change: Change, widens: bool = False) -> Nature:
    """A retype narrows unless it is known to widen."""
    return "widening" if widens and change.kind is ChangeKind.RETYPE else _NATURES[change.kind]


def mitigation(change: Change, nature: Nature, contract: bool = False) -> str:
    """A sentence or two, with names in backticks. `contract`: the table promises its columns and their types."""
    if contract and change.column and nature in ("removal", "rename", "narrowing"):
        return _UNDER_CONTRACT
    rule = RULES[nature]
    template = rule.for_column if change.column else rule.for_table or rule.for_column
    return template.format(name=change.column or change.table, to=change.to)
