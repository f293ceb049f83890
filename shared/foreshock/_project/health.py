"""The checks of a project's set-up. To add one, write a function and put it in `CHECKS`."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from foreshock._config import CONFIG_FILE, read_config
from foreshock._estate import Estate
from foreshock._estate.addresses import identify
from foreshock._estate.aliases import Naming, alias_nodes
from foreshock._impact import World
from foreshock._project.dbt_python import import_problem, python_of
from foreshock._project.layout import read_layout
from foreshock._project.loading import Project
from foreshock._project.revision import Revision
from foreshock._readers.dbt import Manifest, load_catalog, load_manifest, read_settings, stale_files
from foreshock._readers.dbt.files import project_name
from foreshock._readers.scanning.scanned import Scanned, Unreadable
from foreshock._sql.dialects import rules_for
from foreshock._words import counted, some
from foreshock.errors import ForeshockError

Status = Literal["ok", "warning", "failed", "skipped"]


class Check(msgspec.Struct, frozen=True):
    name: str
    status: Status
    message: str
    """Unless all is well, it says what to do."""


class _Result(NamedTuple):
    status: Status
    message: str


class _NeedsError(Exception):
    """A check cannot be made until another passes."""


class Setup:
    """What several checks need, each read once."""

    def __init__(self, project: Project) -> None:
        self.project, self.root = project, project.root

    @cached_property
    def target(self) -> Path:
        return read_layout(self.root, self.project.cache).target(self.root)

    @cached_property
    def loaded(self) -> Manifest | ForeshockError:
        try:
            return load_manifest(self.target / "manifest.json")
        except ForeshockError as error:
            return error

    @property
    def manifest(self) -> Manifest:
        if isinstance(self.loaded, ForeshockError):
            raise _NeedsError("Needs the manifest.")
        return self.loaded

    @cached_property
    def scanned(self) -> Scanned | None:
        dialect = self.manifest.metadata.adapter_type or ""
        try:
            scan = self.project.memory.scan()
        except ForeshockError:
            raise _NeedsError(f"Needs {CONFIG_FILE}.") from None
        return scan.read(self.manifest.metadata.project_name or "", dialect, self.project.scopes) if scan else None

    def unreadable(self) -> list[Unreadable]:
        with suppress(_NeedsError, ForeshockError):  # The checks say why.
            return self.scanned.unreadable if self.scanned else []
        return []

    def checks(self, *only: str) -> list[Check]:
        return [Check(name, *self._run(check)) for name, check in CHECKS if name in only or not only]

    def _run(self, check: Callable[[Setup], _Result]) -> _Result:
        try:
            return check(self)
        except _NeedsError as error:
            return _Result("skipped", str(error))
        except ForeshockError as error:
            return _Result("failed", str(error))

    def world(self) -> tuple[World | None, list[str]]:
        """As much of the estate as can be read, with notes on what is missing from it."""
        try:
            return self.project.current()[0], []
        except ForeshockError:
            pass  # The checks say why.
        try:
            nodes = Revision(self.root, self.target / "manifest.json", memory=self.project.memory).nodes
        except ForeshockError:
            return None, ["How much is proven cannot be told until the artifacts can be read."]
        world = World(Estate(nodes, str(self.root)), self.project.scopes, live=False)
        return world, ["Only dbt's artifacts are counted, and nothing from the store, until the failed checks pass."]


def _manifest(setup: Setup) -> _Result:
    if isinstance(setup.loaded, ForeshockError):
        raise setup.loaded
    time = setup.loaded.metadata.time
    path = os.path.relpath(setup.target / "manifest.json", setup.root)
    return _Result("ok", path + (f", written {time:%Y-%m-%d %H:%M} UTC" if time else ""))


def _compiled(setup: Setup) -> _Result:
    models = [node for key, node in setup.manifest.nodes.items() if key.startswith("model.")]
    lacking = sorted(node.name for node in models if not node.compiled_code and node.language != "python")
    if not lacking:
        return _Result("ok", "Every model has compiled SQL")
    status: Status = "failed" if len(lacking) == len(models) else "warning"
    return _Result(status, f"The manifest holds no SQL for {some(lacking)}. Run `dbt compile`.")


def _fresh(setup: Setup) -> _Result:
    manifest = setup.manifest
    sources = read_layout(setup.root, setup.project.cache).source_files(setup.root)
    if stale := stale_files(manifest, setup.root, setup.target, sources):
        return _Result("failed", f"{some(stale)} changed since the manifest was written. Run `dbt compile`.")
    if not sources:
        return _Result("skipped", "There are no project files beside the artifacts.")
    return _Result("ok", "No file has changed since the manifest was written")


def _catalog(setup: Setup) -> _Result:
    manifest, catalog = setup.manifest, load_catalog(setup.target / "catalog.json")
    if catalog is None:
        return _Result("warning", "There is none, so sources' columns are unknown. Run `dbt docs generate`.")
    count = len(catalog.nodes or ()) + len(catalog.sources or ())
    if not count:
        return _Result("warning", "It lists no table. Run `dbt build`, then `dbt docs generate`.")
    age = "; it is older than the manifest, so it yields to the SQL" if catalog.is_older_than(manifest) else ""
    return _Result("ok", f"Columns of {counted(count, 'table')}{age}")


def _dialect(setup: Setup) -> _Result:
    adapter = setup.manifest.metadata.adapter_type or ""
    rules = rules_for(adapter)
    if rules != msgspec.structs.replace(rules_for(""), parser=rules.parser):
        return _Result("ok", adapter)
    return _Result(
        "warning",
        f"Foreshock has no rules for {adapter or 'an unnamed adapter'}, and uses lenient ones that can miss a break. "
        "Check important changes in the warehouse too.",
    )


def _package(setup: Setup) -> _Result:
    settings = read_settings(setup.root / "dbt_project.yml")
    folder = setup.root / str(settings.get("packages-install-path") or "dbt_packages")
    if (folder / "foreshock" / "dbt_project.yml").is_file():
        return _Result("ok", "Installed, so `dbt run` is checked")
    return _Result("warning", "Not installed, so `dbt run` is not checked. Run `foreshock init`, then `dbt deps`.")


def _python_side(_: Setup) -> _Result:
    """dbt often has an environment of its own, so it is that one's Python that must find us."""
    dbt = shutil.which("dbt") or shutil.which("dbt", path=os.path.dirname(sys.executable))
    if not dbt:
        return _Result("warning", "dbt is not on PATH. Activate its environment, and run this again.")
    python = python_of(dbt)
    if not python:
        return _Result("warning", f"No Python is known for {dbt}. If it is Fusion, use `foreshock check` in CI.")
    if not (problem := import_problem(python, dbt)):
        return _Result("ok", f"{dbt} can import it")
    return _Result("failed", f"{dbt} cannot import it ({problem}). Install Foreshock with the pip of {python}.")


