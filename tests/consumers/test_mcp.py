import asyncio
import shutil
import sqlite3
import sys
from contextlib import closing

import pytest
from mcp import Client, StdioServerParameters

from foreshock._agents import answers
from foreshock._agents.server import build_server
from foreshock._agents.tools import Tools
from foreshock._project.compiling import Compiling
from support.dbt import environment
from support.demo import built_demo
from support.estates import ask, model, source, world


@pytest.fixture
def demo(tmp_path_factory, copy_project):
    return copy_project(built_demo(tmp_path_factory)).root


def session(server, *calls):
    async def talk():
        async with Client(server) as client:
            tools = (await client.list_tools()).tools
            results = await asyncio.gather(*(client.call_tool(name, arguments) for name, arguments in calls))
            return client.instructions, tools, [(each.is_error, each.content[0].text) for each in results]

    return asyncio.run(talk())


def stored(root):
    with closing(sqlite3.connect(root / ".foreshock/store.db")) as store:
        return list(store.iterdump())


def test_an_agent_asks_over_stdio_and_nothing_is_recorded(demo):
    before = stored(demo)
    (demo / "reports").mkdir()
    (demo / "reports/weekly.sql").write_text("select\n  status\nfrom prod.stg_orders")
    (demo / "foreshock.yml").write_text("scan: reports\n")
    shutil.copytree(demo / "target", demo / "earlier")
    command = ["-m", "foreshock", "mcp", "--no-compile", "--project-dir", str(demo)]
    instructions, tools, (dropped, traced, checked, mistyped, unknown) = session(
        StdioServerParameters(command=sys.executable, args=command, env=environment({})),
        ("impact", {"table": "stg_orders", "column": "status", "change": "drop"}),
        ("lineage", {"table": "stg_orders", "column": "status"}),
        ("check", {"state": "earlier"}),
        ("impact", {"table": "stg_order"}),
        ("lineage", {"table": "stg_orders", "column": "statu"}),
    )
    assert "call `impact`" in instructions
    assert {tool.name: tool.annotations.read_only_hint for tool in tools} == dict.fromkeys(
        ("impact", "lineage", "check"), True
    )
    assert dropped[1].splitlines()[1].startswith("breaks ")
    assert "reports/weekly.sql:2 `status` in SELECT" in dropped[1]
    assert "shop.orders [dbt source]" in traced[1]
    assert checked[1].startswith("PASSED")
    assert (mistyped[0], "stg_orders" in mistyped[1], unknown[0], "status" in unknown[1]) == (True,) * 4
    assert stored(demo) == before


def test_more_nodes_than_the_limit_cannot_be_asked_for(tmp_path):
    _, _, [(is_error, text)] = session(
        build_server(Tools(str(tmp_path), Compiling())), ("impact", {"table": "a", "limit": 101})
    )
    assert (is_error, "less than or equal to 100" in text) == (True, True)


def test_without_a_project_the_tools_say_so(tmp_path):
    server = build_server(Tools(str(tmp_path), Compiling()))
    _, _, results = session(server, ("impact", {"table": "a"}), ("check", {}))
    assert [(is_error, "dbt_project.yml" in text) for is_error, text in results] == [(True, True)] * 2


def test_an_answer_is_bounded_and_has_the_gravest_first():
    starred = [model(f"m{number}", "select * from orders") for number in range(200)]
    estate = world(source("orders", "id, status"), *starred, model("last", "select id,\nstatus from m199"))
    lines = answers.of_impact(ask(estate, "drop orders.status").report(), 5).splitlines()
    assert lines[:2] == ["drop orders.status: 1 breaks, 200 reshaped.", "breaks last [dbt model]"]
    assert lines[2].startswith("  last.sql:2 `status`")
    assert (len(lines), lines[-1][:32]) == (9, "... and 196 more (196 reshaped).")
