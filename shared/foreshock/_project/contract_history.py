"""A project's tied contracts, as they were at a commit and as they are now."""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from foreshock._config import read_config
from foreshock._config.contracts import ContractEntry
from foreshock._contracts.formats import read_contract
from foreshock._contracts.inventory import ContractError, Inventory
from foreshock._project import git
from foreshock._project.contract_versions import moved
from foreshock._project.tie_versions import Versions
from foreshock._project.ties import Reading, path_of, read_tied, reading_of, source_of
from foreshock.errors import ForeshockError


def tied_versions(root: Path, entries: Sequence[ContractEntry], commit: str) -> tuple[list[Versions], list[str]]:
    """With a note on each that cannot be compared."""
    repository = git.repository_root(root) or root.resolve()
    versions, notes = [], []
    with tempfile.TemporaryDirectory(prefix="foreshock-") as folder:
        git.export(repository, commit, Path(folder))
        history = _History(root, repository, Path(folder), commit[:7])
        for entry in entries:
            found = history.versions(entry)
            notes += [f"{entry.file} is not compared: {found}."] if isinstance(found, str) else found.new.notes
            versions += [found] if isinstance(found, Versions) else []
    return versions, list(dict.fromkeys(notes))


class _History:
    def __init__(self, root: Path, repository: Path, copy: Path, commit: str) -> None:
        self._root, self._repository, self._copy, self._commit = root, repository, copy, commit
        self._now = cache(lambda reading: read_tied(root, reading))
        self._then = cache(self._read_earlier)
        self._earlier: Sequence[ContractEntry] = ()
        with suppress(ForeshockError):  # This change may be what mends it.
            self._earlier = read_config(copy / root.resolve().relative_to(repository)).contracts

    def versions(self, entry: ContractEntry) -> Versions | str:
        """Or why there are not two."""
        path = path_of(self._root, entry.file)
        if git.repository_root(path) != self._repository and not self._had(entry):
            return "it is not in this repository. Run `foreshock contract diff` in its own"
        alike = [each for each in self._earlier if each.target.lower() == entry.target.lower()]
        earlier = next((each for each in alike if each.file == entry.file), alike[0] if len(alike) == 1 else entry)
        if not self._had(earlier):
            if not path.exists():
                return "there is no such file or folder"
            self._now(reading_of(entry))
            return f"commit {self._commit} does not have it"
        new = self._now(reading_of(entry))
        try:
            return Versions(entry, self._then(reading_of(earlier)), new, earlier)
        except ContractError as fault:
            return f"its earlier version cannot be read ({str(fault).rstrip('.')})"

    def _had(self, entry: ContractEntry) -> bool:
        path = moved(source_of(self._root, entry), self._repository, self._copy, entry.file).path
        return path.is_relative_to(self._copy) and path.exists()

    def _read_earlier(self, entry: Reading) -> Inventory:
        source = moved(source_of(self._root, entry), self._repository, self._copy, entry.file)
        return read_contract(source, entry.format)