def _config(setup: Setup) -> _Result:
    try:
        production = read_config(setup.root).production
    except ForeshockError as error:
        return _Result("failed", f"{str(error).rstrip('.')}. Mend it, or delete it to use the defaults.")
    state = "Valid" if (setup.root / CONFIG_FILE).exists() else "None, which is fine"
    return _Result("ok", f"{state}; production is the target `{production.target}`")


def _scan(setup: Setup) -> _Result:
    if not (scanned := setup.scanned):
        return _Result("ok", f"Nothing is listed under `scan:` in {CONFIG_FILE}")
    found = f"{counted(len(scanned.consumers), 'consumer')} in {counted(scanned.files_read, 'file')}"
    faults = [f"{counted(len(scanned.unreadable), 'file')} cannot be read, see below"] if scanned.unreadable else []
    faults += [f"nothing is at {some(scanned.missing)}"] if scanned.missing else []
    return _Result("warning", f"{found}; {'; '.join(faults)}.") if faults else _Result("ok", found)


def _aliases(setup: Setup) -> _Result:
    try:
        aliases = read_config(setup.root).aliases
        tables = setup.project.current()[0].estate.nodes.values() if aliases else ()
    except ForeshockError:
        raise _NeedsError(f"Needs {CONFIG_FILE} and the artifacts.") from None
    if odd := [name for table, names in aliases.items() for name in (table, *names) if not identify(name)]:
        return _Result("warning", f"No table, path or topic has a name like {some(odd)}. Correct or remove it.")
    pairs = [pair for node in alias_nodes(aliases) for pair in node.set_aliases]
    naming = Naming((node for node in tables if node.type != "table"), pairs, {each for pair in pairs for each in pair})
    if clashes := [" and ".join(dict.fromkeys(ids)) for ids in naming.clashes]:
        return _Result("warning", f"These are different tables, and stay so: {some(clashes)}. Name one in each alias.")
    return _Result("ok", f"{counted(len(pairs), 'further name')}" if pairs else "None, which is fine")


