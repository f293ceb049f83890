"""Python models as data. Each is judged by Foreshock, and run by its own library with every column dropped in turn."""

from functools import cache
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml

from foreshock._impact import what_if
from foreshock.models import ChangeKind
from support.engines import Spark
from support.programs import require_module, require_program
from support.python_models import TABLES, model_code, python_world

SUBJECT = "model.shop.subject"
COLUMNS = [f"{table}.{column}" for table, columns in TABLES.items() for column in columns]


def cases(*libraries):
    files = {library: yaml.safe_load(Path(__file__).with_name(f"{library}.yml").read_text()) for library in libraries}
    return [pytest.param(lib, case, id=f"{lib}: {name}") for lib, each in files.items() for name, case in each.items()]


def world_of(root, library, case, **options):
    adapter = "spark" if library == "spark" else "duckdb"
    return python_world(root, model_code(case["code"], library), adapter, **options)


def finding(world, column, kind=ChangeKind.DROP):
    table, name = column.split(".")
    return what_if(world, f"seed.shop.{table}", name, kind, None).findings.get(SUBJECT)


def verdicts(world):
    return {column: str(found.verdict) for column in COLUMNS if (found := finding(world, column))}


@pytest.mark.parametrize("known", [True, False], ids=["known columns", "unknown columns"])
@pytest.mark.parametrize(("library", "case"), cases("pandas", "duckdb", "spark"))
def test_verdicts(tmp_path, library, case, known):
    world = world_of(tmp_path, library, case, known=known)
    binding = world.binding(SUBJECT)
    assert (world.node(SUBJECT).doubt, binding.unread, world.faults(SUBJECT)) == (None, (), [])
    found = verdicts(world)
    breaks, unproven = ({column for column in found if found[column] == each} for each in ("breaks", "unproven"))
    expected = set(case.get("breaks", "").split())
    if not known:
        assert breaks <= expected <= breaks | unproven
        return
    assert (breaks, unproven) == (expected, set(case.get("unproven", "").split()))
    for column, fed in case.get("feeds", {}).items():
        drift = finding(world, column, ChangeKind.LOGIC)
        assert set(drift.columns if drift else ()) == set(fed.split()), column


def compare_with_real_runs(root, library, case, make_frame, session, read):
    """`read` gives a result's values by column."""
    scope = {}
    exec(model_code(case["code"], library), scope)

    def run(dropped=""):
        def ref(table):
            return make_frame({name: each for name, each in TABLES[table].items() if f"{table}.{name}" != dropped})

        return read(scope["model"](SimpleNamespace(ref=ref), session))

    def outcome(column):
        try:
            after = run(column)
        except Exception:
            return "breaks"
        return "reshaped" if list(after) != list(before) else "drifts" if after != before else None

    before, world = run(), world_of(root, library, case)
    ours = verdicts(world)
    judged = [column for column in COLUMNS if ours.get(column) != "unproven"]
    expected = {column: outcome(column) for column in judged} | dict.fromkeys(case.get("drifts", "").split(), "drifts")
    assert {column: ours.get(column) for column in judged} == expected
    if "unproven" not in case:
        assert [column.name for column in world.columns(SUBJECT) or ()] == list(before)


@pytest.mark.filterwarnings("ignore:The inplace keyword")
@pytest.mark.parametrize(("library", "case"), cases("pandas", "duckdb"))
def test_against_pandas_and_duckdb(tmp_path, library, case):
    require_module("pandas")
    import duckdb
    import pandas

    def make_frame(data):
        frame = pandas.DataFrame(data)
        return session.from_df(frame) if library == "duckdb" else SimpleNamespace(df=lambda: frame)

    def read(result):
        frame = result if isinstance(result, pandas.DataFrame) else result.df()
        return {name: list(map(str, frame[name])) for name in frame.columns}

    with duckdb.connect() as session:
        compare_with_real_runs(tmp_path, library, case, make_frame, session, read)


@pytest.fixture(scope="module")
def spark_session(tmp_path_factory):
    require_module("pyspark")
    require_program("java")
    with Spark.running(tmp_path_factory.mktemp("spark")):
        from pyspark.sql import SparkSession

        yield SparkSession.getActiveSession()


@cache
def spark_frame(session, row):
    return session.sql("select " + ", ".join(f"{value!r} as {name}" for name, value in row))


@pytest.mark.slow
@pytest.mark.spark
@pytest.mark.parametrize(("library", "case"), cases("spark"))
def test_against_spark(tmp_path, spark_session, library, case):
    def make_frame(data):
        return spark_frame(spark_session, tuple((name, each[0]) for name, each in data.items()))

    # Spark resolves names before it runs anything, so no job is needed.
    compare_with_real_runs(tmp_path, library, case, make_frame, spark_session, lambda df: dict.fromkeys(df.columns))
