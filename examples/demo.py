"""Shows Foreshock stopping a breaking `dbt run`, on a copy of the example project. Run it with `make demo`."""

from __future__ import annotations

import argparse
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import duckdb
from rich.console import Console

from stack.outfitter import copy_project

REPO = Path(__file__).resolve().parent.parent
EXAMPLE = REPO / "examples" / "outfitter"

STG_ORDERS = "models/staging/stg_orders.sql"
FCT_ORDERS = "models/core/fct_orders.sql"
ORDERS_API = "contracts/orders_api.yml"
FIXES = {
    FCT_ORDERS: ("orders.status,", "orders.order_status as status,"),
    "models/core/fct_order_lines.sql": ("where orders.status", "where orders.order_status"),
    "models/operations/open_orders.sql": ("where status", "where order_status"),
    "models/staging/_models.yml": ("name: status", "name: order_status"),
}

console = Console(markup=False, highlight=False, emoji=False)


class OffScript(Exception):
    """Something other than the story happened."""


@dataclass
class Demo:
    root: Path

    def play(self) -> None:
        self.build()
        self.harmless_edit()
        self.breaking_edit()
        self.fix()
        self.beyond_dbt()
        self.before_dbt()
        heading("That is all", f"The copy stays in {os.path.relpath(self.root)}. examples/README.md has edits to try.")

    def build(self) -> None:
        heading(
            "1. A working project",
            "An outdoor shop's dbt project, on DuckDB. Foreshock is one entry in its packages.yml. "
            "First we load the sources and build everything.",
        )
        copy_project(self.root)
        self.sql((self.root / "raw_data.sql").read_text())
        # All that `dbt deps` does for a local package, without the wait.
        (self.root / "dbt_packages").mkdir()
        (self.root / "dbt_packages" / "foreshock").symlink_to(REPO / "dbt_package", target_is_directory=True)
        self.dbt("build", "--exclude-resource-type", "test", last_lines=1)

    def harmless_edit(self) -> None:
        heading("2. A harmless edit", "We add a column to stg_orders. Foreshock says one line, and dbt goes on.")
        self.edit(STG_ORDERS, "is_gift,", "is_gift,\n        shipping_cents = 0 as ships_free,")
        output = self.dbt("run", "--select", "stg_orders")
        expect("Foreshock: checked" in output, "Foreshock did not check the run")
        expect("ships_free" in self.live_columns(), "the new column was not built")

    def breaking_edit(self) -> None:
        heading(
            "3. A breaking edit",
            "We rename status to order_status. stg_orders itself is still valid SQL, so dbt alone would build it, "
            "and other teams' models would fail on their next run.",
        )
        self.edit(STG_ORDERS, "lower(status) as status,", "lower(status) as order_status,")
        output = self.dbt("run", "--select", "stg_orders", exit_code=2)
        for path in FIXES:
            expect(path in output or not path.endswith(".sql"), f"the report does not point to {path}")
        expect("status" in self.live_columns(), "stg_orders was rebuilt although the run was stopped")
        console.print("\nThe run was stopped before it built anything. The warehouse is as it was.")

    def fix(self) -> None:
        heading("4. The fix", "We mend each line that the report named, and run stg_orders with all that is below it.")
        for path, (old, new) in FIXES.items():
            self.edit(path, old, new)
        self.dbt("run", "--select", "stg_orders+", hide=" START ")
        expect("order_status" in self.live_columns(), "the rename was not built")

    def beyond_dbt(self) -> None:
        heading(
            "5. Beyond dbt",
            "No model reads fct_orders.item_count, so it looks safe to remove. But foreshock.yml now lists a folder "
            "of notebooks and a Looker project under `scan:`.",
        )
        shutil.copytree(EXAMPLE.with_name("consumers"), self.root, dirs_exist_ok=True)
        scan = (self.root / "foreshock.yml").read_text()
        (self.root / "foreshock.yml").write_text(f"{(EXAMPLE / 'foreshock.yml').read_text()}\n{scan}")
        console.print(scan)
        before = (self.root / FCT_ORDERS).read_text()
        self.edit(FCT_ORDERS, "    baskets.item_count,\n", "")
        output = self.dbt("run", "--select", "fct_orders", exit_code=2)
        for path in ("notebooks/coupons.ipynb", "looker/orders.view.lkml"):
            expect(f"--> {path}" in output, f"the report does not point to {path}")
        (self.root / FCT_ORDERS).write_text(before)
        console.print("\nA notebook and a dashboard's chart stopped the run. We put the column back.")

    def before_dbt(self) -> None:
        heading(
            "6. Before dbt",
            "foreshock.yml ties the checkout service's OpenAPI file to the source shop.orders. The service renames a "
            "field, and its own pull request learns what that does, long before any data arrives.",
        )
        self.dbt("compile", last_lines=0)
        before = (self.root / ORDERS_API).read_text()
        self.edit(ORDERS_API, "shippingCents:", "deliveryCents:")
        arguments = "contract", "diff", str(EXAMPLE / ORDERS_API), ORDERS_API, "--output", "markdown=comment.md"
        console.print("$ foreshock contract diff OLD", *arguments[3:], style="bold cyan", soft_wrap=True)
        done = subprocess.run([sys.executable, "-m", "foreshock", *arguments], cwd=self.root, env=environment())
        (self.root / ORDERS_API).write_text(before)
        expect(done.returncode == 1, f"the rename exited with {done.returncode}, not 1")
        expect("revenue_dashboard" in (self.root / "comment.md").read_text(), "the comment names no dashboard")
        console.print("\ncomment.md has the alert map, and the diagram from the field down to the revenue dashboard.")

    def edit(self, path: str, old: str, new: str) -> None:
        before = (self.root / path).read_text()
        expect(before.count(old) == 1, f"{path} does not hold `{old}` exactly once")
        after = before.replace(old, new)
        (self.root / path).write_text(after)
        console.print(path, style="bold")
        for sign, style, text, other in (("-", "red", before, after), ("+", "green", after, before)):
            for line in text.splitlines():
                if line not in other.splitlines():
                    console.print(f"  {sign} {line.strip()}", style=style, soft_wrap=True)
        console.print()

    def dbt(self, *arguments: str, exit_code: int = 0, last_lines: int | None = None, hide: str | None = None) -> str:
        """Shows dbt's output as it comes, or only its `last_lines`. Lines that hold `hide` are left out."""
        console.print("$ dbt", *arguments, style="bold cyan")
        env = environment() | {"DO_NOT_TRACK": "1", "DBT_USE_COLORS": str(console.is_terminal and not console.no_color)}
        command = [str(Path(sys.executable).with_name("dbt")), *arguments]
        lines, shown = [], last_lines is None
        with subprocess.Popen(
            command, cwd=self.root, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8"
        ) as process:
            for line in process.stdout or ():
                lines.append(line)
                if shown and not (hide and hide in line):
                    print(line, end="", flush=True)
        as_expected = process.returncode == exit_code
        if last_lines is not None:
            print(*(lines[len(lines) - last_lines :] if as_expected else lines), sep="", end="", flush=True)
        expect(as_expected, f"dbt exited with {process.returncode}, not {exit_code}")
        return "".join(lines)

    def sql(self, statement: str) -> list[tuple[str, ...]]:
        with duckdb.connect(self.root / "warehouse.duckdb") as warehouse:
            return warehouse.execute(statement).fetchall()

    def live_columns(self) -> list[str]:
        return [row[0] for row in self.sql("describe dev.stg_orders")]


def environment() -> dict[str, str]:
    return {key: value for key, value in os.environ.items() if not key.startswith(("DBT_", "FORESHOCK_"))}


def heading(title: str, text: str) -> None:
    console.print(f"\n{title}", style="bold underline")
    console.print(f"{text}\n", width=min(console.width, 100))


def expect(happened: bool, otherwise: str) -> None:
    if not happened:
        raise OffScript(otherwise)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--under", type=Path, default=REPO / ".demo", help="where to put, or replace, the copy")
    root = parser.parse_args().under.resolve() / EXAMPLE.name
    if root == EXAMPLE:
        parser.error("--under would replace the example itself")
    try:
        Demo(root).play()
    except OffScript as error:
        sys.exit(f"\nThe demo went wrong: {error}.")


if __name__ == "__main__":
    main()