def _contracts(setup: Setup) -> _Result:
    try:
        entries = read_config(setup.root).contracts
        world = setup.project.current()[0] if entries else None
    except ForeshockError:
        raise _NeedsError(f"Needs {CONFIG_FILE} and the artifacts.") from None
    if world is None:
        return _Result("ok", "None is tied, which is fine")
    from foreshock._project.field_maps import flaws
    from foreshock._project.ties import load_ties, path_of

    here = [each for each in entries if path_of(setup.root, each.file).exists()]
    ties, faults = load_ties(setup.root, world, here)
    if faults:
        return _Result("failed", " ".join(dict.fromkeys(faults)))
    doubts = [f"Nothing is at {each.file}, so `check` cannot compare it." for each in entries if each not in here]
    doubts += [flaw for each in ties for flaw in flaws(each, world)]
    if columns := [link.column or "" for each in ties for link in each.mapping.ambiguous]:
        doubts.append(f"Several fields fit {some(list(dict.fromkeys(columns)))}. See `foreshock contract map`.")
    if doubts:
        return _Result("warning", " ".join(dict.fromkeys(doubts)))
    mapped = sum(len(each.mapping.links) for each in ties)
    return _Result("ok", f"{counted(mapped, 'field')} mapped to {counted(len(ties), 'table')}")


def _store(setup: Setup) -> _Result:
    memory = setup.project.memory
    if not memory.exists:
        return _Result("ok", "None yet; the first `dbt run` with the package makes one in .foreshock/")
    memory.store.environments()
    return _Result("ok", "Reachable, and its tables are up to date")


def _baseline(setup: Setup) -> _Result:
    memory = setup.project.memory
    name = project_name(setup.root) or setup.manifest.metadata.project_name
    try:
        environments = memory.store.environments(str(name)) if memory.exists else []
        targets = [each.target for each in environments if memory.store.baseline(each)]
    except ForeshockError:
        raise _NeedsError("Needs the store.") from None
    if targets:
        return _Result("ok", f"Recorded for {some(list(dict.fromkeys(targets)))}")
    return _Result(
        "warning", "None is recorded. Run `dbt run` with the package, or give `foreshock check` a `--state` folder."
    )


def _parser(_: Setup) -> _Result:
    spec = find_spec("sqlglot")
    folder = Path(spec.origin).parent if spec and spec.origin else None
    if folder and any(path.suffix in (".so", ".pyd") for path in folder.glob("parser.*")):
        return _Result("ok", "Compiled")
    return _Result(
        "warning", "It is not the compiled build, so SQL is read more slowly. Run `pip install 'sqlglot[c]'`."
    )


CHECKS: list[tuple[str, Callable[[Setup], _Result]]] = [
    ("manifest", _manifest),
    ("compiled", _compiled),
    ("fresh", _fresh),
    ("catalog", _catalog),
    ("dialect", _dialect),
    ("dbt package", _package),
    ("dbt plugin", _python_side),
    (CONFIG_FILE, _config),
    ("scan", _scan),
    ("aliases", _aliases),
    ("contracts", _contracts),
    ("store", _store),
    ("baseline", _baseline),
    ("sqlglot", _parser),
]
