"""Real Chromium in real Airflow, behind a URL prefix. Only the API server runs: no task has to."""

import re
import shutil
from contextlib import suppress

import httpx
import pytest

from foreshock._store import Environment, open_store
from stack.airflow import Airflow
from stack.processes import HOST, Processes, free_port
from support import REPO, require_program
from support.browser import READY, chromium, watched_page
from support.demo import browser_environment, built_demo
from support.installs import Virtualenv, release

DAG, TASK = "loyalty_points", "award_points"
TASK_NODE, ITS_INPUT = f"airflow.{DAG}.{TASK}", "model.outfitter.fct_orders"


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


_SLOW = [pytest.param(name, marks=pytest.mark.slow) for name in ("oldest", "installed")]


@pytest.fixture(scope="module", params=["airflow-3.3", *_SLOW])
def venv(request, tmp_path_factory):
    if request.param == "installed":
        return Virtualenv(tmp_path_factory.mktemp("venv"), "apache-airflow").add(release(tmp_path_factory).wheel).root
    return require_program(REPO / ".venvs" / request.param / "bin" / "airflow").parent.parent


@pytest.fixture(scope="module")
def airflow(venv, browser, tmp_path_factory):
    """With the example DAGs, which discovery joins to what dbt's hook recorded of the demo."""
    home = tmp_path_factory.mktemp("airflow")
    shutil.copytree(built_demo(tmp_path_factory).root / ".foreshock", home / "state")
    shutil.copytree(REPO / "examples" / "dags", home / "dags")
    store = f"sqlite:///{home}/state/store.db"
    # Only the connection's kind and database are read, so nothing listens there.
    env = browser_environment() | {"AIRFLOW_CONN_WAREHOUSE": f"postgres://{HOST}:{free_port()}/warehouse"}
    with Processes(home / "logs") as processes:
        airflow = Airflow(venv, home, f"sqlite:///{home}/airflow.db", processes, prefix="/team/airflow", env=env)
        airflow.configure({"foreshock": {"store": store}})
        airflow.migrate()
        airflow.command("dags", "reserialize")
        airflow.start_api_server()
        processes.wait_for("the API server", lambda: answers(f"{airflow.url}/api/v2/version"))
        processes.wait_for("discovery", lambda: has_sensor(store))
        yield airflow


def answers(url):
    with suppress(httpx.HTTPError):
        return httpx.get(url, trust_env=False).is_success


def has_sensor(store):
    return any(node.id == f"airflow.{DAG}.inputs_ok" for node in open_store(url=store).consumers(Environment.named()))


@pytest.fixture(scope="module")
def login(airflow, browser):
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(f"{airflow.url}/")
        page.locator("input[name=username]").fill("admin")
        page.locator("input[name=password]").fill(airflow.password)
        page.locator("button[type=submit]").click()
        page.get_by_role("link", name="Lineage").wait_for()
        return context.storage_state()


@pytest.fixture
def page(browser, login):
    """Airflow's own console errors are not ours to mend."""
    with watched_page(browser, storage_state=login, counts=lambda source: "/foreshock/" in source) as opened:
        yield opened


def explorer(page):
    frame = page.frame_locator("iframe[title=Lineage]")
    frame.locator(READY).wait_for()
    return frame


def open_tab(page, url):
    page.goto(url)
    page.locator("a[href*='plugin/foreshock-']", has_text="Lineage").click()
    return explorer(page)


def drawn(frame, selector=""):
    return set(frame.locator(f".graph [data-node]{selector}").evaluate_all("all => all.map(e => e.dataset.node)"))


def test_a_dags_tab_opens_on_what_it_reads_and_writes(airflow, page):
    frame = open_tab(page, f"{airflow.url}/dags/load_page_views")
    assert drawn(frame) >= {
        "model.outfitter.dim_customers.v1",
        "airflow.load_page_views.identify_visitors",
        "source.outfitter.web.page_views",
    }


def test_a_tasks_tab_opens_on_the_task_and_links_back_to_its_dag(airflow, page):
    frame = open_tab(page, f"{airflow.url}/dags/{DAG}/tasks/{TASK}")
    assert drawn(frame, "[data-centre=true]") == {TASK_NODE}
    assert ITS_INPUT in drawn(frame)

    frame.locator(f"[data-node='{TASK_NODE}'] .graph-face").click()
    frame.locator(f"a[href$='dags/{DAG}']").first.click()
    page.wait_for_url(f"{airflow.url}/dags/{DAG}")
    page.locator("iframe[title=Lineage]").wait_for(state="detached")
    assert page.locator("a[href$='plugin/foreshock-dag']").is_visible()


def test_the_navigation_opens_the_estate_in_airflows_theme(airflow, page):
    page.goto(f"{airflow.url}/")
    page.get_by_role("link", name="Lineage").click()
    frame = explorer(page)
    assert drawn(frame)
    assert not is_dark(frame)

    page.get_by_role("button", name="User").click()
    page.get_by_role("menuitem", name="Appearance").click()
    page.get_by_role("menuitemradio", name="Dark").click()
    frame.locator("html[data-theme=dark]").wait_for()
    assert is_dark(frame)


def test_the_refresh_plan_is_badged_and_copied_within_airflows_frame(airflow, page):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    frame = open_tab(page, f"{airflow.url}/dags/{DAG}")
    query = "?mode=impact&node=model.outfitter.ledger&change=logic&list=plan"
    frame.locator("body").evaluate("(_, query) => { location.search = query; }", query)
    frame.locator("[data-node='model.outfitter.daily_revenue'] .drop").wait_for()
    frame.get_by_role("button", name="Copy commands").click()
    frame.get_by_role("button", name="Copied").wait_for()
    assert page.evaluate("navigator.clipboard.readText()").startswith("dbt run --select ledger daily_revenue ")


def is_dark(frame):
    colour = frame.locator("body").evaluate("body => getComputedStyle(body).backgroundColor")
    return max(map(int, re.findall(r"\d+", colour)[:3])) < 128


def test_a_lost_login_is_explained(airflow, page):
    frame = open_tab(page, f"{airflow.url}/dags/{DAG}/tasks/{TASK}")
    page.context.clear_cookies()
    frame.locator(f"[data-node='{ITS_INPUT}'] .graph-face").click()
    frame.get_by_text(re.compile("log in|login", re.IGNORECASE)).first.wait_for()
    assert all("401" in error for error in page.errors)
    page.errors.clear()
