import pytest

from foreshock._readers.placeholders import GAP, bindable
from foreshock._sql import Scopes
from support.estates import ask, verdicts
from support.scanning import beside, scanned, table

ORDERS = table("orders", "id int, status text, total numeric, note text, placed_at date")


def affected(root, text, question, **options):
    found = scanned(root, {"reports/weekly.sql": text}, "sql_files", **options)
    nodes = ask(beside(root, found, ORDERS), question).report().affected_nodes
    return [node for node in nodes if node.type == "script"]


def judged(root, text, question, **options):
    return [(str(node.verdict), node.evidence[0].line) for node in affected(root, text, question, **options)]


@pytest.mark.parametrize("dialect", ["postgres", "snowflake", "bigquery", "spark", "duckdb"])
@pytest.mark.parametrize(
    "rest",
    [
        "orders where id = %s and note like 'a%s' and id in %(ids)s limit %s",
        "orders where id = ? and total between :low and :high",
        "orders where id in (${a}, ${b}) and placed_at > '${day}' - interval {{ n }} day",
        "{{ env }}.orders where placed_at = '{{ macros.ds_add(ds, '1') }}'",
        "shop.${schema}_prod.orders {% if x %} where id = {{ x }} {% endif %} {# it's #}",
        f"orders where id %% 2 = {GAP * 3} and total between {GAP} and {GAP}",
    ],
)
def test_values_and_schemas_leave_no_doubt(rest, dialect):
    text = f"select status from {rest}"
    sql, doubt = bindable(text, dialect)
    script = Scopes().get(sql, dialect)
    assert (len(sql), doubt, script.error, script.tables) == (len(text), None, "", (("orders",),))


@pytest.mark.parametrize(
    "text",
    [
        "select {{ columns }} from orders",
        "select id from orders where ${condition}",
        "select id from orders join %s using (id)",
        "select total_{{ currency }} from orders",
        'select :"column" from orders',
        "select id from orders {% include 'filter.sql' %}",
    ],
)
def test_a_placeholder_for_a_name_is_unproven(tmp_path, text):
    assert [verdict for verdict, _ in judged(tmp_path, text, "drop orders.note")] == ["unproven"]


@pytest.mark.parametrize(
    ("dialect", "text"),
    [
        ("postgres", "select id::text, tags[1:n], tags[:n], $x$ :a %s $x$ from t -- :b"),
        ("snowflake", "select $1, v:name, v['a']:b, 'it\\'s :a' from t"),
    ],
)
def test_what_only_looks_like_a_placeholder_stays(dialect, text):
    assert bindable(text, dialect) == (text, None)


SCRIPT = """\\set ON_ERROR_STOP on
\\echo it's status time
create temp table recent as
select * from analytics.orders where placed_at > :'since';
copy scratch (a) from stdin;
it's; not SQL
\\.
select count(*) as n from recent \\gset
select id,
       status
from recent;
\\copy (select total from analytics.orders) to 'out.csv' with csv header
"""


@pytest.mark.parametrize("saved", [SCRIPT, "\ufeff" + SCRIPT.replace("\n", "\r\n"), SCRIPT.encode("utf-16")])
def test_a_psql_script_is_followed_through_its_temporary_tables(tmp_path, saved):
    assert judged(tmp_path, saved, "drop orders.status") == [("breaks", 10)]
    assert judged(tmp_path, saved, "drop orders.total") == [("breaks", 12)]
    assert judged(tmp_path, saved, "drop orders.note") == []


def test_a_statement_that_does_not_parse_hides_no_other(tmp_path):
    text = "select status, ';' from orders where (;\n\nselect 1;\nselect id,\n  status from orders;\n"
    assert judged(tmp_path, text, "drop orders.status") == [("breaks", 5)]
    assert judged(tmp_path, text, "drop orders.note") == [("unproven", 1)]


def test_no_credential_is_kept(tmp_path):
    text = "unload ('select 1') to 's3://b' credentials 'aws_secret_access_key=hunter2';"
    assert "hunter2" not in repr(scanned(tmp_path, {"a.sql": text}, "sql_files").nodes)


def test_dbt_models_are_left_to_the_manifest(tmp_path):
    files = {"dbt_project.yml": "name: a", "models/a.sql": "select id from {{ ref('orders') }}", "b.txt": "select 1"}
    assert scanned(tmp_path, files, "sql_files").nodes == []


def test_a_damaged_file_is_named_and_the_rest_are_read(tmp_path):
    found = scanned(tmp_path, {"a.sql": b"\0\1\2", "B.SQL": "select status from orders"}, "sql_files")
    assert "a.sql" in found.notes[0]
    assert verdicts(ask(beside(tmp_path, found, ORDERS), "drop orders.status")) == {"sql.B.SQL": "breaks"}
