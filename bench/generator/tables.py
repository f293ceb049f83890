"""Tables, their columns, and believable names for both."""

from __future__ import annotations

from dataclasses import dataclass, field
from random import Random

ROWS = 20
FEWEST_COLUMNS, MOST_COLUMNS = 10, 60

# fmt: off
NOUNS = [
    "account", "address", "agent", "campaign", "carrier", "claim", "contract", "coupon", "customer", "device",
    "employee", "invoice", "lead", "ledger", "order", "parcel", "partner", "payment", "plan", "product", "refund",
    "region", "session", "shipment", "store", "subscription", "supplier", "ticket", "visit", "warehouse",
]
_ENDINGS = {
    "integer": ["id", "id", "count", "rank", "quantity"],
    "double": ["amount", "cost", "rate", "balance", "score"],
    "varchar": ["name", "status", "type", "code", "category", "source", "country", "description"],
    "timestamp": ["created_at", "updated_at", "closed_at"],
    "boolean": ["is_active", "is_deleted"],
}
# fmt: on
TYPES = tuple(_ENDINGS)
_NAMES = [(f"{noun}_{ending}", kind) for noun in NOUNS for kind in TYPES for ending in dict.fromkeys(_ENDINGS[kind])]
_SAMPLES = {
    "integer": "range + 1",
    "double": "range * 2.5",
    "varchar": "'value ' || range % 4",
    "timestamp": "timestamp '2024-01-01' + to_days(range::integer)",
    "boolean": "range % 3 = 0",
}


@dataclass(frozen=True)
class Column:
    name: str
    type: str


@dataclass
class Table:
    """Its first column is a unique integer key, and it has a column of every type."""

    name: str
    columns: list[Column]
    layer: str = "raw"
    materialization: str = "table"
    parents: list[Table] = field(default_factory=list)
    sql: str = ""

    @property
    def key(self) -> Column:
        return self.columns[0]

    @property
    def reference(self) -> str:
        call = f"source('raw', '{self.name}')" if self.layer == "raw" else f"ref('{self.name}')"
        return "{{ " + call + " }}"

    def any(self, random: Random, kind: str) -> str:
        return random.choice([column.name for column in self.columns if column.type == kind])

    def some(self, random: Random, count: int) -> list[Column]:
        """The key, a column of every other type, and more at random, in the table's order."""
        chosen = {self.key.name, *(self.any(random, kind) for kind in TYPES[1:])}
        others = [column.name for column in self.columns if column.name not in chosen]
        chosen.update(random.sample(others, max(0, min(len(others), count - len(chosen)))))
        return [column for column in self.columns if column.name in chosen]


def raw_table(random: Random, name: str) -> Table:
    required = [random.choice([pair for pair in _NAMES if pair[1] == kind]) for kind in TYPES]
    pairs = dict.fromkeys(required + random.sample(_NAMES, random.randint(FEWEST_COLUMNS, MOST_COLUMNS - 12)))
    return Table(name, [Column("id", "integer"), *(Column(*pair) for pair in pairs)])


def create_statement(table: Table) -> str:
    values = ", ".join(f"cast({_SAMPLES[column.type]} as {column.type}) as {column.name}" for column in table.columns)
    return f"create table raw.{table.name} as select {values} from range({ROWS})"
