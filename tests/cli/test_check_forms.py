"""The alert map, the Markdown comment and SARIF."""

import json
import re
from html import unescape

import pytest
from click.testing import CliRunner
from markdown_it import MarkdownIt

from foreshock._cli import main
from foreshock._estate import Estate
from foreshock._policy.assessment import Assessment
from foreshock._policy.ruling import Ruling
from foreshock._report.markdown import render_markdown
from foreshock._report.review import Review
from foreshock._report.sarif import render_sarif
from foreshock._store import Environment, TaskRun, open_store
from foreshock.models import AffectedNode, Change, ChangeKind, Drop, Evidence, ImpactReport, RefreshPlan, Risk, Verdict
from readers.handmade import model, put, write
from support.demo import task

STG = "select 1 as id, 'paid' as status, cast(2 as int) as fee, cast(3 as bigint) as tax"
READERS = {name: f"select {column} from {{{{ ref('stg') }}}}" for name, column in [("a", "status"), ("b", "fee")]}


def sides(root, before, after, **config):
    for target, models in [("state", before), ("target", after)]:
        entries = (model(name, sql, **(config if name == "stg" else {})) for name, sql in models.items())
        write(root, *entries, target=target, files=target == "target")


def check(root, *arguments):
    result = CliRunner().invoke(main, ["check", f"--project-dir={root}", f"--state={root}/state", *arguments])
    assert result.exit_code in (0, 1), result.output
    assert not isinstance(result.exception, Exception), result.exception
    return result.stdout


def alert_map(root):
    return {
        f"{each['nature']} {each['change']['column'] or each['change']['table']}": (
            each["risk"],
            {node["name"]: node["verdict"] for node in each["affected"]},
        )
        for each in json.loads(check(root, "--json"))["assessments"]
    }


def test_each_change_to_one_model_has_its_own_risk_and_radius(tmp_path):
    readers = READERS | {
        "below_a": "select 1 as one from {{ ref('a') }}",
        "ids": "select id from {{ ref('stg') }}",
        "both": "select id, status from {{ ref('stg') }}",
    }
    edited = "select 5 as id, 'paid' as state, cast(2 as smallint) as fee, cast(3 as hugeint) as tax, 0 as new"
    sides(tmp_path, {"stg": STG, **readers}, {"stg": edited, **readers})
    assert alert_map(tmp_path) == {
        "rename status": ("high", {"a": "breaks", "both": "breaks", "below_a": "blocked"}),
        "meaning id": ("high", {"ids": "drifts", "both": "drifts"}),
        "narrowing fee": ("high", {"b": "drifts"}),
        "widening tax": ("medium", {}),
        "addition new": ("low", {}),
    }


def test_a_reader_is_not_blamed_on_the_change_that_it_has_followed(tmp_path):
    reader = "select status, fee from {{ ref('stg') }}"
    edited = "select 1 as id, 'paid' as state, cast(3 as bigint) as tax"
    sides(tmp_path, {"stg": STG, "r": reader}, {"stg": edited, "r": reader.replace("status", "state as status")})
    rows = alert_map(tmp_path)
    assert (rows["rename status"][1], rows["removal fee"][1]) == ({}, {"r": "breaks"})


@pytest.mark.parametrize("rule", ["ignore", "fail", "append_new_columns", "sync_all_columns"])
def test_an_incremental_models_changes_are_shown_as_they_were_written(tmp_path, rule):
    edited = STG.replace("status", "state").replace("bigint", "hugeint") + ", 0 as new"
    config = {"materialized": "incremental", "on_schema_change": rule}
    sides(tmp_path, {"stg": STG, **READERS}, {"stg": edited, **READERS}, **config)
    rows = alert_map(tmp_path)
    assert rows.keys() == {"rename status", "widening tax", "addition new"}
    assert "a" in rows["rename status"][1]
    assert not rows["addition new"][1]


def test_a_wider_type_does_not_hide_a_new_meaning(tmp_path):
    sides(tmp_path, {"stg": STG, **READERS}, {"stg": STG.replace("2 as int", "200 as bigint"), **READERS})
    rows = alert_map(tmp_path)
    assert (rows["meaning fee"], rows["widening fee"][0]) == (("high", {"b": "drifts"}), "medium")


def test_a_renamed_model_is_one_change(tmp_path):
    sides(tmp_path, {"stg": STG}, {"staged": STG})
    assert alert_map(tmp_path) == {"rename stg": ("high", {})}


def test_descriptions_are_low_risk_changes(tmp_path):
    for target, text in [("state", "Old."), ("target", "New.")]:
        columns = {"id": {"name": "id", "description": text}, "fee": {"name": "fee", "description": "Same."}}
        write(tmp_path, model("stg", STG) | {"description": text, "columns": columns}, target=target)
    assert alert_map(tmp_path) == {"description stg": ("low", {}), "description id": ("low", {})}


