"""Where the files that evidence names lie in the repository."""

from __future__ import annotations

from functools import cached_property
from pathlib import Path

from foreshock._project import git
from foreshock._readers.dbt.files import ProjectFiles


class RepositoryPaths:
    """Outside a repository, the project stands for it."""

    def __init__(self, root: Path) -> None:
        self._root = root.resolve()
        self._repository = git.repository_root(root) or self._root
        self._installed = self._root / ProjectFiles(root, None).packages_folder

    def find(self, file: str, tool: str) -> str | None:
        """The path from the repository's root, or None for a file that is not in it."""
        path = (self._root / file).resolve()
        if path.is_file() and path.is_relative_to(self._repository) and not path.is_relative_to(self._installed):
            return path.relative_to(self._repository).as_posix()
        # Another tool names its files from a folder of its own, as Airflow does from that of its DAGs.
        namesakes = self._tracked.get(path.name, []) if tool != "dbt" else []
        matches = [each for each in namesakes if f"/{each}".endswith(f"/{file}") or file.endswith(f"/{each}")]
        return matches[0] if len(matches) == 1 else None

    @cached_property
    def _tracked(self) -> dict[str, list[str]]:
        by_name: dict[str, list[str]] = {}
        for path in git.tracked_files(self._repository):
            by_name.setdefault(path.rpartition("/")[2], []).append(path)
        return by_name
