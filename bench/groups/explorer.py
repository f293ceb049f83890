"""the lineage page in Chromium on 5,000 models, against the same page on the demo"""

from __future__ import annotations

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from urllib.parse import urlencode

import duckdb
from playwright.sync_api import Browser, Error, Page, sync_playwright

from bench.artifacts import node_id, write_artifacts
from bench.figures import Bench, Figure, ratio
from bench.generator import generate
from bench.generator.tables import Table
from bench.processes import REPO, BenchError, progress, run, serving

_MODELS, _USUAL_DESCENDANTS = 5000, 20
_FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
# The page's own clock, from the navigation or the last click to the frame that follows a drawing.
_STOPWATCH = """
let start = 0, stop;
const wind = () => { window.lap = new Promise((resolve) => { stop = resolve; }); };
wind();
addEventListener("click", (event) => { start = event.timeStamp; wind(); }, true);
new MutationObserver(() => requestAnimationFrame(() => setTimeout(() => stop(performance.now() - start))))
  .observe(document, { subtree: true, attributeFilter: ["data-draws"] });
"""


def measure(bench: Bench) -> Iterator[Figure]:
    layout = generate(_MODELS, bench.project.seed)
    below = {name: len(names) for name, names in layout.descendants().items()}
    usual = min(layout.models, key=lambda model: abs(below[model.name] - _USUAL_DESCENDANTS))
    hub = max(layout.models, key=lambda model: below[model.name])
    demo, large = _demo(bench.scratch / "demo"), write_artifacts(layout, bench.scratch / "generated")

    def figures(place: str, demo_url: str, large_url: str) -> Iterator[Figure]:
        yield ratio(f"{place}: usable", *_opening(browser, [large_url, demo_url], bench.repeats), limit=3)
        for model in (usual, hub):
            times = _choosing(browser, large_url, model, bench.repeats)
            name = f"{place}: choose a column, {below[model.name]} below"
            yield Figure(name, median(times), " ms", 200, f"the slowest {max(times):.0f} ms")

    with _chromium() as browser:
        with serving(demo) as demo_url, serving(large) as large_url:
            yield from figures("served", f"{demo_url}/", f"{large_url}/")
        files = []
        for name, root, limit in (("the demo", demo, 2), (f"{_MODELS:,} models", large, 15)):
            file = root / "lineage.html"
            cost = run("foreshock", "build-app", "--out", file, cwd=root)
            detail = f"written in {cost.seconds:.1f} s, {cost.peak_mb:.0f} MB of memory"
            yield Figure(f"offline: size for {name}", file.stat().st_size / 1e6, " MB", limit, detail)
            files.append(file.as_uri())
        yield from figures("offline", *files)


def _opening(browser: Browser, urls: list[str], repeats: int) -> list[float]:
    """Median seconds, with a warm server and a cold browser cache. Turns alternate, and the first is not counted."""
    turns = []
    for _ in range(repeats + 1):
        turns.append([])
        for url in urls:
            with _opened(browser, url) as page:
                turns[-1].append(page.evaluate("window.lap") / 1000)
    progress(f"The very first visit took {turns[0][0]:.1f} s, and on the demo {turns[0][1]:.1f} s.")
    return [median(each) for each in zip(*turns[1:], strict=True)]


def _choosing(browser: Browser, url: str, model: Table, repeats: int) -> list[float]:
    """Milliseconds from the click, each time for another column, and first for the key, which goes furthest."""
    times = []
    for column in model.columns[:repeats]:
        with _opened(browser, f"{url}?{urlencode({'mode': 'columns', 'node': node_id(model)})}") as page:
            page.get_by_role("button", name="Pick columns").click()
            page.get_by_role("option").get_by_text(column.name, exact=True).click()
            page.locator(".graph-column[data-chosen=true]").wait_for()
            times.append(page.evaluate("window.lap"))
    return times


@contextmanager
def _opened(browser: Browser, url: str) -> Iterator[Page]:
    with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
        context.add_init_script(_STOPWATCH)
        context.set_default_timeout(90_000)
        page = context.new_page()
        page.goto(url)
        page.locator("[data-ready=true]").wait_for()
        yield page


@contextmanager
def _chromium() -> Iterator[Browser]:
    if not (program := shutil.which("chromium")):
        raise BenchError("`chromium` is not on PATH")
    try:
        with sync_playwright() as driver, driver.chromium.launch(executable_path=program, args=_FLAGS) as browser:
            yield browser
    except Error as error:
        raise BenchError(error.message) from None


def _demo(root: Path) -> Path:
    left_out = shutil.ignore_patterns("package*.yml", "dbt_packages", "target", ".foreshock", "*.duckdb*")
    shutil.copytree(REPO / "examples" / "outfitter", root, ignore=left_out)
    with duckdb.connect(root / "warehouse.duckdb") as warehouse:
        warehouse.execute((root / "raw_data.sql").read_text())
    run("dbt", "build", "--quiet", "--exclude-resource-type", "test", cwd=root)
    run("dbt", "docs", "generate", "--quiet", cwd=root)
    return root
