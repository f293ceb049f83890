"""`dbt run -s` of a model that gained a column, with the package against without it"""

from __future__ import annotations

import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import yaml

from bench.figures import Bench, Figure, memory
from bench.generator.layers import path_of
from bench.generator.tables import Table
from bench.processes import REPO, BenchError, Cost, interleave, run
from foreshock._cache import STATE_FOLDER


@dataclass
class _Checkout:
    root: Path
    hooked: bool
    edits: int = 0

    def edit_and_run(self, model: Table, forget: bool = False) -> Cost:
        """Each edit is a new one, so that neither dbt nor Foreshock has seen it."""
        self.edits += 1
        edited = model.sql.replace("select * from final", f"select *, 1 as added_{self.edits} from final")
        (self.root / path_of(model)).write_text(edited)
        if forget:
            shutil.rmtree(self.root / STATE_FOLDER, ignore_errors=True)
        cost = run("dbt", "run", "-s", model.name, cwd=self.root)
        if self.hooked != (f"added_{self.edits}" in cost.output):
            raise BenchError(f"the hook, and it alone, should have reported the new column:\n{cost.output}")
        return cost


def measure(bench: Bench) -> Iterator[Figure]:
    project = bench.project
    usual, hub = project.model_with(20), project.hub
    plain = _Checkout(project.copy(bench.scratch / "plain"), hooked=False)
    hooked = _Checkout(project.copy(bench.scratch / "hooked"), hooked=True)
    (hooked.root / "packages.yml").write_text(yaml.safe_dump({"packages": [{"local": str(REPO / "dbt_package")}]}))
    run("dbt", "deps", cwd=hooked.root)
    # Fills dbt's parse cache, and records the baseline that everyday use would have left.
    for checkout in (plain, hooked):
        run("dbt", "run", "-s", f"{usual.name}+", f"{hub.name}+", cwd=checkout.root)

    added_memory = []
    cases = [("", usual, False, 10), ("hub, ", hub, False, None), ("first run, ", usual, True, None)]
    for case, model, first, limit in cases:
        turns = {str(each.root): partial(each.edit_and_run, model, forget=first) for each in (plain, hooked)}
        without, within = interleave(bench.repeats, turns).values()
        yield _overhead(f"hook, {case}{len(project.descendants[model.name])} descendants", within, without, limit)
        added_memory.append(within.peak_mb - without.peak_mb)
    yield memory("peak memory that the hook adds to dbt", max(added_memory), "the most of the three cases")


def _overhead(name: str, within: Cost, without: Cost, limit: float | None) -> Figure:
    cpu = within.cpu_seconds / without.cpu_seconds - 1
    detail = f"{within.seconds:.2f} s against {without.seconds:.2f} s; CPU time {cpu:+.1%}"
    return Figure(name, 100 * (within.seconds / without.seconds - 1), "%", limit, detail)
