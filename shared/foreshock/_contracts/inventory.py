"""What a contract says, in the same terms for every format.

Shapes form a graph, not a tree: a definition that is used twice is one object, and a recursive one leads to itself.
So they compare by identity, and nothing is expanded until it is listed.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from foreshock._estate.facts import Deprecation
from foreshock.errors import ForeshockError

Kind = Literal[
    "string", "bytes", "boolean", "integer", "decimal", "float", "date", "time", "timestamp", "duration",
    "object", "array", "map", "union", "null", "any",
]  # fmt: skip
Stability = Literal["stable", "experimental", "deprecated"]


class ContractError(ForeshockError):
    """A contract that cannot be read. It is never taken for an empty one."""

    def __init__(self, file: str, line: int | None, cause: str) -> None:
        super().__init__(f"{file}:{line or 1}: {cause}")


@dataclass(slots=True, eq=False, repr=False)
class Shape:
    """The values that a field may hold."""

    kind: Kind
    spelled: str = ""
    """As its format writes it, such as `int32` or `varchar(20)`. Only for people: it is never compared."""
    name: str = ""
    """Of the definition, if it has one. Renaming that changes no data."""
    nullable: bool = False
    minimum: float | None = None
    maximum: float | None = None
    """Both inclusive. An integer type states its width this way, as Python integers. None is no bound."""
    precision: int | None = None
    """The digits of a decimal, or the bits of a float."""
    scale: int | None = None
    length: int | None = None
    """The most characters, bytes or items."""
    meaning: dict[str, str] = field(default_factory=dict)
    """Under `format`, `encoding`, `unit`, `time zone` and `logical type`. Any difference changes what a value means."""
    limits: dict[str, str] = field(default_factory=dict)
    """Other constraints, such as `pattern`. A new or another one narrows the type, and one fewer widens it."""
    values: dict[str, int | None] | None = None
    """Of an enum, as text, each with its number where the format has them."""
    fields: dict[str, Field] = field(default_factory=dict)
    """Of an object."""
    item: Shape | None = None
    """Of an array, or the values of a map, or of an object's further properties."""
    key: Shape | None = None
    options: list[Shape] = field(default_factory=list)
    """Of a union: two or more, none of them null."""
    is_unstated: bool = False
    """Its file does not say what type it has, so stating one later changes no data. Its kind is `any`."""
    remote: str = ""
    """The address of a definition that is not fetched. Its kind is `any`."""


@dataclass(slots=True, eq=False, repr=False)
class Field:
    name: str
    shape: Shape
    required: bool = False
    """It is always there. Whether it may be null is the shape's to say."""
    description: str = ""
    stability: Stability = "stable"
    number: int | None = None
    """Its identity in Protobuf."""
    aliases: tuple[str, ...] = ()
    """Former names by which a reader still finds it, as in Avro."""
    former_names: tuple[str, ...] = ()
    """Names that it is known to have had and that no longer work, as after `RENAME COLUMN`."""
    stored_names: tuple[str, ...] = ()
    """What else it is called in the data: Protobuf's `json_name`, or a `physicalName`."""
    default: str | None = None
    deprecation: Deprecation | None = None
    file: str = ""
    line: int | None = None


@dataclass(slots=True, eq=False, repr=False)
class Record:
    """A message, table, schema or payload that a contract lists."""

    name: str
    """Starts the path of each of its fields. Empty in a format whose file is one record."""
    shape: Shape
    places: tuple[str, ...] = ()
    """Where it is sent, such as `GET /orders 200`. Two versions pair up by these first, and then by name."""
    bodies: dict[str, Shape] = field(default_factory=dict)
    """For each place, all that is sent there: this record's shape, or an array of it."""
    aliases: tuple[str, ...] = ()
    former_names: tuple[str, ...] = ()
    """Names that it is known to have had and that no longer work, as after `RENAME TO`."""
    is_table: bool = False
    """Readers find it by its name, so another name is a change."""
    is_part: bool = False
    """An operation uses it, so the bodies that hold it tell of its coming and going."""
    is_input: bool = False
    """It is only ever sent to the service."""
    as_sent: Shape | None = None
    """Its shape in a request, write-only fields included, if any request holds it."""
    description: str = ""
    stability: Stability = "stable"
    file: str = ""
    line: int | None = None


@dataclass(slots=True, eq=False, repr=False)
class Inventory:
    file: str
    """As the user named it."""
    format: str
    """For people: "OpenAPI 3.1"."""
    records: list[Record]
    version: str = ""
    owner: str | None = None
    notes: list[str] = field(default_factory=list)
    """What was not read, such as each remote reference."""
    files: list[str] = field(default_factory=list)
    """The absolute path of every file that it was read from."""
    removed: list[Deprecation] = field(default_factory=list)
    """The fields that it still lists, but whose `removed_in` has come. They are in no record."""
    notice_days: int | None = None
    """The least notice that it promises before a removal."""
