"""Writes the kept store of a new revision: `python tests/store/keep.py`. Those of released versions never change.

NNNN.sql is a store with every table and every field filled. NNNN.json is what that version read back from it.
"""

import json
import sqlite3
import sys
import tempfile
from contextlib import closing
from datetime import date, datetime, timezone
from pathlib import Path

import msgspec
from msgspec import inspect as types
from msgspec.structs import replace

sys.path.extend(str(Path(__file__).parents[2] / each) for each in ("tests", "examples"))

from foreshock._alerts.ledger import Notice
from foreshock._estate import Column, Node
from foreshock._readers.openlineage.events import decode_event
from foreshock._readers.openlineage.history import History, Job, Table
from foreshock._store import Environment, TaskRun
from foreshock._store.breaks import Edit
from foreshock._store.merging import Runs
from foreshock._store.records import REVISIONS
from foreshock._store.sql_store import SqlStore
from foreshock.models import AffectedNode
from support.events import rollup
from support.shapes import Shapes

KEPT = Path(__file__).with_name("kept")
STORED = (Node, Column, AffectedNode, Edit, Runs, Job, Table, Notice)
PROD, DEV = Environment("shop", "lake", "analytics", "prod"), Environment("shop", "lake", "dev", "dev")
OUTSIDE = Environment("", "", "", "production")
MODEL, TASK = "model.shop.orders", "airflow.finance.export"


def sample(kind, name="it's «text»"):
    """A value with every field set."""
    match kind := kind if isinstance(kind, types.Type) else types.type_info(kind):
        case types.StructType():
            return kind.cls(**{field.name: _unusual(field) for field in kind.fields})
        case types.UnionType():
            return sample(next(each for each in kind.types if not isinstance(each, types.NoneType)), name)
        case types.CollectionType():
            return (list if isinstance(kind, types.ListType) else tuple)([sample(kind.item_type, name)])
        case types.TupleType():
            return tuple(sample(each, name) for each in kind.item_types)
        case types.DictType():
            return {name: sample(kind.value_type, name)}
        case types.LiteralType():
            return kind.values[-1]
        case types.EnumType():
            return list(kind.cls)[-1]
    plain = {"Str": name, "Int": len(name), "Float": 1.5, "Date": date(2030, 1, 31)}
    return plain[type(kind).__name__.removesuffix("Type")]


def _unusual(field):
    if types.BoolType() in getattr(field.type, "types", [field.type]):
        return field.default is not True
    return sample(field.type, f"{field.name} é'")


def fill(store):
    model, task = (replace(sample(Node), id=each) for each in (MODEL, TASK))
    broken = replace(sample(AffectedNode), id=TASK)
    store.record(PROD, [replace(model, columns=(Column("id", "int"),))], "first", is_production=True)
    store.record(PROD, [model], "second", {MODEL: "inputs"})
    store.update_breaks(PROD, [replace(broken, id=MODEL)], [], "second")
    store.publish(OUTSIDE, "airflow.finance", [task], "1")
    at = datetime.now(timezone.utc)
    run = TaskRun(node_id=TASK, run_id="run", state="success", at=at, version="1", attempt=2, node=task, built=(MODEL,))
    store.report_run(OUTSIDE, run)
    store.swap_notices(store.notices().version, {"notice": msgspec.json.encode(sample(Notice)).decode()})
    history = History()
    history.add(decode_event(json.dumps(rollup()).encode()))
    store.report_events(OUTSIDE, history)
    # A consumer that is edited while it is broken.
    store.publish(DEV, "airflow.finance", [Node(id=TASK, name="export", tool="airflow", type="task")])
    store.update_breaks(DEV, [broken], [], "third")
    store.publish(DEV, "airflow.finance", [Node(id=TASK, name="edited", tool="airflow", type="task")])


def answers(store):
    found = {
        "environments": store.environments("shop"),
        "baseline": store.baseline(PROD),
        "open_breaks": store.open_breaks(PROD),
        "consumers": {node.id: node for node in store.consumers(OUTSIDE)},
        "history": store.history(PROD, MODEL),
        "producers": store.producers(OUTSIDE),
        "latest_runs": store.latest_runs(OUTSIDE),
        "notices": store.notices().texts,
        "successful_runs": store.successful_runs(OUTSIDE, [TASK]),
    }
    return json.loads(msgspec.json.encode(found))


def stored_fields():
    shapes = Shapes(is_named=lambda cls: cls in STORED)
    for kind in STORED:
        shapes.of_type(kind, "")
    return sorted(f"{path}: {field}" for path, field in shapes.found)


def dump(path):
    """Every value is quoted, so that PostgreSQL takes it for its column's type too."""
    with closing(sqlite3.connect(path)) as database:
        parts = database.execute("select type, name, sql from sqlite_master where sql is not null").fetchall()
        for kind, name, definition in parts:
            yield " ".join(definition.split()) + ";\n"
            for row in database.execute(f"select * from {name}") if kind == "table" else ():
                values = ("NULL" if each is None else "'" + str(each).replace("'", "''") + "'" for each in row)
                yield f"INSERT INTO {name} VALUES ({', '.join(values)});\n"


def keep(revision):
    if (KEPT / f"{revision}.sql").exists():
        sys.exit(f"{revision} is kept already. A changed format needs a new revision.")
    with tempfile.TemporaryDirectory() as folder:
        store = SqlStore(f"sqlite:///{folder}/store.db")
        fill(store)
        (KEPT / f"{revision}.sql").write_text("".join(dump(f"{folder}/store.db")), "utf-8")
        facts = answers(store) | {"fields": stored_fields()}
    lines = (f'"{name}": {json.dumps(value)}' for name, value in facts.items())
    (KEPT / f"{revision}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    keep(REVISIONS[-1])
