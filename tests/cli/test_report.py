import re

from foreshock._report import render_text
from foreshock.models import AffectedNode, Change, ChangeKind, Evidence, ImpactReport, Verdict

DROP = Change(id="model.shop.stg", table="stg", column="status", kind=ChangeKind.DROP)


def node(name, verdict=Verdict.BREAKS, code="  select id, status", span=(13, 19), **more):
    evidence = Evidence(file=f"models/{name}.sql", line=7, message="it is gone", code=code, span=span, help="remove it")
    facts = {"type": "model", "depth": 1, "owner_team": "Finance", "columns": [], "via": [DROP.id], **more}
    return AffectedNode(id=f"model.shop.{name}", name=name, tool="dbt", verdict=verdict, evidence=[evidence], **facts)


def text(*nodes, **options):
    return render_text(ImpactReport(changes=[DROP], affected_nodes=list(nodes)), **options)


def test_a_break_reads_like_a_compilers_error():
    assert text(node("orders")).split("\n") == [
        "change: drop stg.status",
        "",
        "breaks: model orders",
        "  --> models/orders.sql:7",
        " 7 | select id, status",
        "   |            ^^^^^^ it is gone",
        "   = owner: Finance",
        "   = help: remove it",
        "",
        "1 affected: 1 breaks",
    ]


def test_gravest_first_and_models_before_tests():
    report = text(node("drifter", Verdict.DRIFTS), node("probe", type="test"), node("far", depth=3))
    assert report.index("far") < report.index("probe") < report.index("drifter")


def test_long_lists_are_folded_and_counted():
    nodes = [node(f"m{number}x") for number in range(40)]
    folded = text(*nodes, unfold="--all")
    assert len(set(re.findall(r"m\d+x", folded))) == 18
    assert "and 22 more (--all shows them)" in folded
    assert text(*nodes, show_all=True).count("^^^^^^") == 40


def test_the_mark_stays_under_the_name_after_tabs_wide_letters_and_long_lines():
    for before, cells in [("a,\tb, ", 9), ("'日本', ", 8), ("x" * 500, 63)]:
        lines = text(node("orders", code=before + "status", span=(len(before), len(before) + 6))).split("\n")
        assert lines[5].index("^") == len("   | ") + cells


def test_colour_changes_nothing_else():
    coloured = text(node("orders"), color=True)
    assert "\x1b[1;31m" in coloured
    assert re.sub(r"\x1b\[[\d;]*m", "", coloured) == text(node("orders"))


def test_control_characters_in_users_text_are_shown_not_obeyed():
    odd = "a\x1b[2J\x07\u202e\nb"
    report = text(node(odd, code=odd, span=(0, 1), owner_team=odd), node(odd, Verdict.DRIFTS, columns=[odd]))
    assert not set(report) & set("\x1b\x07\u202e")
    assert "owner: a\\x1b[2J\\x07\\u202e b" in report
