"""A project as it was at a commit, laid out and compiled in a private folder."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from foreshock._project import git
from foreshock._project.compiling import Dbt
from foreshock._readers.dbt import read_settings
from foreshock._readers.dbt.files import PROJECT_FILE, ProjectFiles, project_name
from foreshock.errors import ForeshockError

_PACKAGE_FILES = ("packages.yml", "dependencies.yml")
_LOCK_FILE = "package-lock.yml"


class Compiled(NamedTuple):
    root: Path
    manifest: Path


@contextmanager
def both_sides(
    root: Path, target: Path, commit: str, arguments: Sequence[str]
) -> Iterator[tuple[Path, Compiled | None]]:
    """The working tree's manifest, and the project at `commit` if there was one. They last as long as the context.

    One is compiled after the other, since DuckDB lets only one process open a file.
    """
    with ExitStack() as stack:
        ours = Dbt(root, "`--base` compiles the working tree", "Make `dbt compile` pass, then check again.")
        manifest = stack.enter_context(ours.compiled(root, arguments, target))
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="foreshock-"))).resolve()
        advice = "Mend that commit's branch and merge it in, or compare with artifacts: `--state DIR`."
        theirs = Dbt(root, f"`--base` compiles commit {commit[:7]}", advice)
        base = _Checkout(root.resolve(), commit, folder).lay_out(theirs, arguments)
        yield manifest, Compiled(base, stack.enter_context(theirs.compiled(base, arguments))) if base else None


class _Checkout:
    def __init__(self, root: Path, commit: str, folder: Path) -> None:
        self._root, self._commit, self._logs = root, commit, folder / "logs"
        self._repository, self._copy = git.repository_root(root) or root, folder / "repository"

    def lay_out(self, dbt: Dbt, arguments: Sequence[str]) -> Path | None:
        """The project's folder with its packages installed, or None if the commit has no such project."""
        # All of the repository, since links, model paths and local packages may lead out of the project.
        git.export(self._repository, self._commit, self._copy)
        if not (base := self._project()):
            return None
        installed = base / ProjectFiles(base, None).packages_folder
        if not self._is_private(installed) or _is_filled(installed) or not _listed(base):
            return base
        if _has_same_remote_packages(base, self._root):
            self._link_packages(base, installed)
        else:
            self._pin_local_packages(base)
            dbt_vars = [each for each in arguments if each.startswith("--vars")]
            dbt.run(base, ["deps", "--log-path", str(self._logs), *dbt_vars], "install its packages")
        return base

    def _project(self) -> Path | None:
        """In the same place, or else the one of the same name in a folder that it has since left."""
        same = self._copy / self._root.relative_to(self._repository)
        if (same / PROJECT_FILE).exists():
            return same
        left = (file for file in sorted(self._copy.rglob(PROJECT_FILE)) if not self._today(file).exists())
        return next((file.parent for file in left if _name(file.parent) == _name(self._root)), None)

    def _today(self, copied: Path) -> Path:
        return self._repository / copied.relative_to(self._copy)

    def _is_private(self, path: Path) -> bool:
        """Whether writing there is safe. A committed link or an absolute path may lead to the user's own files."""
        return path.resolve().is_relative_to(self._copy)

    def _link_packages(self, base: Path, installed: Path) -> None:
        """Those that the user has installed, so that no network is needed. Local ones are taken from the commit."""
        ours = self._root / ProjectFiles(self._root, None).packages_folder
        local_today = {_name(self._root / path) for path in _local_paths(self._root)}
        packages = {each.name: each.resolve() for each in ours.glob("*/") if each.name not in local_today}
        packages |= {_name(path): path for path in (self._local_package(base, each) for each in _local_paths(base))}
        installed.mkdir(parents=True, exist_ok=True)
        for name, path in packages.items():
            if not path.is_dir() or Path(name).name != name:
                continue
            try:
                (installed / name).symlink_to(path, target_is_directory=True)
            except OSError:  # Windows keeps links for administrators.
                shutil.copytree(path, installed / name, ignore=shutil.ignore_patterns(installed.name, ".git"))

    def _local_package(self, base: Path, written: str) -> Path:
        """Its folder as the commit has it. One that git does not track is taken as it is now."""
        today = Path(os.path.normpath(self._today(base) / written))
        if not today.is_relative_to(self._repository):
            return today
        then = self._copy / today.relative_to(self._repository)
        return then if (then / PROJECT_FILE).exists() else today

    def _pin_local_packages(self, base: Path) -> None:
        """A relative path out of the repository leads nowhere from the copy."""
        import yaml

        for file in (base / name for name in (*_PACKAGE_FILES, _LOCK_FILE)):
            settings = read_settings(file)
            local = [entry for entry in _entries(settings) if _is_local(entry)]
            for entry in local:
                entry["local"] = str(self._local_package(base, entry["local"]))
            if local and self._is_private(file):
                file.write_text(yaml.safe_dump(settings))


def _name(project: Path) -> str:
    return project_name(project) or project.name


def _is_filled(folder: Path) -> bool:
    """Packages that are committed need no installing."""
    return any(folder.glob(f"*/{PROJECT_FILE}"))


def _entries(settings: dict[str, Any]) -> list[dict[str, Any]]:
    listed = settings.get("packages")
    return [entry for entry in listed if isinstance(entry, dict)] if isinstance(listed, list) else []


def _listed(root: Path, files: Sequence[str] = _PACKAGE_FILES) -> list[dict[str, Any]]:
    try:
        return [entry for name in files for entry in _entries(read_settings(root / name))]
    except ForeshockError:
        return []


def _is_local(entry: dict[str, Any]) -> bool:
    return isinstance(entry.get("local"), str) and "{" not in entry["local"]


def _remote_packages(root: Path, files: Sequence[str] = _PACKAGE_FILES) -> list[dict[str, Any]]:
    return [entry for entry in _listed(root, files) if not _is_local(entry)]


def _has_same_remote_packages(base: Path, root: Path) -> bool:
    """Whether those installed in `root` will do for `base`, in the versions that it locks, if it does."""
    locked, locked_today = (_remote_packages(each, [_LOCK_FILE]) for each in (base, root))
    return _remote_packages(base) == _remote_packages(root) and all(each in locked_today for each in locked)


def _local_paths(root: Path) -> list[str]:
    return [entry["local"] for entry in _listed(root) if _is_local(entry)]
