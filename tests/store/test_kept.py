"""What earlier versions wrote, and users have kept, still reads whole."""

import json
import re
from datetime import datetime, timezone

import msgspec
import pytest
import yaml
from click.testing import CliRunner
from sqlalchemy import select

from foreshock._alerts.ledger import Notice
from foreshock._cli import main
from foreshock._estate import Column, Node
from foreshock._policy.accepted_file import append_accepted, read_accepted
from foreshock._readers.openlineage.history import Job, Table
from foreshock._store import schema, tables
from foreshock._store.breaks import Edit
from foreshock._store.merging import Runs
from foreshock._store.records import REVISIONS
from foreshock._store.sql_store import SqlStore
from foreshock.models import AffectedNode
from readers.handmade import model, put, write
from store.keep import DEV, KEPT, MODEL, PROD, TASK, answers, stored_fields
from store.test_migrations import connected, layout
from support.stores import model as built

ENCODED = {
    "node": Node,
    "finding": AffectedNode,
    "edit": Edit,
    "runs": Runs,
    "column_list": tuple[Column, ...],
    "notice": Notice,
}


def restore(revision, url):
    dump = (KEPT / f"{revision}.sql").read_text("utf-8")
    with connected(url) as connection:
        for statement in dump.splitlines():
            connection.exec_driver_sql(statement if "sqlite" in url else statement.replace(" DATETIME", " TIMESTAMP"))
    return dump


def lost(old, new, path=""):
    """The paths at which `new` lacks what `old` holds. It may hold more fields."""
    if isinstance(old, dict) and isinstance(new, dict):
        return [at for key in old for at in lost(old[key], new.get(key, ...), f"{path}.{key}")]
    if isinstance(old, list) and isinstance(new, list):
        return lost(dict(enumerate(old)), dict(enumerate(new)), path)
    return [] if old == new else [path]


def encoded_cells(rows):
    for row in rows:
        for name, text in row._mapping.items():
            if name == "history":
                yield text, Job if row.producer.startswith("openlineage.job.") else Table
            elif name in ENCODED and text:
                yield text, ENCODED[name]
            else:
                assert not str(text).startswith(("{", "[")), f"Name the type of `{name}` in ENCODED."


def test_every_revision_has_a_kept_store():
    assert tuple(sorted(each.stem for each in KEPT.glob("*.sql"))) == REVISIONS, "Run `python tests/store/keep.py`."


def test_the_newest_kept_store_fills_every_column_of_todays_tables(tmp_path):
    kept, new = (f"sqlite:///{tmp_path}/{name}.db" for name in ("kept", "new"))
    restore(schema.NEWEST, kept), SqlStore(new).database.upgrade()
    assert layout(kept) == layout(new)
    with connected(kept) as connection:
        columns = [column for table in tables.metadata.sorted_tables for column in table.c]
        assert [each for each in columns if not connection.execute(select(each).where(each.isnot(None))).all()] == []


def test_a_stored_type_changes_only_with_a_new_revision():
    kept = json.loads((KEPT / f"{schema.NEWEST}.json").read_text())["fields"]
    assert set(kept) ^ set(stored_fields()) == set(), (
        "A released version would drop or refuse these. Add a revision, with an empty migration if old values still "
        "read whole, and run `python tests/store/keep.py`."
    )


@pytest.mark.parametrize("revision", REVISIONS)
def test_a_kept_store_reads_whole_after_its_upgrade(revision, empty_url, monkeypatch):
    dump = restore(revision, empty_url)
    written = datetime.fromisoformat(max(re.findall(r"'(\d{4}-\S+ [\d:.]+)'", dump))).replace(tzinfo=timezone.utc)
    monkeypatch.setattr("foreshock._store.rows.now", lambda: written)  # Facts age.
    store = SqlStore(empty_url)
    if "sqlite" not in empty_url:
        store.database.upgrade()
    then = json.loads((KEPT / f"{revision}.json").read_text())
    then.pop("fields", None)
    assert all(then.values()) and lost(then, answers(store)) == []
    with connected(empty_url) as connection:
        assert schema.revision(connection) == schema.NEWEST
        for table in tables.metadata.sorted_tables:
            rows = connection.execute(select(table)).all()
            assert len(rows) >= dump.count(f"INSERT INTO {table.name} ")
            for text, kind in encoded_cells(rows):
                again = msgspec.json.encode(msgspec.json.decode(text, type=kind))
                assert lost(json.loads(text), json.loads(again), table.name) == []
    store.record(PROD, [built("new")], "after")
    assert set(store.baseline(PROD)) == {MODEL, "new"} and store.forget(TASK) == [TASK] and not store.open_breaks(DEV)


def test_a_kept_file_of_accepted_breaks_reads_whole_and_takes_more(tmp_path):
    text = put(tmp_path / "foreshock-accepted.yml", (KEPT / "accepted.yml").read_bytes()).read_text()
    accepted = read_accepted(tmp_path)
    assert lost(msgspec.to_builtins(yaml.safe_load(text)), json.loads(msgspec.json.encode(accepted))) == []
    append_accepted(tmp_path, accepted)
    assert read_accepted(tmp_path) == accepted * 2


def test_an_export_names_things_as_the_kept_one_does(tmp_path):
    """A catalog that holds earlier exports would otherwise show each job and table twice."""
    paid = model("paid", "select id from {{ ref('orders') }} where status = 'paid'")
    write(tmp_path, model("orders", "select 1 as id, 'paid' as status, 'x' as note"), paid)
    today = CliRunner().invoke(main, ["export", f"--project-dir={tmp_path}", f"--out={tmp_path}/export.jsonl"])
    assert today.exit_code == 0, today.output
    kept, new = ([*map(json.loads, (at / "export.jsonl").read_text().splitlines())] for at in (KEPT, tmp_path))
    assert {path.rpartition(".")[2] for path in lost(kept, new)} <= {"eventTime", "runId"}
