"""Contracts and deprecations in the page."""

from datetime import date

import pytest

from foreshock._estate.facts import Deprecation
from foreshock._explorer import describe
from foreshock._explorer.page import page as html
from foreshock._explorer.snapshot import Snapshot
from foreshock._project import Project
from support import estates
from support.offline import ask, differences, every_question, opened
from support.tied import tied_project

SEVERAL_OR_JSON = ("address", "email", "device")


def test_a_field_is_found_followed_and_judged_as_the_engine_does(offline_page, tmp_path):
    world, notes = Project(tied_project(tmp_path)).with_contracts()
    file = tmp_path / "lineage.html"
    file.write_text(html({"mode": "offline", "snapshot": Snapshot(world, notes).packed()}, "shop"), "utf-8")
    order, event = (world.estate.find(name).id for name in ("order.json", "event.json"))
    page = opened(offline_page, file, f"?node={order}&inspect={order}")
    assert "Where it <b>stands</b>." in page.inner_text(".facts")
    assert page.inner_text(".facts .badge") == "deprecated"
    page.get_by_role("button", name="orderStatus").click()
    page.wait_for_selector('[data-node="model.shop.stg_orders"] .graph-column[title=status]')

    assert ask(page, "searchColumns", [["orderst"]]) == [[{"node": order, "column": "orderStatus"}]]
    [edges] = ask(page, "paths", [[[{"node": event, "column": "email"}], "downstream", 9]])
    assert [edge["to"] for edge in edges] == [{"node": "model.shop.emails", "column": "email"}]
    questions = every_question(world, ["drop", "rename", "logic"])
    judged = [each for each in questions if each["node"] not in (order, event) or each["column"] not in SEVERAL_OR_JSON]
    assert differences(page, world, judged) == []
    with pytest.raises(Exception, match="Ask `foreshock impact`"):
        ask(page, "impact", [[{"node": event, "column": "email", "change": "drop", "to": None}]])


def test_a_columns_deprecation_is_put_in_words():
    mark = Deprecation("STATUS", "state", date(2030, 1, 2), date(2030, 3, 4))
    world = estates.world(estates.source("orders", "id, status, state", deprecations=(mark,)))
    [(name, facts)] = describe.detail(world, "orders").column_facts.items()
    assert name == "status"
    assert facts.deprecation == "Deprecated on 2030-01-02. To be removed on 2030-03-04. Use `state`."
