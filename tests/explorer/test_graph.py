"""The graph in the real page. Shapes that the demo lacks are given to it as the server's answers."""

from itertools import combinations

import pytest

from support.browser import READY
from support.programs import require_module


@pytest.fixture
def expect():
    require_module("playwright")
    from playwright.sync_api import expect

    expect.set_options(timeout=20_000)
    return expect


@pytest.fixture
def show(page, demo_url):
    def opened(parents, query="", answers=None):
        nodes = [summary(name, above) for name, above in parents.items()]
        overview = {"project": "shapes", "nodes": nodes, "notes": []}
        for path, answer in {"explorer/overview": overview, "explorer/detail": DETAIL, **(answers or {})}.items():
            page.route(f"**/api/v1/{path}*", lambda route, _, answer=answer: route.fulfill(json=answer))
        page.goto(f"{demo_url}/?node=hub&{query}")
        page.wait_for_selector(READY)

    return opened


DETAIL = {
    **dict.fromkeys(["id", "description", "relation", "file", "sql"], ""),
    **dict.fromkeys(["dag_id", "task_id", "latest_run", "doubt"]),
    **{name: [] for name in ["tags", "tests", "history", "highlights"]},
    "columns": [{"name": "amount", "type": "integer"}],
    "columns_complete": True,
    "column_facts": {},
    "deprecation": "",
}
CHAIN = {"raw": [], "stg": ["raw"], "hub": ["stg"], "mart": ["hub"], "report": ["mart"], "aside": ["stg"]}


def summary(name, parents):
    facts = {"tool": "dbt", "type": "model", "materialization": "view", "owner": "Finance", "group": "marts"}
    return {"id": name, "name": name, "parents": parents, **facts}


def fan(width):
    return {"hub": []} | {f"child_{number}": ["hub"] for number in range(width)}


def finding(name, verdict, via=("hub",), message="It selects amount"):
    evidence = [{"file": f"{name}.sql", "line": 1, "message": message}]
    facts = {"depth": len(via), "via": via, "owner_team": "Finance", "columns": [], "evidence": evidence}
    return summary(name, []) | facts | {"verdict": verdict}


def plan(**positions):
    drop = [{"id": name, "name": name, "position": at, "ddl": "", "warnings": []} for name, at in positions.items()]
    return {"drop": drop} | {key: [] for key in ("absorbs", "rebuilds", "tests", "exposures", "commands", "warnings")}


def face(page, name):
    return page.locator(f'.graph [data-node="{name}"] .graph-face')


def places(page):
    script = "all => all.map(each => [each.dataset.node, each.getBoundingClientRect().toJSON()])"
    return dict(page.locator(".graph [data-node]").evaluate_all(script))


def links(page):
    script = "all => all.map(({dataset}) => [dataset.from, dataset.to, dataset.kind])"
    return {tuple(link) for link in page.locator(".graph-links .graph-link").evaluate_all(script)}


def overlap(a, b):
    return a["left"] < b["right"] and b["left"] < a["right"] and a["top"] < b["bottom"] and b["top"] < a["bottom"]


@pytest.mark.parametrize(
    ("query", "left_to_right"),
    [("depth=1", ["stg", "hub", "mart"]), ("direction=upstream&depth=5", ["raw", "stg", "hub"])],
)
def test_the_neighbourhood_follows_direction_and_depth(page, show, query, left_to_right):
    show(CHAIN, query)
    drawn = places(page)
    assert sorted(drawn, key=lambda name: drawn[name]["x"]) == left_to_right


def test_a_wide_fan_unfolds_by_keyboard_without_overlaps(page, show, expect):
    show(fan(45))
    assert len(places(page)) == 9
    page.get_by_role("button", name="+37 more").press("Enter")
    expect(face(page, "child_8")).to_be_focused()
    expect(face(page, "child_8")).to_be_in_viewport()
    drawn = places(page)
    assert len(drawn) == 46
    assert not any(overlap(a, b) for a, b in combinations(drawn.values(), 2))


