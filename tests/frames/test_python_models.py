import pytest

from foreshock._impact import compare, what_if
from foreshock.models import ChangeKind
from support.programs import require_module
from support.python_models import model_code, python_world

BELOW = "select id, status from {{ ref('subject') }}"


def ask(world, question):
    """Verdicts and evidence by node. `drop orders.status`, `add orders.new`."""
    kind, table, column = question.replace(".", " ").split()
    report = what_if(world, f"seed.shop.{table}", column, ChangeKind(kind), None).report()
    return {node.name: node for node in report.affected_nodes}


def verdicts(world, question):
    return {name: str(node.verdict) for name, node in ask(world, question).items()}


def marked(node):
    return [(each.line, each.code.strip(), each.span and each.code[slice(*each.span)]) for each in node.evidence]


def test_a_column_that_passes_through_breaks_the_reader_below(tmp_path):
    world = python_world(tmp_path, model_code("return orders.assign(x=1)", "pandas"), below=BELOW)
    assert verdicts(world, "drop orders.status") == {"subject": "reshaped", "below": "breaks"}
    assert verdicts(world, "drop orders.note") == {"subject": "reshaped"}
    assert marked(ask(world, "drop orders.note")["subject"]) == [(8, "return orders.assign(x=1)", None)]


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_evidence_is_on_the_python_line(tmp_path, newline):
    body = 'label = "é status"; orders = orders.filter("""\n  id > 0\n  and status = \'x\'""")\n'
    body += "return orders.df().amount.to_frame()"
    world = python_world(tmp_path, ("\n\n" + model_code(body, "duckdb")).replace("\n", newline))
    [found] = ask(world, "drop orders.status")["subject"].evidence
    assert (found.file, found.line, found.code[slice(*found.span)]) == ("models/subject.py", 10, "status")
    assert found.message == "`status` in its Python code would no longer exist in orders"
    assert marked(ask(world, "drop orders.amount")["subject"]) == [
        (11, "return orders.df().amount.to_frame()", "amount")
    ]


def test_an_escape_says_where_and_reaches_the_readers(tmp_path):
    world = python_world(tmp_path, model_code("return np.clean(orders)", "pandas"), below=BELOW)
    assert verdicts(world, "add orders.extra") == {"subject": "unproven", "below": "unproven"}
    [found] = ask(world, "drop orders.note")["subject"].evidence
    assert found.line == 8
    assert found.message == "`note` would no longer exist in orders, and its Python code passes the frame to `clean`"
    assert verdicts(world, "drop customers.note") == {}


def test_an_added_column_takes_a_name_away_in_a_merge(tmp_path):
    world = python_world(
        tmp_path, model_code('return orders.merge(customers, on="customer_id")', "pandas"), below=BELOW
    )
    assert verdicts(world, "add customers.status") == {"subject": "reshaped", "below": "breaks"}


def test_a_column_that_another_module_may_name(tmp_path):
    body = 'from shop.helpers import clean\nreturn orders.select((clean("note") + F.col("id")).alias("x"))'
    world = python_world(tmp_path, model_code(body, "spark"), "databricks")
    assert [verdicts(world, f"drop orders.{name}") for name in ("note", "status")] == [{"subject": "unproven"}, {}]


def test_snowpark_folds_names_and_pandas_does_not(tmp_path):
    body = """orders = orders.with_column("net", F.col("amount") - 1).select("id", "net", "status").to_pandas()
orders["state"] = orders["STATUS"]
return orders"""
    world = python_world(tmp_path, model_code(body, "snowpark"), "snowflake")
    assert [column.name for column in world.columns("model.shop.subject")] == ["ID", "NET", "STATUS", "state"]
    assert verdicts(world, "drop orders.amount") == {"subject": "breaks"}
    wrong = python_world(tmp_path, model_code(body.replace('"STATUS"', '"status"'), "snowpark"), "snowflake")
    assert "letter case" in wrong.faults("model.shop.subject")[0].message


@pytest.mark.parametrize("adapter", ["bigquery", "databricks", "snowflake", "postgres", "athena"])
def test_every_dialect_reads_the_steps(tmp_path, adapter):
    body = """both = pd.concat([orders, orders]).merge(customers, on="customer_id").rename(columns={"a'b\\\\": 'c"`d'})
both["odd ' \\" name"] = both["STATUS"]
return both"""
    body = body.replace("customer_id", "CUSTOMER_ID") if adapter == "snowflake" else body.replace("STATUS", "status")
    world = python_world(tmp_path, model_code(body, "pandas", convert=".toPandas()"), adapter)
    assert [verdicts(world, f"drop orders.{name}")["subject"] for name in ("status", "id")] == ["breaks", "reshaped"]


def test_both_sides_of_an_incremental_model(tmp_path):
    body = """if dbt.is_incremental:
    newest = session.sql(f"select max(id) from {dbt.this}").collect()[0][0]
    orders = orders.filter(orders.amount > newest)
return orders.select("id")"""
    world = python_world(tmp_path, model_code(body, "spark"), "spark", materialized="incremental")
    assert [verdicts(world, f"drop orders.{name}") for name in ("amount", "note")] == [{"subject": "breaks"}, {}]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("orders.amount * 2", "orders['amount']  *  2  # twice", {}),
        ("* 2", "* 3", {}),
        (".lower()", ".upper()", {"below": "drifts"}),
        ('"id", "status"', '"id"', {"below": "breaks"}),
        ("return orders", "return np.clean(orders)", {"subject": "unproven", "below": "unproven"}),
    ],
)
def test_an_edit(tmp_path, old, new, expected):
    body = 'orders["x"] = orders.amount * 2\norders["status"] = orders.status.str.lower()\n'
    code = model_code(body + 'orders = orders[["id", "status", "x"]]\nreturn orders', "pandas")
    before = python_world(tmp_path / "old", code, below=BELOW)
    after = python_world(tmp_path / "new", code.replace(old, new), below=BELOW)
    assert {each.name: str(each.verdict) for each in compare(before, after.estate).report().affected_nodes} == expected


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("return (", "does not parse"),
        ("global orders_2\nreturn orders", "uses `global`"),
        ("for a in range(99):\n for b in range(99):\n  orders['x'] = b\nreturn orders", "steps"),
    ],
)
def test_code_that_cannot_be_followed_is_unproven(tmp_path, body, reason):
    [node] = ask(python_world(tmp_path, model_code(body, "pandas")), "drop orders.note").values()
    assert node.verdict == "unproven"
    assert reason in node.evidence[0].message


@pytest.mark.slow
def test_in_a_real_dbt_run(make_project):
    require_module("pandas")
    project = make_project(
        {
            "models/orders.sql": "select 1 as id, 'paid' as status, 10 as amount, 'x' as note",
            "models/scores.py": """
                def model(dbt, session):
                    orders = dbt.ref("orders").filter("status = 'paid'").df()
                    orders["score"] = orders["amount"] * 2
                    return orders[["id", "score"]]
            """,
        }
    )
    project.dbt("run").ok()
    project.edit("models/orders.sql", "10 as amount, 'x' as note", "10 as cents")
    stopped = project.dbt("run")
    assert stopped.stopped
    assert "models/scores.py:3" in stopped.output
    project.edit("models/scores.py", '"amount"', '"cents"')
    mended = project.dbt("run").ok()
    assert mended.judged
    assert "unproven" not in mended.output
    assert project.sql("select id, score from dev.scores") == [(1, 20)]
