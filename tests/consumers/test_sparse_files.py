"""Files that say little: those written by hand, and those whose tables only a run knows."""

import json
import subprocess
import sys

import pytest

from foreshock._cache import Cache
from foreshock._config.scan import ScanEntry
from foreshock._estate.unmatched import unmatched_names
from foreshock._readers.scanning import Context
from foreshock._readers.scanning.scan import scan
from support.estates import ask, verdicts
from support.scanning import beside, scanned, table

ORDERS = table("orders", "id, status text, total")
API_CARD = {
    "name": "By status",
    "dataset_query": {"query": {"source-table": 5, "breakout": [["field", 7, None]]}},
    "result_metadata": [{"name": "status"}],
}


@pytest.mark.parametrize(
    ("reader", "file", "text", "line"),
    [
        ("code", "a.py", "def f(t):\n    cur.execute(f\"select status from {t} where a = 'total'\")", 2),
        ("code", "a.py", "def f(t):\n    spark.table(t).select('status').show()", 2),
        ("sql_files", "a.sql", "-- total\nselect STATUS from {{ table }}", 2),
        ("sql_files", "a.sql", "select status from orders_{{ year }}", 1),
        ("lookml", "a.view.lkml", "view: a {\nsql_table_name: {{ t }} ;;\ndimension: status {}\n}", 3),
        ("metabase", "a.json", json.dumps(API_CARD), 1),
    ],
)
def test_a_reader_of_an_unknown_table_is_a_note_for_the_columns_that_it_names(tmp_path, reader, file, text, line):
    world = beside(tmp_path, scanned(tmp_path, {file: text}, reader), ORDERS)
    report = ask(world, "drop orders.status").report()
    (note,) = report.notes
    assert note.startswith(f"{file}:{line}: ")
    assert "names `status`" in note
    assert not report.affected_nodes
    assert not ask(world, "drop orders.total").report().notes


def test_gaps_of_one_length_are_not_one_table(tmp_path):
    files = {"a.sql": "create table {{ a }} as select status from orders", "b.sql": "select status from {{ b }}"}
    world = beside(tmp_path, scanned(tmp_path, files, "sql_files"), ORDERS)
    assert verdicts(ask(world, "drop orders.status")) == {"sql.a.sql": "breaks"}
    assert not unmatched_names(world.estate)


SUPERSET = {
    "d.yaml": "table_name: orders\nschema: analytics\nuuid: d1\n",
    "c.yaml": "slice_name: Pie\ndataset_uuid: d1\nparams:\n  groupby: [status]\n",
}
METABASE = {"c.yaml": "name: Pie\ndataset_query:\n  native:\n    query: select status from analytics.orders\n"}


@pytest.mark.parametrize(("reader", "files"), [("superset", SUPERSET), ("metabase", METABASE)])
def test_a_chart_with_only_the_needed_keys_counts(tmp_path, reader, files):
    world = beside(tmp_path, scanned(tmp_path, files, reader), ORDERS)
    (chart,) = ask(world, "drop orders.status").report().affected_nodes
    assert (chart.verdict, chart.evidence[0].file, chart.evidence[0].line) == ("breaks", "c.yaml", 4)
    assert not verdicts(ask(world, "drop orders.total"))


def test_an_exported_card_that_is_cut_short_is_refused(tmp_path):
    found = scanned(tmp_path, {"c.yaml": "creator_id: a\n" + METABASE["c.yaml"]}, "metabase")
    assert [each.file for each in found.unreadable] == ["c.yaml"]


def test_a_spark_query_without_its_plan_is_not_passed_over(tmp_path):
    events = [
        {"Event": "SparkListenerApplicationStart", "App Name": "nightly"},
        {"Event": "SparkListenerSQLExecutionStart", "executionId": 0, "physicalPlanDescription": "Scan orders"},
    ]
    found = scanned(tmp_path, {"log": "".join(json.dumps(each) + "\n" for each in events)}, "spark")
    assert found.notes == ["log is read in part: its log has a query without `sparkPlanInfo`"]


def test_a_script_that_stops_being_python_keeps_what_it_read(tmp_path):
    cache = Cache(tmp_path / ".foreshock" / "cache")

    def parents_after(text):
        (tmp_path / "a.py").write_text(text)
        found = scan(tmp_path, [ScanEntry(".")], Context("postgres"), ["code"], cache)
        return [name for node in found.nodes for name in node.parents], len(found.unreadable)

    assert parents_after("cur.execute('select status from orders')") == (["orders"], 0)
    assert parents_after("def (:") == (["orders"], 1)
    assert parents_after("print(1)") == ([], 0)


def test_two_outputs_with_like_names_are_not_offered_as_aliases(tmp_path):
    files = {f"{year}.sql": f"create table sales_{year} as select id from orders" for year in (2024, 2025)}
    world = beside(tmp_path, scanned(tmp_path, files, "sql_files"), ORDERS)
    assert [each.candidates for each in unmatched_names(world.estate)] == [[], []]


def test_a_bigquery_regex_prints_no_warning():
    """In a process of its own, since pytest resets the filters."""
    sql = "select regexp_extract(a, r'[[:alpha:]]') from t"
    code = f"from foreshock._sql.lower import lower; lower({sql!r}, 'bigquery')"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stderr == b""


def test_a_workbook_needs_no_connection_and_a_sheet_without_its_source_is_named(tmp_path):
    sheet = "<worksheet name='{0}'><datasource-dependencies datasource='{0}'><column name='[status]'/>"
    sheets = "".join(sheet.format(name) + "</datasource-dependencies></worksheet>" for name in ("sales", "gone"))
    source = "<datasource name='sales'><relation table='[analytics].[orders]'/></datasource>"
    book = f"<workbook><datasources>{source}</datasources><worksheets>{sheets}</worksheets></workbook>"
    found = scanned(tmp_path, {"a.twb": book}, "tableau")
    assert verdicts(ask(beside(tmp_path, found, ORDERS), "drop orders.status")) == {
        "tableau.chart.a.twb.sales": "breaks"
    }
    assert found.notes == ["a.twb: the worksheet `gone` names no data source of its workbook, so it is not checked"]
