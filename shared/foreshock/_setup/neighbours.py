"""What lies beside a dbt project in its repository: consumers, DAGs and contracts."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from importlib import import_module
from itertools import islice
from pathlib import Path

from foreshock._cache import Cache
from foreshock._config.scan import ScanEntry
from foreshock._contracts.formats.source import Source
from foreshock._estate.addresses import identify
from foreshock._project.git import repository_root
from foreshock._project.scanning import Scan
from foreshock._readers.scanning import File
from foreshock._readers.scanning.walking import is_under
from foreshock.errors import ForeshockError

MOST_FILES = 5_000
_MOST_CONTRACTS = 10
_MOST_CONTRACT_BYTES = 1 << 20
_CONTRACT_SUFFIXES = (".proto", ".avsc", ".yml", ".yaml", ".json")
_PLAINLY_CONTRACTS = ("protobuf", "openapi", "odcs", "avro", "data_contract")
"""Almost any SQL or JSON would pass for one of the other formats."""
_DAG = re.compile(r"^\s*(?:from|import) (?:airflow|cosmos)\b.*?(?:DAG\(|Dag\(|@dag\b)", re.MULTILINE | re.DOTALL)


class Neighbours:
    """Paths are relative to the project."""

    def __init__(self, root: Path) -> None:
        self._root = root = root.resolve()
        repository = repository_root(root)
        # A home folder may be a repository, for its dotfiles.
        top = root if repository in (None, Path(os.path.expanduser("~")).resolve()) else repository
        self._scan = Scan(root, [ScanEntry(os.path.relpath(top or root, root))], Cache())
        self.is_too_large = len(self._scan.listing.files) > MOST_FILES
        self._files = [File(Path(each.path), each.name) for each in self._scan.listing.files]
        dags = () if self.is_too_large else (file.name for file in self._files if _is_dag(file))
        self.dag_paths = sorted({_with_its_templates(dag) for dag in dags})

    def consumers(self, project: str, dialect: str, tables: set[str]) -> list[str]:
        """The folders of files that read one of these tables. DAGs are left to the Airflow plugin."""
        if self.is_too_large:
            return []
        nodes = self._scan.read(project, dialect).nodes
        reading = {node.file for node in nodes if not tables.isdisjoint(_last_names(node.parents))}
        others = (file for file in reading if file and not any(is_under(file, path) for path in self.dag_paths))
        return sorted(set(map(self._folder_of, others)))

    def _folder_of(self, file: str) -> str:
        """The widest that holds neither the project nor a DAG, so that files added later count too."""
        parts = file.split("/")
        paths = ("/".join(parts[:end]) for end in range(parts.count("..") + 1, len(parts)))
        return next((path for path in paths if not any(is_under(dag, path) for dag in self.dag_paths)), file)

    def contracts(self) -> list[str]:
        found = (file.name for file in self._files if file.suffix in _CONTRACT_SUFFIXES and _is_contract(file))
        return [] if self.is_too_large else list(islice(found, _MOST_CONTRACTS))


def _with_its_templates(dag: str) -> str:
    """Its folder, unless the project is in there too."""
    folder = dag.rpartition("/")[0]
    return folder if folder.strip("./") else dag


def _last_names(tables: Iterable[str]) -> Iterator[str]:
    return (name.lower() for table in tables for name in identify(table)[-1:])


def _is_dag(file: File) -> bool:
    with suppress(OSError, EOFError):
        return file.suffix == ".py" and bool(_DAG.search(file.head))
    return False


def _is_contract(file: File) -> bool:
    source = Source(file.path, file.name)
    with suppress(ForeshockError, OSError, RecursionError):
        formats = (import_module(f"foreshock._contracts.formats.{name}").FORMAT for name in _PLAINLY_CONTRACTS)
        return file.path.stat().st_size < _MOST_CONTRACT_BYTES and any(each.recognises(source) for each in formats)
    return False
