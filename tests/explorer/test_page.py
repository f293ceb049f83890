"""The page around the graph: finding, the controls, the panes and the messages."""

import re
from urllib.parse import parse_qs, urlsplit

import pytest

from support.browser import READY
from support.programs import require_module

ORDERS = "model.outfitter.fct_orders"
AWARD = "airflow.loyalty_points.award_points"
MARKUP = "</script><img src=x> | *a* [b](c)"


def expect(subject):
    require_module("playwright")
    from playwright import sync_api

    sync_api.expect.set_options(timeout=20_000)
    return sync_api.expect(subject)


@pytest.fixture
def visit(page, demo_url):
    return lambda query="": page.goto(f"{demo_url}/?{query}")


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def centre(page):
    return page.locator("[data-node][data-centre=true]")


def query_of(page):
    return parse_qs(urlsplit(page.evaluate("location.href")).query)


def answer(page, path, **reply):
    page.route(f"**/api/v1/{path}*", lambda route: route.fulfill(**reply))


def amend(page, path, change):
    page.route(f"**/api/v1/{path}*", lambda route: route.fulfill(json=change(route.fetch().json())))


def copied_markdown(page):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.evaluate("window.realClipboard ??= navigator.clipboard")
    button(page, "Copy as Markdown").click()
    expect(button(page, "Copied")).to_be_visible()
    return page.evaluate("realClipboard.readText()")


