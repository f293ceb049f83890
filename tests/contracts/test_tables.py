"""SQL DDL, dbt's schema.yml, ODCS and data_contract.yml."""

import shutil
import subprocess
from datetime import date
from pathlib import Path

import pytest
import yaml

from foreshock._contracts.diff import compare
from foreshock._contracts.formats import read_contract
from foreshock._contracts.formats.source import Source
from foreshock._contracts.formats.sql_shapes import shape_of_type
from foreshock._contracts.inventory import ContractError
from foreshock._contracts.shapes import facets
from stack.postgres import install_folders

CASES = yaml.safe_load(Path(__file__).with_name("table_cases.yml").read_text())
MIGRATIONS = yaml.safe_load(Path(__file__).with_name("migration_cases.yml").read_text())
COLUMNS = """
select relname, attname, attnotnull, coalesce(col_description(c.oid, attnum), ''),
  case typtype when 'e' then 'text' when 'd' then format_type(typbasetype, typtypmod)
    else format_type(atttypid, atttypmod) end,
  array(select enumlabel::text from pg_enum where enumtypid = atttypid)
from pg_class c join pg_attribute on attrelid = c.oid join pg_type t on t.oid = atttypid
where relnamespace = 'public'::regnamespace and relkind in ('r', 'p') and not relispartition and attnum > 0
"""


def read(folder, files):
    """The one file, or else the folder."""
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    path = folder / name if len(files) == 1 else folder
    return read_contract(Source(path, path.name))


def cases(key):
    return pytest.mark.parametrize("case", [each for each in CASES if key in each], ids=lambda case: case["name"])


@cases("changes")
def test_changes(case, tmp_path):
    old, new = (read(tmp_path / side, {case["file"]: case[side]}) for side in ("old", "new"))
    assert sorted(f"{change.field} {change.kind}" for change in compare(old, new)) == case["changes"]


@cases("error")
def test_a_damaged_file_gets_its_line_and_cause(case, tmp_path):
    with pytest.raises(ContractError) as raised:
        read(tmp_path, {case["file"]: case["old"]})
    line, cause = case["error"]
    assert str(raised.value).startswith(f"{case['file']}:{line}: ")
    assert cause in str(raised.value)


@pytest.fixture(scope="module")
def database(postgres):
    return postgres.database()


@pytest.mark.parametrize("name", MIGRATIONS)
def test_postgres_and_its_dump_agree(name, database, tmp_path):
    database.sql(None, "drop schema public cascade; create schema public")
    database.sql(None, MIGRATIONS[name])
    ours = read(tmp_path, {"migration.sql": MIGRATIONS[name]})
    fields = {(record.name, field.name): field for record in ours.records for field in record.shape.fields.values()}
    rows = database.sql(None, COLUMNS)
    assert set(fields) == {row[:2] for row in rows}
    for table, column, required, description, type_name, labels in rows:
        field = fields[table, column]
        assert (field.required, field.description) == (required, description), column
        assert facets(field.shape) == facets(shape_of_type(type_name)), column
        assert not labels or set(field.shape.values) == set(labels)

    program = shutil.which("pg_dump", path=":".join(map(str, install_folders()))) or "pg_dump"
    dump = subprocess.run([program, "--clean", database.url], capture_output=True, text=True, check=True).stdout
    assert compare(ours, read(tmp_path, {"dump.sql": dump})) == []


CREATE, RENAME, AGAIN = "create table t (a int);", "alter table t rename a to b;", "alter table t rename b to c;"
DROP = "drop table t;"
FOLDERS = {
    "flyway": {"V1__a.sql": CREATE, "x/V1_2__b.sql": RENAME, "V1.10__c.SQL": AGAIN, "U1_2__b.sql": DROP},
    "baseline": {"V1__a.sql": CREATE, "B1__all.sql": CREATE, "V2__b.sql": RENAME, "R__c.sql": AGAIN},
    "numbers": {"1_a.up.sql": CREATE, "1_a.down.sql": DROP, "2_scale_down.sql": RENAME, "10_c.sql": AGAIN},
    "twins": {"1_up.sql": CREATE + RENAME + AGAIN, "1_down.sql": DROP, "schema.sql": CREATE},
    "prisma": {"20300101_z/migration.sql": CREATE, "20300102_a/migration.sql": RENAME + AGAIN},
    "diesel": {
        "2030-01-02-1_a/up.sql": RENAME + AGAIN,
        "2030-01-01-9_b/up.sql": CREATE,
        "2030-01-01-9_b/down.sql": DROP,
    },
    "sections": {
        "1.sql": f"-- +goose Up\n{CREATE}\n-- +goose Down\n{DROP}",
        "2.sql": f"-- migrate:up\n{RENAME}\n-- migrate:down\n{DROP}",
        "3.sql": f"-- +migrate Down\n{DROP}\n-- +migrate Up\n{AGAIN}",
    },
}


@pytest.mark.parametrize("tool", FOLDERS)
def test_migrations_run_forward_in_their_order(tool, tmp_path):
    [table] = read(tmp_path, FOLDERS[tool]).records
    assert [(field.name, field.former_names) for field in table.shape.fields.values()] == [("c", ("a", "b"))]


def test_a_simple_contract_keeps_each_window(tmp_path):
    text = """
    version: 1.10
    fields:
      - {name: total, type: int, deprecated_in: 1.9, deprecated_on: 2030-01-31, replaced_by: cents, removed_in: 1.11}
      - {name: fax, type: text, removed_in: v1.10.0}
    """
    contract = read(tmp_path, {"data_contract.yml": text})
    [total] = contract.records[0].shape.fields.values()
    mark = total.deprecation
    assert (mark.replacement, mark.deprecated_on, mark.notice_days) == ("cents", date(2030, 1, 31), 30)
    assert (contract.version, [each.column for each in contract.removed]) == ("1.10", ["fax"])


@pytest.mark.parametrize("team", ["{name: sales}", "[{username: bi}, {username: sales, role: Owner}]"])
def test_an_odcs_team_is_the_owner(team, tmp_path):
    text = f"apiVersion: v3.1.0\nkind: DataContract\nstatus: draft\nteam: {team}\nschema: [{{name: t}}]"
    contract = read(tmp_path, {"c.yml": text})
    assert (contract.owner, contract.records[0].stability) == ("sales", "experimental")


def test_redshift_escapes_a_quote_with_a_backslash(tmp_path):
    (path := tmp_path / "orders.sql").write_text(r"create table orders (note text default 'it\'s', total int);")
    [record] = read_contract(Source(path, path.name, "redshift")).records
    assert list(record.shape.fields) == ["note", "total"]
