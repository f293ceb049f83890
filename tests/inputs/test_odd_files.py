"""Files as they turn up, each with its right reading."""

import gzip

import pytest

from foreshock._contracts.formats.ddl.statements import Script
from foreshock._readers.codeowners import CodeOwners
from foreshock._readers.dbt import jinja, undeclared, wording
from foreshock._readers.marked_yaml import YamlError, load_marked
from foreshock._readers.placeholders import bindable
from foreshock._sql.lower import lower
from support.estates import ask, verdicts
from support.fuzzing import SAMPLES, TABLES, copied, read, sample_names, scan_of, swallowed, within
from support.scanning import beside

QUERY = "select amount from analytics.orders"


def answer(root, files, question="drop orders.amount"):
    for name, content in files.items():
        (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    found = scan_of(root)
    return verdicts(ask(beside(root, found, *TABLES), question)), found


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("log.csv", f"query_text\n{QUERY}\n"),
        ("log.csv", f"Last month\n\nSQL Text;Seconds\n{QUERY};3\n"),
        ("log.jsonl", f'{{"query_text": "{QUERY}"}}\n'),
        ("log.jsonl", f'Waiting on the job ... done\n{{"query": "{QUERY}", "calls": 2}}\n'),
        ("log.jsonl", f'{{"que\n{{"query": "{QUERY}", "calls": 2}}\n'),
    ],
)
def test_a_query_log_is_known_by_little(tmp_path, name, content):
    found, scanned = answer(tmp_path, {name: content})
    assert list(found.values()) == ["breaks"]
    assert [node.dialect for node in scanned.consumers] == ["postgres"]


@pytest.mark.parametrize("script", ["copy seen from stdin;\nit's\n\\.  \n", "select 1\n/ \n"])
def test_spaces_may_follow_the_mark_that_ends_a_statement(tmp_path, script):
    assert answer(tmp_path, {"a.sql": script + QUERY})[0]["sql.a.sql"] == "breaks"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.sql", "selct amount frm orders", "is not checked, as its SQL does not parse"),
        ("a.py", "x = 1\n<<<<<<< HEAD\nx = 2\n=======\n>>>>>>> other\n", "line 2 starts a merge conflict"),
        ("a.jsonl", "version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("a.csv.gz", gzip.compress(b"query_text")[:10] + b"\xff" * 20, "its gzip data is damaged"),
        ("local-1", (SAMPLES / "spark/local-1").read_bytes()[:900], "ends before its first query is complete"),
        ("a.lookml", "- dashboard: a\n  elements:\n  - dynamic_fields: '[{'", "line 3: `dynamic_fields` is not valid"),
    ],
    ids=lambda each: each[:12] if isinstance(each, str) else "",
)
def test_what_gives_no_reader_is_named_with_its_cause(tmp_path, name, content, cause):
    found, scanned = answer(tmp_path, {name: content, "good.sql": QUERY})
    assert found == {"sql.good.sql": "breaks"}
    (note,) = scanned.notes
    assert note.startswith(name)
    assert cause in note


def test_a_statement_that_shows_no_table_is_noted_for_the_columns_that_it_names(tmp_path):
    _, found = answer(tmp_path, {"a.sql": f"{QUERY};\nselct tax frm orders"})
    world = beside(tmp_path, found, *TABLES)
    assert found.notes == ask(world, "drop orders.note").report().notes == []
    assert "a.sql names `tax` and may be affected" in ask(world, "drop orders.tax").report().notes[0]


@pytest.mark.parametrize("question", ["drop orders.amount", "logic orders.amount"])
def test_a_change_reaches_the_end_of_a_long_chain_of_two_way_jobs(tmp_path, question):
    """Another job enters it from the far end, so that each link needs a round of its own."""
    files = {"a.sql": "insert into m.t9 (c) select id from analytics.orders", "b.sql": f"insert into m.t0 (a) {QUERY}"}
    for n in range(9):
        files[f"on{n}.sql"] = f"insert into m.t{n + 1} (a) select a from m.t{n}"
        files[f"back{n}.sql"] = f"insert into m.t{n} (b) select b from m.t{n + 1}"
    assert {f"sql.on{n}.sql" for n in range(9)} <= set(answer(tmp_path, files, question)[0])


