"""The generated project, built by real dbt on DuckDB once and then kept under .bench/."""

from __future__ import annotations

import hashlib
import shutil
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from pathlib import Path

import yaml

from bench.generator import Layout, generate
from bench.generator.tables import Table
from bench.processes import REPO, progress, run

HOME = REPO / ".bench"
_WAREHOUSE = "warehouse.duckdb"
_SETTINGS = {
    "dbt_project.yml": {"name": "generated", "version": "1.0.0", "profile": "generated"},
    "profiles.yml": {
        "generated": {"target": "dev", "outputs": {"dev": {"type": "duckdb", "path": _WAREHOUSE, "threads": 2}}}
    },
}


@dataclass
class Project:
    """Nothing is generated or built until it is asked for."""

    size: int
    seed: int

    @cached_property
    def layout(self) -> Layout:
        return generate(self.size, self.seed)

    @cached_property
    def descendants(self) -> dict[str, set[str]]:
        return self.layout.descendants()

    def model_with(self, descendants: int) -> Table:
        """The built model whose number of descendants is nearest to this."""
        built = [model for model in self.layout.models if model.materialization != "ephemeral"]
        return min(built, key=lambda model: abs(len(self.descendants[model.name]) - descendants))

    @property
    def hub(self) -> Table:
        return self.model_with(self.size)

    @cached_property
    def root(self) -> Path:
        """Built, compiled and catalogued, without Foreshock's package. Measurements work on a `copy`."""
        root = HOME / f"models-{self.size}-seed-{self.seed}"
        stamp = root / ".built"
        content = repr((self.layout.files, self.layout.raw_statements, _SETTINGS, version("dbt-core")))
        digest = hashlib.sha256(content.encode()).hexdigest()
        if not stamp.exists() or stamp.read_text() != digest:
            self._build(root)
            stamp.write_text(digest)
        return root

    def copy(self, destination: Path) -> Path:
        return Path(shutil.copytree(self.root, destination, ignore=shutil.ignore_patterns("logs", "run")))

    def _build(self, root: Path) -> None:
        import duckdb

        progress(f"Building {self.size:,} models with dbt in {root.relative_to(REPO)}. This is slow, and done once.")
        shutil.rmtree(root, ignore_errors=True)
        files = self.layout.files | {name: yaml.safe_dump(content) for name, content in _SETTINGS.items()}
        for name, text in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(text)
        # Small blocks keep thousands of tiny tables cheap to copy.
        with duckdb.connect(root / _WAREHOUSE, config={"default_block_size": "16384"}) as warehouse:
            for statement in self.layout.raw_statements:
                warehouse.execute(statement)
        run("dbt", "run", "--quiet", "--log-level-file=none", cwd=root)
        run("dbt", "docs", "generate", "--quiet", "--log-level-file=none", cwd=root)
