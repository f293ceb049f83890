"""docs/limits.md states the figures that the code holds."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PACKAGES = {"": "shared/foreshock", "airflow": "airflow_plugin/foreshock_airflow"}
# The start of each row, and for each of its figures a module with a constant, a parameter's default or a keyword.
SOURCES = {
    "A file that is read whole": "_readers/scanning/files MOST_WHOLE_BYTES",
    "Files in a zip": "_readers/scanning/archives MOST_MEMBERS",
    "The start of a file": "_readers/scanning/files HEAD_BYTES",
    "A SQL file": "_readers/sql_files MOST_CHARACTERS",
    "Code in a Python file": "_readers/code/__init__ MOST_CHARACTERS",
    "A LookML file": "_readers/lookml/__init__ MOST_CHARACTERS",
    "Nesting in LookML": "_readers/lookml/syntax MOST_NESTING",
    "Forms that Liquid": "_readers/lookml/liquid MOST_FORMS",
    "Nesting and elements": "_readers/tableau/document MOST_NESTING MOST_ELEMENTS",
    "Metabase cards": "_readers/metabase/queries _DEEPEST _MOST_SNIPPETS",
    "A line of": "_readers/scanning/files MOST_LINE_CHARACTERS",
    "A block of": "_readers/spark/compression _MOST_BLOCK_BYTES",
    "Lines above": "_readers/query_logs/exports _TITLE_LINES",
    "A field of a query log": "_readers/query_logs/exports _MOST_FIELD_CHARACTERS",
    "A query in a log": "_readers/query_logs/tally LONGEST_QUERY",
    "Consumers from one query log": "_readers/query_logs/tally MOST_SHAPES MOST_CHARACTERS",
    "An OpenLineage event": "_readers/openlineage/stream MOST_EVENT_CHARACTERS",
    "Size, nesting and values": "_config/document _MOST_BYTES _MOST_DEPTH _MOST_REPEATED_VALUES",
    "The same in contracts": "_readers/marked_yaml MOST_CHARACTERS MOST_NESTING _MOST_REPEATS",
    "Nesting of brackets": "_sql/lower/__init__ MAX_NESTING",
    "The parser's steps": "_sql/lower/__init__ MOST_STEPS STEPS_A_TOKEN",
    "Passes through": "_sql/bind/queries _MAX_RECURSION_PASSES",
    "Steps in rendering": "_readers/dbt/rendering/sandbox _MOST_STEPS _LONGEST",
    "Python expressions": "_readers/frames/expressions _MOST_EXPRESSIONS, _readers/frames/plan _MOST_STEPS",
    "A string that": "_readers/code/texts LONGEST, _readers/code/plan _MOST_CHARACTERS",
    "Forms of a string": "_readers/code/texts MOST_FORMS",
    "Depth of calls": "_readers/frames/statements _DEEPEST_CALLS",
    "A source file": "_impact/locate _LARGEST_FILE",
    "Nodes in the radii": "_impact/radius _MOST_FINDINGS_RETRACED",
    "A contract's file": "_contracts/formats/source MOST_MEGABYTES",
    "Nesting in ODCS": "_contracts/formats/entries _DEEPEST",
    "Fields that a contract": "_contracts/shapes MOST_PATHS",
    "Alternatives": "_contracts/formats/schemas/combining MOST_ALTERNATIVES",
    "Steps in combining": "_contracts/formats/schemas/combining MOST_STEPS",
    "Time for `protoc`": "_contracts/formats/protobuf/compiling _MOST_SECONDS",
    "Paths under": "_contracts/listing MOST_REPEATS",
    "Removed times added": "_contracts/diff/renames _MOST_TRIALS",
    "Old times new": "_contracts/diff/unions _MOST_TRIALS",
    "Fields of a tied": "_project/contract_nodes MOST_FIELDS",
    "Values of a mapped task": "airflow:_outline _MAX_VARIANTS",
    "Statements that Airflow": "airflow:_observing _COLLECTED_AT_MOST",
    "Queries kept": "_store/merging _MAX_QUERIES",
    "Unanswered reports": "airflow:_listener _MAX_UNFINISHED",
    "One check of the sensor": "airflow:_sensor_options CHECK_SECONDS DBT_SECONDS",
    "The sensor's pause": "airflow:sensor _SHORTEST_DEFERRAL_SECONDS",
    "Nodes in the sensor's": "airflow:_checks/finding _NODES_IN_XCOM",
    "Waiting for the store": "_store/opening wait_seconds",
    "A statement of": "_store/database _UPGRADE_SECONDS",
    "A request's body": "_store/link MOST_BODY_BYTES",
    "The server's time": "_server/service _WAIT_SECONDS, client _SERVER_WAIT_SECONDS",
    "Characters and matches": "_server/routes/search max_length le",
    "Different calls": "_sdk/stating _MOST_STATEMENTS WAIT_SECONDS",
    "Waiting for a locked cache": "_cache _LOCK_WAIT_SECONDS",
    "Leaving a locked cache": "_cache _SHUNNED_SECONDS",
    "Open requests": "_cli/serve _STOP_SECONDS",
    "Entries in the cache": "_cache _MAX_ENTRIES",
    "Fetching a revision": "_project/fetching _FETCH_SECONDS",
    "Waiting for another": "_files seconds",
    "Files that `init`": "_setup/neighbours MOST_FILES",
    "Time for Tab": "_cli/completing _PATIENCE_SECONDS",
    "A job's last": "_estate/observed FRESH_DAYS",
    "A logged query": "_readers/query_logs/__init__ EXPIRE_DAYS",
    "Runs kept": "_readers/openlineage/history _MOST_RUNS _MOST_TELLINGS",
    "A table's earlier": "_store/retention HISTORY_DAYS",
    "Runs and events": "_store/retention IDLE_DAYS",
    "A pull request's": "_report/markdown MOST_BYTES",
    "Pages of a list": "_codehosts/pull _MOST_PAGES",
    "Waiting out": "_codehosts/pull _MOST_PAUSE_SECONDS",
    "Members of": "_codehosts/gitlab _MOST_MEMBERS",
    "Results in SARIF": "_report/sarif _MOST_RESULTS",
    "Arrows and": "_report/mermaid MOST_ARROWS MOST_CHARACTERS",
    "Nodes in an MCP": "_agents/answers LISTED MOST_LISTED",
    "Questions for which": "_explorer/snapshot _MOST_REWRITES",
    "Breaks in a Slack": "_alerts/slack _MOST_ITEMS, _alerts/jira _MOST_ITEMS",
    "Time with Slack": "_alerts/delivery SECONDS, _alerts/checks seconds, _cli/alerts seconds",
    "Each wait for Slack": "_alerts/line _REQUEST_SECONDS",
}
ROWS = re.findall(r"^\| (?!Limit \|)(.+?) \| (.+?) \|", (ROOT / "docs/limits.md").read_text("utf-8"), re.MULTILINE)


def named_values(tree):
    for node in ast.walk(tree):
        if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Tuple):
            yield from zip(map(ast.unparse, node.targets[0].elts), getattr(node.value, "elts", ()), strict=False)
        elif isinstance(node, ast.Assign):
            yield ast.unparse(node.targets[0]), node.value
        elif isinstance(node, ast.keyword):
            yield node.arg, node.value
        elif isinstance(node, ast.arguments):
            names = [each.arg for each in (*node.args, *node.kwonlyargs)]
            yield from zip(names[::-1], [*node.defaults, *node.kw_defaults][::-1], strict=False)


def figures_in_code(sources):
    """Parsed and not imported, since Airflow and dbt are never in one virtualenv."""
    for module, *names in map(str.split, sources.split(", ")):
        package, _, path = module.rpartition(":")
        values = list(named_values(ast.parse((ROOT / PACKAGES[package] / f"{path}.py").read_text("utf-8"))))
        for name in names:
            yield eval(ast.unparse(next(value for each, value in values if each == name and value)), {})


def test_each_row_has_its_source():
    assert [[start for start in SOURCES if row.startswith(start)] for row, _ in ROWS] == [[each] for each in SOURCES]


@pytest.mark.parametrize("start", SOURCES)
def test_the_stated_figures_are_those_of_the_code(start):
    stated = re.findall(r"(\d(?:,?\d)*)( [kM]B)?", next(value for row, value in ROWS if row.startswith(start)))
    for (digits, unit), figure in zip(stated, figures_in_code(SOURCES[start]), strict=True):
        scales = {" MB": (1, 1 << 20, 10**6), " kB": (1 << 10,), "": (1,)}[unit]
        assert figure in [int(digits.replace(",", "")) * scale for scale in scales]