def test_cycles_and_self_loops_are_drawn(page, show):
    show({"hub": ["task"], "task": ["hub", "task"]})
    assert links(page) == {("hub", "task", "table"), ("task", "hub", "table"), ("task", "task", "table")}


def test_inspecting_moves_nothing_and_control_recentres(page, show, expect):
    show(CHAIN, "depth=1")
    before = places(page)
    face(page, "stg").click()
    expect(face(page, "stg")).to_have_attribute("aria-current", "true")
    assert places(page) == before
    face(page, "stg").click(modifiers=["ControlOrMeta"])
    expect(face(page, "aside")).to_be_visible()
    page.keyboard.press("ArrowLeft")
    expect(face(page, "raw")).to_be_focused()
    page.keyboard.press("Control+Enter")
    expect(page.locator(".graph [data-centre=true]")).to_have_attribute("data-node", "raw")


def test_each_role_of_a_column_has_its_own_stroke(page, show, expect):
    ends = [("child_0", "total", "value"), ("child_1", None, "rows"), ("child_2", None, "named")]
    amount = {"node": "hub", "column": "amount"}
    edges = [{"from": amount, "to": {"node": node, "column": column}, "role": role} for node, column, role in ends]
    show(fan(5), "mode=columns&column=amount", {"explorer/paths": edges})
    expect(page.locator(".graph-column")).to_have_text(["amount", "total"])
    assert links(page) == {("hub", node, role) for node, _, role in ends}
    dashes = "all => all.map(each => getComputedStyle(each).strokeDasharray)"
    assert len(set(page.locator(".graph-links .graph-link").evaluate_all(dashes))) == 3


def test_folding_keeps_the_gravest_and_the_way_to_them(page, show, expect):
    affected = [finding(f"child_{number}", "reshaped") for number in range(29)]
    affected += [finding("child_29", "unproven", message="Its SQL is made at run time")]
    affected += [finding("far", "breaks", via=("hub", "child_28")), finding("test.not_null", "breaks")]
    answers = {"impact": {"affected_nodes": affected, "notes": [], "refresh": plan()}}
    show(fan(30) | {"far": ["child_28"], "child_29": ["hub", "far"]}, "mode=impact&column=amount&depth=1", answers)
    expect(face(page, "far")).to_contain_text("breaks")
    expect(face(page, "child_29")).to_contain_text("Its SQL is made at run time")
    assert "gradient" in face(page, "child_29").evaluate("each => getComputedStyle(each).backgroundImage")
    expect(page.locator(".graph-fold")).to_contain_text("+22 more")
    drawn = places(page)
    assert "test.not_null" not in drawn
    assert drawn["child_29"]["x"] < drawn["far"]["x"]


def test_models_to_drop_are_drawn_above_the_change_and_are_not_folded_away(page, show, expect):
    affected = [finding(f"child_{number}", "drifts") for number in range(30)]
    answers = {
        "impact": {"affected_nodes": affected, "notes": [], "refresh": plan(raw="upstream", child_29="downstream")}
    }
    show(fan(30) | {"raw": [], "stg": ["raw"], "hub": ["stg"]}, "mode=impact&change=logic", answers)
    expect(page.locator(".graph .drop")).to_have_text(["DROP optional", "DROP"])
    expect(face(page, "child_29")).to_contain_text("DROP")
    assert ("raw", "hub", "indirect") in links(page)


def test_a_wide_graph_opens_whole_or_says_how_much_is_off_screen(page, show, expect):
    def chain(length):
        names = ["hub", *(f"step_{number}" for number in range(length))]
        return {name: names[:number][-1:] for number, name in enumerate(names)}

    show(chain(7), "depth=99")
    assert all(box["left"] > 0 and box["right"] < page.viewport_size["width"] for box in places(page).values())
    expect(page.get_by_text("off screen")).to_have_count(0)
    show(chain(19), "depth=99")
    expect(page.get_by_text("14 off screen")).to_be_visible()
    page.get_by_role("button", name="Fit").click()
    expect(page.get_by_text("off screen")).to_have_count(0)