def test_the_keyboard_finds_nodes_and_columns_and_history_retraces_them(page, visit):
    visit()
    page.wait_for_selector(READY)
    assert 3 < page.locator("[data-node]").count() < 25

    page.keyboard.type("/STG_pay")
    page.keyboard.press("Enter")
    expect(centre(page)).to_contain_text("stg_payments")

    page.keyboard.type("/goods_am")
    expect(page.get_by_role("treeitem").first).to_contain_text("goods_amount")
    page.keyboard.press("Enter")
    assert query_of(page) == {"mode": ["columns"], "node": [ORDERS], "column": ["goods_amount"]}
    expect(page.locator(".graph")).to_have_attribute("data-mode", "columns")

    page.go_back()
    expect(centre(page)).to_contain_text("stg_payments")
    page.go_forward()
    expect(centre(page)).to_contain_text("fct_orders")

    page.keyboard.press("/")
    for key in ("Escape", "ArrowLeft", "ArrowDown", "ArrowDown", "ArrowRight", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    assert query_of(page)["node"][0].startswith("source.outfitter.billing.")


def test_several_columns_light_up_their_sql(page, visit):
    visit(f"node={ORDERS}&mode=columns&inspect={ORDERS}")
    button(page, "Pick columns").click()
    page.get_by_role("option", name="goods_amount").click()
    page.keyboard.type("shipping")
    page.keyboard.press("Enter")
    page.keyboard.press("Escape")
    button(page, "Upstream").click()
    page.get_by_label("Depth").select_option("1")
    page.reload()

    lit = page.locator(".sql [data-role=value]")
    expect(lit).to_contain_text(["sum(line_amount) as goods_amount", "baskets.goods_amount", "shipping_fee"])
    expect(page.locator('[data-node="model.outfitter.int_priced_lines"]')).to_be_visible()
    expect(page.locator(f'[data-node="{AWARD}"]')).to_have_count(0)
    page.keyboard.press("Escape")
    expect(page.get_by_role("region", name="Details")).to_have_count(0)


def test_impact_stays_in_view_and_is_copied(page, visit):
    page.set_viewport_size({"width": 1000, "height": 500})
    visit(f"node={ORDERS}&mode=impact")
    button(page, "Pick a column").click()
    page.get_by_role("option", name="goods_amount").click()
    page.get_by_label("Change", exact=True).select_option("rename")
    expect(page.get_by_text("Type the new name")).to_be_visible()
    page.get_by_label("New name").fill("goods")
    page.keyboard.press("Enter")

    listed = page.get_by_role("region", name="Affected consumers")
    expect(listed.locator(".entry").first).to_contain_text(re.compile("award_points.*breaks.*goods_amount"))
    button(listed, "loyalty_points.award_points").click()
    expect(page.locator(".sql [data-role]", has_text="goods_amount").first).to_be_in_viewport()
    expect(listed.locator(".entry").first).to_be_in_viewport()
    expect(page.get_by_role("tree")).to_have_count(0)

    button(page, "By owner").click()
    text = copied_markdown(page)
    assert text.startswith("## Impact: rename fct\\_orders.goods\\_amount to goods\n\n### Loyalty\n")
    assert "| loyalty\\_points.award\\_points | task | breaks | 1 | Loyalty |" in text


def test_sql_opens_at_the_line_that_names_the_column(page, visit):
    visit(f"node=model.outfitter.stg_orders&mode=impact&column=status&inspect={ORDERS}")
    expect(page.locator(".sql [data-role]", has_text="status")).to_be_in_viewport()
    button(page, "2 of 2 ↓").click()
    expect(page.locator(".sql [data-role]", has_text="select *")).to_be_in_viewport()


def test_a_whole_table_can_change_and_tests_are_folded(page, visit):
    visit(f"node={ORDERS}&mode=impact&change=logic")
    expect(page.locator(".tally")).to_contain_text("drifts")
    page.get_by_label("Change", exact=True).select_option("drop")
    unique = page.get_by_text("unique_fct_orders_order_id", exact=True)
    expect(unique).to_be_attached()
    expect(unique).to_be_hidden()
    page.locator("summary", has_text="will break").click()
    expect(unique).to_be_visible()


def test_a_name_can_be_typed_where_columns_are_incomplete(page, visit):
    amend(page, "explorer/detail", lambda found: found | {"columns": [], "columns_complete": False})
    visit(f"node={ORDERS}&mode=columns")
    button(page, "Pick columns").click()
    page.get_by_label("Column name").fill("channel")
    page.keyboard.press("Enter")
    assert query_of(page)["column"] == ["channel"]


def test_users_text_stays_text_and_is_copied_without_the_clipboard_api(page, visit):
    def renamed(found):
        return found | {"affected_nodes": [found["affected_nodes"][0] | {"id": "x", "name": MARKUP}]}

    amend(page, "impact", renamed)
    amend(page, "explorer/detail", lambda found: found | {"description": MARKUP, "sql": MARKUP, "highlights": []})
    visit(f"node={ORDERS}&mode=impact&column=goods_amount&inspect={ORDERS}")
    expect(page.get_by_text(MARKUP, exact=True)).to_have_count(2)
    button(page, "SQL").click()
    expect(page.locator(".sql")).to_have_text(MARKUP)
    assert page.locator("img").count() == 0

    page.evaluate("window.realClipboard = navigator.clipboard; delete Navigator.prototype.clipboard")
    assert r"| \</script\>\<img src=x\> \| \*a\* \[b\](c) |" in copied_markdown(page)


def test_open_breaks_say_whose_they_are_and_what_they_hold(page, visit, demo_url):
    visit("mode=breaks")
    expect(page.get_by_text("No open breaks")).to_be_visible()

    impact = page.request.get(f"{demo_url}/api/v1/impact?table={ORDERS}&column=goods_amount&change=drop").json()
    broken = {"node": impact["affected_nodes"][0], "since": "2025-04-02T12:00:00Z", "dags": ["held_dag"]}
    answer(page, "explorer/breaks", json=[broken])
    page.reload()
    expect(page.get_by_role("article")).to_contain_text(re.compile("award_points.*Since.*2025.*Loyalty.*held_dag"))
    button(page, "loyalty_points.award_points").click()
    button(page, "Centre").click()
    expect(centre(page)).to_have_attribute("data-node", AWARD)


def test_the_tree_of_a_large_estate_shows_a_page_at_a_time(page, visit):
    facts = {"tool": "dbt", "type": "model", "materialization": "view", "owner": None, "group": "all", "parents": []}
    nodes = [facts | {"id": f"m{n}", "name": f"model_{n}"} for n in range(5000)]
    answer(page, "explorer/overview", json={"project": "big", "nodes": nodes, "notes": ["The artifacts are old."]})
    visit()
    expect(page.locator(".banner")).to_have_text("The artifacts are old.")
    page.get_by_role("treeitem", name="4950 more").click()
    expect(page.get_by_role("treeitem")).to_have_count(103)
    page.get_by_label("Search").fill("model_4")
    expect(page.get_by_role("treeitem").first).to_have_attribute("title", "model_4")
    assert page.get_by_role("treeitem").count() < 20


def test_a_dag_opens_on_its_tasks_and_an_unknown_one_says_why(page, visit):
    visit("dag=loyalty_points&task=not_yet")
    expect(page.get_by_text("No lineage for loyalty_points.not_yet yet")).to_be_visible()
    button(page, "Show its DAG").click()
    expect(centre(page)).to_have_attribute("data-node", AWARD)
    visit("dag=not_yet&depth=-3&mode=nonsense")
    button(page, "Explore the estate").click()
    page.wait_for_selector(READY)


@pytest.mark.parametrize(
    ("path", "reply", "message"),
    [
        ("overview", {"json": {"project": "", "nodes": [], "notes": []}}, "No lineage yet"),
        ("overview", {"status": 401}, "You are not logged in"),
        ("paths", {"status": 502, "body": "Bad gateway"}, "The server did not answer"),
        ("detail", {"json": {}}, "Something went wrong"),
    ],
    ids=["empty", "lost login", "failed request", "fault while drawing"],
)
def test_trouble_gets_a_message_and_a_way_on(page, visit, path, reply, message):
    answer(page, f"explorer/{path}", **reply)
    visit(f"node={ORDERS}&mode=columns&column=channel&inspect={ORDERS}")
    expect(page.get_by_role("heading", name=message)).to_be_visible()
    page.errors.clear()
    page.unroute_all()
    page.get_by_role("button", name=re.compile("again")).click()
    page.wait_for_selector(READY)
    expect(page.locator(".sql")).to_contain_text("channel")


def test_in_a_frame_it_follows_the_theme_and_links_back(page, demo_url):
    html = page.request.get(demo_url).text().replace('"airflow": null', '"airflow": "/team/"')
    page.route(f"{demo_url}/?*", lambda route: route.fulfill(content_type="text/html", body=html))
    host = f'<html class=dark><iframe width=1000 height=500 src="/?inspect={AWARD}"></iframe>'
    page.route("**/host", lambda route: route.fulfill(content_type="text/html", body=host))
    page.goto(f"{demo_url}/host")
    frame = page.frame_locator("iframe")
    expect(frame.locator("html")).to_have_attribute("data-theme", "dark")
    page.evaluate("document.documentElement.className = 'light'")
    button(frame, "Use the dark theme").click()
    expect(frame.locator("html")).to_have_attribute("data-theme", "dark")

    run = frame.get_by_role("link", name="manual__")
    expect(run).to_have_attribute("href", "/team/dags/loyalty_points/runs/manual__2025-04-01T09%3A00%3A00%2B00%3A00")
    frame.get_by_role("link", name="award_points").click()
    expect(page).to_have_url(f"{demo_url}/team/dags/loyalty_points/tasks/award_points")