def test_a_long_word_in_sql_that_does_not_parse(tmp_path):
    with within(seconds=10):
        assert answer(tmp_path, {"a.sql": f"{QUERY} where = x{'ab' * 50_000}"})[0] == {"sql.a.sql": "unproven"}


def test_a_derived_table_with_a_stray_name_is_read(tmp_path):
    view = copied("lookml/orders.view.lkml", tmp_path)
    before = read(view)
    view.write_text(view.read_text("utf-8").replace("derived_table:", "derived_table: buyers"), "utf-8")
    assert read(view) == before


@pytest.mark.parametrize(
    ("sql", "words"),
    [("insert into t {} select 1", "a table's name"), ("select * replace (a) from t", "REPLACE or RENAME without AS")],
)
def test_sql_that_only_the_parser_takes_is_refused_in_words(sql, words):
    assert words in lower(sql, "duckdb").error


def test_an_empty_list_where_a_name_belongs_leaves_the_rest_of_the_code_followed(tmp_path):
    code = "kept = spark.table('orders').drop('note').alias([])\nspark.table('customers').select('name').show()"
    with swallowed() as faults:
        assert answer(tmp_path, {"a.py": code}, "drop customers.name")[0] == {"python.a.py": "breaks"}
    assert faults == []


@pytest.mark.parametrize("name", [name for name in sample_names() if name != "project/model.sql"])  # dbt reads that.
def test_files_as_windows_saves_them(name, tmp_path):
    path = copied(name, tmp_path)
    text, plain = path.read_text("utf-8"), read(path)
    for encoding in ("utf-8-sig", "utf-16"):
        path.write_text(text, encoding, newline="\r\n")
        assert read(path) == plain, encoding


@pytest.mark.parametrize(
    ("text", "advice"),
    [("a:\n\tb: 1", "not tabs"), ("```yaml\na: 1", "Markdown fence"), ("a:\xa01\nb: 2", "Line 1 has a no-break")],
)
def test_all_yaml_gets_advice_on_the_usual_slips(text, advice):
    with pytest.raises(YamlError, match=advice):
        load_marked(text)


@pytest.mark.parametrize(
    ("pattern", "file", "is_owned"),
    [
        ("*a" * 20 + "*b", "a" * 60, False),
        ("*a" * 20 + "*b", "a" * 60 + "b", True),
        ("*_v?*_old", "m/x_v1_v2_older_old", True),
        ("/m/*a*/*b*c", "m/xay/bcbc", True),
        ("/m/*a*c", "m/a/c", False),
    ],
)
def test_code_owners_with_many_stars(tmp_path, pattern, file, is_owned):
    (tmp_path / "CODEOWNERS").write_text(f"{pattern} @shop/data")
    with within(seconds=10):
        assert bool(CodeOwners(tmp_path).of(file)) is is_owned


@pytest.mark.parametrize("opener", ["{#", "{{ a ", "{% a ", "/* "])
def test_thousands_of_openers_that_nothing_closes(opener):
    start, rest = "{# a #}{{ b }}{% c %}/* d */ select e from f.g ", opener * 30_000
    with within(seconds=5):
        assert jinja.tags(start + rest) == ["{{ b }}", "{% c %}"]
        assert bindable(start + rest).sql.endswith("f.g " + rest)
        assert undeclared._named(start + rest) == [("f", "g")]
        assert wording.plain_sql(start + rest).count(opener[0]) >= 30_000


def test_thousands_of_comments_that_open_twice_and_close_once():
    with within(seconds=5):
        (statement,) = Script("a.sql", "/* /* */" * 20_000 + "drop table a", "mysql").statements()
    assert statement.rest() == "drop table a"
