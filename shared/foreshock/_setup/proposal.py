"""What `foreshock init` proposes for a project. Working it out writes nothing."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from foreshock._config import CONFIG_FILE, Production
from foreshock._project import Project
from foreshock._project.health import Setup
from foreshock._project.layout import read_layout
from foreshock._readers.dbt import read_settings
from foreshock._setup.edits import Edit, scalar
from foreshock._setup.installation import origin_for
from foreshock._setup.neighbours import MOST_FILES, Neighbours
from foreshock._setup.packages import PackageList
from foreshock._setup.profiles import targets_of
from foreshock._words import some
from foreshock.errors import ForeshockError


class Step(NamedTuple):
    why: str
    command: str


class Proposal:
    def __init__(self, folder: str) -> None:
        self._setup = Setup(Project(folder))
        self.root = self._setup.root
        if not (self.root / "dbt_project.yml").is_file():
            raise ForeshockError(f"{self.root} has only dbt's artifacts. Run this in the folder with dbt_project.yml.")
        self._layout = read_layout(self.root, self._setup.project.cache)
        self._targets = targets_of(self.root, str(read_settings(self.root / "dbt_project.yml").get("profile")))
        self._neighbours = Neighbours(self.root)
        self._checks = {each.name: each for each in self._setup.checks("dbt package", "dbt plugin", CONFIG_FILE)}
        self.warnings: list[str] = []
        package = self._package_edits()
        self.edits = [*package, *self._config_edits()]
        if (plugin := self._checks["dbt plugin"]).status != "ok":
            self.warnings.append(f"`dbt run` is checked only where dbt can import Foreshock. {plugin.message}")
        if (config := self._checks[CONFIG_FILE]).status != "ok":
            self.warnings.append(config.message)
        self.next_steps = list(self._steps(bool(package) or self._checks["dbt package"].status != "ok"))

    def _package_edits(self) -> list[Edit]:
        packages, origin = PackageList(self.root), origin_for(self.root)
        listed = packages.ours(origin.entry.get("git"), self._checks["dbt package"].status == "ok")
        if listed is None:
            self.warnings += origin.warnings
            return [*origin.copies, packages.adding(origin.entry)]
        if listed == origin.entry:
            return origin.copies
        path, commit = str(listed.get("local", "")), origin.entry.get("revision")
        if "{{" not in path and not (self.root / path).is_dir():
            self.warnings.append(f"{packages.file} lists {path}, which is gone. Remove it, and run this again.")
        elif commit and "git" in listed and listed.get("revision") != commit:
            self.warnings.append(f"Foreshock is installed from commit {commit}. Check `revision` in {packages.file}.")
        return []

    def _config_edits(self) -> list[Edit]:
        if os.path.lexists(self.root / CONFIG_FILE):
            return []
        if self._neighbours.is_too_large:
            self.warnings.append(
                f"The repository has over {MOST_FILES:,} files, so it was not searched. "
                f"List the folders of dashboards, notebooks and scripts under `scan:` in {CONFIG_FILE}."
            )
        sections = ["\n".join(lines) for lines in (self._production(), self._scan(), self._contracts()) if lines]
        text = "\n\n".join(sections) + "\n"
        return [Edit(CONFIG_FILE, "What was found in and around the project", None, text.encode())] if sections else []

    def _production(self) -> list[str]:
        production, names = self._targets.production(), list(self._targets.schemas)
        if production is None or (production.schema is None and self._targets.schemas[production.target] is None):
            self.warnings.append(
                f"profiles.yml{f', with {some(names)},' if names else ''} does not tell where production is built. "
                f"So that its readers count, put `production: {{target: NAME, schema: NAME}}` in {CONFIG_FILE}."
            )
        if production is None or production == Production():
            return []
        lines = ["# Where dbt builds production.", "production:", f"  target: {scalar(production.target)}"]
        return [*lines, f"  schema: {scalar(production.schema)}"] if production.schema else lines

    def _scan(self) -> list[str]:
        paths = self._neighbours.consumers(self._layout.name, self._targets.adapter or "", self._tables())
        heading = ["# These read the project's tables, and count in every answer.", "scan:"]
        return [*heading, *(f"  - {scalar(path)}" for path in paths)] if paths else []

    def _contracts(self) -> list[str]:
        files = self._neighbours.contracts()
        entries = (line for file in files for line in (f"#   - file: {scalar(file)}", "#     source: SOURCE.TABLE"))
        heading = ["# To follow a contract's fields into dbt, name the source that it lands in.", "# contracts:"]
        return [*heading, *entries] if files else []

    def _files(self, *suffixes: str) -> list[PurePosixPath]:
        paths = map(PurePosixPath, sorted(self._layout.source_files(self.root)))
        return [path for path in paths if path.suffix in suffixes]

    def _tables(self) -> set[str]:
        """From the files too, since a fresh clone has no manifest."""
        names = {path.stem for path in self._files(".sql", ".py", ".csv")}
        if not isinstance(manifest := self._setup.loaded, ForeshockError):
            names.update(node.alias or node.name for node in manifest.nodes.values())
            names.update(source.identifier or source.name for source in (manifest.sources or {}).values())
        return {name.lower() for name in names}

    def _steps(self, needs_deps: bool) -> Iterator[Step]:
        if self.root.resolve() != Path.cwd():
            yield Step("Go to the project", shlex.join(["cd", os.path.relpath(self.root)]))
        if needs_deps:
            yield Step("Install the package", "dbt deps")
        yield Step("Record a baseline; from now on each run is checked", "dbt build")
        yield Step("Tell Foreshock the columns of your sources", "dbt docs generate")
        folder = self._layout.folders[0][0] if self._layout.folders else ""
        models = [path.stem for path in self._files(".sql") if path.is_relative_to(folder)]
        model = min(models, key=lambda name: not name.startswith("stg"), default="MODEL")
        yield Step("Ask who reads a model; add --column NAME --change drop", shlex.join(["foreshock", "impact", model]))
        if dags := self._neighbours.dag_paths:
            why = f"Count the DAGs in {dags[0]}: install Foreshock beside Airflow, run this there, and share its store"
            yield Step(why, "foreshock airflow sync")
        yield Step("Check each pull request in CI", "foreshock check --base origin/main")
