"""Input just past each limit, read by a process whose memory and time are capped, as a guard against runaway."""

import gzip
import io
import json
import os
import subprocess
import sys
import zipfile

import pytest
from sqlglot import Parser

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on address space")

MB = 1 << 20
CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (1536 << 20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
from pathlib import Path
from support.fuzzing import read
for path in sys.argv[1:]:
    print(ascii(read(Path(path)))[-3000:], flush=True)
"""
QUERY = "select amount from analytics.orders"
EVENT = '{"eventTime": "2025-04-01T10:00:00Z", "run": {"runId": "1"}, "job": {"namespace": "a", "name": "b"}, "x": "'
SPARK = '{"Event":"SparkListenerLogStart"}\n'
PANDAS = f"import pandas as pd\nf = pd.read_sql('{QUERY}', c)\n"
ALIASES = "x0: &x0 [1]\n" + "".join(f"x{n + 1}: &x{n + 1} [*x{n}, *x{n}]\n" for n in range(40))
CHART = "slice_name: a\nviz_type: table\ndataset_uuid: b\n"
CONSUMERS = "consumers:\n- {name: a, reads: {t: [a]}}\n"
SCHEMA = {"$schema": "https://json-schema.org/draft/2020-12/schema", "type": "object"}


def packed(start, megabytes, filling=b" "):
    return gzip.compress(start.encode()) + gzip.compress(filling * MB) * megabytes + gzip.compress(filling)


def zipped(members):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, pieces in members.items():
            with archive.open(name, "w") as member:
                member.writelines(pieces)
    return content.getvalue()


def nested(start, middle, end, depth):
    return start * depth + middle + end * depth


def doubling(levels):
    defined = {f"d{n}": {"properties": {key: {"$ref": f"#/$defs/d{n + 1}"} for key in "ab"}} for n in range(levels)}
    return json.dumps(SCHEMA | {"$ref": "#/$defs/d0", "$defs": defined | {f"d{levels}": {"type": "string"}}})


def unions(count):
    choices = [{"oneOf": [{"properties": {f"{name}{n}": {}}} for name in "ab"]} for n in range(count)]
    return json.dumps(SCHEMA | {"allOf": choices})


def liquid(forms):
    branches = "".join(f"{{% elsif b == {n} %}} id + {n}" for n in range(forms - 1))
    field = f"dimension: a {{ sql: {{% if b %}} id {branches} {{% endif %}} ;; }}"
    return f"view: orders {{ sql_table_name: analytics.orders ;; {field} }}"


def cards(depth):
    queries = [{"type": "native", "native": {"query": QUERY}}]
    queries += [{"type": "query", "query": {"source-table": f"card__{n + 1}"}} for n in range(depth)]
    return json.dumps([{"id": n, "name": f"q{n}", "dataset_query": each} for n, each in enumerate(queries, 1)])


def wide(schemas, fields):
    """Each field combines all the schemas."""
    defined = {"all": {"allOf": [{"minLength": n} for n in range(schemas)]}}
    properties = {f"f{n}": {"$ref": "#/$defs/all", "maxLength": 9999} for n in range(fields)}
    return json.dumps(SCHEMA | {"$defs": defined, "properties": properties})


def calls(depth):
    functions = "".join(f"def f{n}(frame): return f{n + 1}(frame)\n" for n in range(depth))
    table = "pd.read_sql_table('orders', c)"
    return f"import pandas as pd\n{functions}def f{depth}(frame): return frame['id']\nf0({table}).to_csv('out')"


def odcs(depth):
    field = nested("{name: a, logicalType: array, items: ", "{logicalType: string}", "}", depth)
    return f"apiVersion: v3.0.2\nkind: DataContract\nschema: [{{name: a, properties: [{field}]}}]"


def python(code):
    return PANDAS + code + "\nf[['amount']].to_csv('out')"


# A file's name, how to make it, and what the answer must say.
QUICK = [
    ("deep.sql", lambda: f"select {nested('(', 'amount', ')', 101)} from orders", "deep.sql': 'unproven"),
    ("large.sql", lambda: QUERY.ljust(5 * MB + 1), "more than 5 MB of SQL"),
    ("large.py", lambda: PANDAS.ljust(2 * MB + 1), "more than 2 MB of code"),
    ("doubling.py", lambda: python("s = 'select '\n" + "s = s + s\n" * 40 + "pd.read_sql(s, c)"), "doubling.py"),
    ("large.lkml", lambda: " " * (8 * MB + 1), "more than 8 MB of LookML"),
    ("deep.lkml", lambda: nested("view: a { ", "", "}", 31), "nested more than 30 deep"),
    ("aliases.lookml", lambda: "- dashboard: a\n" + "".join(f"  {x}" for x in ALIASES.splitlines(True)), "1,000,000"),
    ("forms.lkml", lambda: liquid(25), "orders.a': 'unproven"),
    ("cards.json", lambda: cards(52), "more than 50 cards"),
    ("calls.py", lambda: calls(13), "calls.py': 'unproven"),
    ("deep.twb", lambda: nested("<a>", "", "</a>", 201), "nested more than 200 deep"),
    ("entity.twb", lambda: '<!DOCTYPE a [<!ENTITY b "c">]><workbook>&b;</workbook>', "declares a DTD"),
    ("deep.yaml", lambda: f"{CHART}a: {nested('[', '', ']', 200)}", "more than 200 levels"),
    ("aliases.yaml", lambda: CHART + ALIASES, "more than 1,000,000 values"),
    ("deep.yml", lambda: f"{CONSUMERS}a: {nested('[', '', ']', 51)}", "50 levels"),
    ("aliases.yml", lambda: CONSUMERS + ALIASES, "100,000 repeated values"),
    ("large.yml", lambda: CONSUMERS.ljust(8 * MB + 1), "limit of 8 MB"),
    ("deep.ipynb", lambda: '{"cells": [], "a": ' + nested("[", "", "]", 100_000) + "}", "deep.ipynb cannot be read"),
    ("query.csv", lambda: "query_text\n" + QUERY.ljust(2 * MB + 1), "a query of more than 2 MB"),
    ("local-1.lz4", lambda: b"LZ4Block\x20" + (64 * MB + 1).to_bytes(4, "little") * 3, "more than 64 MB"),
    ("foreshock.yml", lambda: "- " * 100_000, "nested too deeply"),
    ("foreshock-accepted.yml", lambda: ALIASES, "100,000 repeated values"),
    ("dbt_project.yml", lambda: "- " * 100_000, "more than 200 levels"),
    ("contracts/deep.json", lambda: nested('{"items": ', "{}", "}", 200), "more than 200 levels"),
    ("contracts/aliases.yml", lambda: "openapi: 3.1.0\n" + ALIASES, "more than 1,000,000 values"),
    ("contracts/fields.json", lambda: doubling(19), "more than 500,000 fields"),
    ("contracts/odcs.yml", lambda: odcs(64), "nested more than 64 deep"),
    ("contracts/unions.json", lambda: unions(13), "5,000 alternatives"),
]
COSTLY = [
    ("signs.sql", lambda: f"select {'- ' * 50_000}amount from orders", "signs.sql': 'unproven"),
    ("wide.sql", lambda: f"select {'id, ' * 5000}amount from orders", "wide.sql': 'breaks"),
    ("ands.sql", lambda: f"select 1 from orders where {'id > 1 and ' * 2000}amount > 1", "ands.sql': 'breaks"),
    ("whole.sql.gz", lambda: packed(QUERY, 256), "more than 256 MB"),
    ("whole.twbx", lambda: zipped({"a.twb": [b" " * MB] * 256 + [b" "]}), "unpacks to more than 256 MB"),
    ("many.twbx", lambda: zipped(dict.fromkeys(map(str, range(50_001)), ())), "more than 50,000 files"),
    ("many.twb", lambda: f"<workbook>{'<a/>' * 1_000_000}</workbook>", "more than 1,000,000 elements"),
    ("large.yaml.gz", lambda: packed(CHART, 64), "more than 64 MB of YAML"),
    ("line.jsonl.gz", lambda: packed('{"query_text": "a"}\n', 4000), "line 2 is longer than 128 MB"),
    ("line.csv.gz", lambda: packed("query_text\n", 4000), "line 2 is longer than 128 MB"),
    ("field.csv.gz", lambda: packed("query_text\n", 16, b"a"), "line 2 is not CSV: field larger"),
    ("local-1.gz", lambda: packed(SPARK, 4000), "line 2 is longer than 128 MB"),
    ("events.jsonl.gz", lambda: packed(EVENT, 70, b"a"), "larger than 32 MB"),
    ("shapes.csv", lambda: "query_text\n" + "".join(f"select 1 from pg_{n}\n" for n in range(10_001)), "10,000 shapes"),
    ("steps.py", lambda: python("f = f.drop_duplicates()\n" * 5001), "steps.py': '"),
    ("expressions.py", lambda: python(f"x = [{'1, ' * 100_001}]"), "expressions.py': 'breaks"),
    ("contracts/steps.json", lambda: wide(1000, 600), "schemas expand past the limit of 5"),
    ("contracts/large.json", lambda: "{}".ljust(64 * MB + 1), "limit of 64 MB"),
]
if hasattr(Parser(), "max_nodes"):
    COSTLY += [
        ("calls.sql", lambda: f"select {nested('date(', 'amount', ')', 40)} from orders", "calls.sql': 'unproven"),
        ("joins.sql", lambda: f"select amount from orders{' join t' * 40}", "joins.sql': 'unproven"),
    ]


@pytest.mark.parametrize("cases", [QUICK, pytest.param(COSTLY, marks=pytest.mark.slow)], ids=["quick", "costly"])
def test_the_limit_is_named_and_other_files_still_count(tmp_path, cases):
    paths = [tmp_path / str(number) / name for number, (name, _, _) in enumerate(cases)]
    for path, (_, make, _) in zip(paths, cases, strict=True):
        path.parent.mkdir(parents=True)
        path.write_bytes(content if isinstance(content := make(), bytes) else content.encode())
        path.with_name("good.sql").write_text(QUERY)
    done = subprocess.run(
        [sys.executable, "-c", CAPPED, *paths],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        capture_output=True,
        text=True,
        timeout=600,
    )
    answers = done.stdout.splitlines()
    assert done.returncode == 0, f"{paths[len(answers) :][:1]}: {done.stderr}"
    wrong = {
        name: answer
        for (name, _, expected), answer in zip(cases, answers, strict=True)
        if expected not in answer or not (is_refused(name) or "'sql.good.sql': 'breaks'" in answer)
    }
    assert wrong == {}


def is_refused(name):
    """Settings and contracts stop the command, where a scanned file is only passed over."""
    return name.startswith(("contracts/", "foreshock", "dbt_project"))
