"""A contract as it is now, and as it was at a git ref. It needs no dbt project."""

from __future__ import annotations

import tempfile
from dataclasses import replace
from pathlib import Path

from foreshock._contracts.formats import read_contract
from foreshock._contracts.formats.source import Source
from foreshock._contracts.inventory import ContractError, Inventory
from foreshock._project import git
from foreshock.errors import ForeshockError


def since(source: Source, ref: str, format: str | None = None) -> tuple[Inventory, Inventory]:
    """From where this branch left `ref` to now. A side on which the file is missing has no records."""
    if (repository := git.repository_root(source.path)) is None:
        raise ForeshockError(f"`--base` needs a git repository, and {source.name} is in none. Give two files instead.")
    commit = git.merge_base(repository, ref)
    new = read_contract(source, format) if source.path.exists() else None
    with tempfile.TemporaryDirectory(prefix="foreshock-") as folder:
        # All of it, since a reference or an import may lead anywhere.
        git.export(repository, commit, Path(folder))
        earlier = moved(source, repository, Path(folder), f"{ref}:{source.name}")
        old = read_contract(earlier, format) if earlier.path.exists() else None
    if old and new:
        return old, new
    if old:
        return old, _absent(old, source.name, f"{source.name} has been deleted.")
    if new:
        return _absent(new, earlier.name, f"{source.name} is not in {ref}, so all of it is new."), new
    raise ContractError(
        source.name, None, f"there is no such file or folder, neither here nor in {ref}. Correct the path"
    )


def moved(source: Source, repository: Path, copy: Path, name: str) -> Source:
    def within(path: Path) -> Path:
        path = path.resolve()
        return copy / path.relative_to(repository) if path.is_relative_to(repository) else path

    return Source(within(source.path), name, source.dialect, tuple(map(within, source.import_paths)))


def _absent(other: Inventory, name: str, note: str) -> Inventory:
    return replace(other, file=name, records=[], notes=[note], files=[], removed=[])