@pytest.fixture
def broken(tmp_path):
    """A project in a subfolder, whose renamed column breaks a model and a task."""
    root = tmp_path / "my shop"
    (tmp_path / ".git").mkdir()
    readers = {"a": "select 1 as one,\n  status from {{ ref('stg') }}"}
    sides(root, {"stg": STG, **readers}, {"stg": STG.replace("status", "state"), **readers})
    job = task("nightly", "load", "Loyalty", "select status from lake.dev.stg")
    put(root / "foreshock.yml", "production: {schema: dev}")
    store = open_store(root)
    store.publish(Environment.named(), "airflow.nightly", [job], "1")
    store.report_run(Environment.named(), TaskRun(node_id=job.id, run_id="manual (1)", state="success"))
    return root


def test_one_run_gives_every_form(broken, tmp_path):
    forms = ("text", "json", "markdown", "sarif")
    check(broken, *(f"--output={form}={tmp_path}/out/{form}" for form in forms))
    for form in forms:
        assert (tmp_path / "out" / form).read_text() == check(broken, "--format", form)
    assert json.loads(check(broken, "--json")).keys() >= {"passed", "reviewers", "reviews", "accepted", "refresh"}


def test_the_comment(broken):
    text = check(broken, "--format=markdown", "--airflow-url=https://airflow.example.com/")
    assert text.startswith("<!-- foreshock:shop -->\n### ❌ Foreshock failed: 1 change, 2 affected (2 breaks)\n")
    assert "| Rename `stg.status` to `state` | 🔴&nbsp;high | 2&nbsp;breaks |" in text
    assert "keep `status` as an alias of `state`" in text
    assert "```mermaid" in text
    assert "dbt build --select stg+" in text
    assert "(https://airflow.example.com/dags/nightly/runs/manual%20%281%29/tasks/load)" in text


def test_sarif_puts_a_break_on_its_line_or_else_on_the_change(broken):
    results = json.loads(check(broken, "--format=sarif"))["runs"][0]["results"]
    places = [each["locations"][0]["physicalLocation"] for each in results]
    assert {each["artifactLocation"]["uri"]: each["region"] for each in places} == {
        "my%20shop/models/a.sql": {"startLine": 2, "startColumn": 3, "endColumn": 9},
        "my%20shop/models/stg.sql": {"startLine": 1},
    }
    assert {each["level"] for each in results} == {"error"}


def review_of(text, count=1):
    """With this text in every place that a user can fill."""
    evidence = [Evidence(file=text, line=1, message=f"{text} `{text}` {text}")] * 5
    facts = {"tool": text, "type": text, "depth": 1, "owner_team": text, "columns": [], "evidence": evidence}
    ids = [f"{text}{number}" for number in range(count)]
    nodes = [AffectedNode(id=each, name=text, verdict=Verdict.BREAKS, via=[text], **facts) for each in ids]
    change = Change(id=text, table=text, column=text, kind=ChangeKind.RENAME, to=text)
    row = Assessment(change=change, risk=Risk.HIGH, producer_owner=text, affected=nodes[:9], mitigation=text)
    drop = Drop(id=text, name=text, position="target", ddl=text, warnings=[text])
    plan = RefreshPlan(drop=[drop] * count, rebuilds=ids, exposures=ids, commands=ids, warnings=ids)
    report = ImpactReport(changes=[change], affected_nodes=nodes, notes=ids, refresh=plan)
    ruling = Ruling(passed=False, failing=ids[1:], accepted={ids[0]: text}, reviews=ids, reasons=[text] * count)
    return Review(text, text, report, ruling, Estate([]), lambda: [row] * count)


def as_html(text):
    return MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text)


def skeleton(html):
    return [tag for tag in re.findall(r"<[^>]*>", html) if "code" not in tag and not tag.startswith("<!--")]


@pytest.mark.parametrize(
    "text",
    [
        "a|b\\|c\\\\|d\\",
        "<img src=x> </details> --> &lt;",
        "@org/team #12 `@here`` @all",
        "``` x\n```\n\n# title\r\n| a |",
        "[link](https://example.com) ![x](y) **bold** _slant_ ~~gone~~",
        "1. one",
        "- - -",
        "`",
    ],
)
def test_users_text_stays_text(text):
    html = as_html(render_markdown(review_of(text)))
    assert skeleton(html) == skeleton(as_html(render_markdown(review_of("plain"))))
    assert not re.search(r"[@#]\w|://", unescape(re.sub(r"<code.*?</code>", "", html, flags=re.DOTALL)))


@pytest.mark.parametrize(("text", "count"), [("orders", 3000), ("😀<|" * 700, 30)], ids=["many", "long"])
def test_any_change_fits_one_comment_that_says_what_it_left_out(text, count):
    comment = render_markdown(review_of(text, count))
    assert len(comment.encode()) < 65_536
    assert comment.count("<details>") == comment.count("</details>")
    left_out = int(re.search(r"Left out for size: (\d+) more changes", comment)[1])
    assert 0 < comment.count("🔴") == count - left_out
    assert "commands are too long" in comment


def test_sarif_suppresses_what_is_accepted():
    results = render_sarif(review_of("why", 2), lambda file, tool: file)["runs"][0]["results"]
    suppression = {"kind": "external", "status": "accepted", "justification": "why"}
    assert [(each["level"], each["suppressions"]) for each in results[::5]] == [
        ("error", []),
        ("warning", [suppression]),
    ]
