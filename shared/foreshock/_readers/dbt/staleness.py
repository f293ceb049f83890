"""Which of a project's files differ from what its manifest was made of."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

import msgspec

from foreshock._readers.dbt.artifacts import Checksum, Manifest, Metadata, Resource
from foreshock._readers.dbt.files import PROJECT_FILE, ProjectFiles, has_checksum, with_lf
from foreshock._readers.enclosing import Enclosing

_YAML = (".yml", ".yaml")
_DEFINITION = re.compile(r"\{%[-+]?\s*(?:macro|test|materialization)\s")
_INERT = Enclosing(r"\{#.*?#\}|\{%-?\s*raw\s*-?%\}.*?\{%-?\s*endraw\s*-?%\}", "{#")
_SETTINGS_FILES = (PROJECT_FILE, "vars.yml")


class _Hashed(msgspec.Struct):
    checksum: Checksum


class _ParseState(msgspec.Struct):
    project_hashes: dict[str, Checksum]


class _ParseCache(msgspec.Struct):
    """partial_parse.msgpack, the only place where dbt keeps checksums of YAML files."""

    metadata: Metadata
    files: dict[str, _Hashed]
    state_check: _ParseState


def stale_files(manifest: Manifest, root: Path, target: Path, on_disk: Iterable[str]) -> list[str]:
    """Files that were edited, added or deleted. `on_disk` lists those in the folders that dbt parses."""
    return sorted(set(_Comparison(manifest, root, target).differences(list(on_disk))))


class _Comparison:
    def __init__(self, manifest: Manifest, root: Path, target: Path) -> None:
        self._manifest, self._target = manifest, target
        self._files = ProjectFiles(root, manifest.metadata.project_name)
        self._resources: dict[str, list[Resource]] = {}
        self._macros: dict[str, list[str]] = {}
        for resource in _all_resources(manifest):
            self._resources.setdefault(self._path(resource.package_name, resource.original_file_path), []).append(
                resource
            )
            self._resources.setdefault(self._path(resource.package_name, resource.patch_path), [])
        for macro in (manifest.macros or {}).values():
            path = self._path(macro.package_name, macro.original_file_path)
            self._macros.setdefault(path, []).append(with_lf(macro.macro_sql or ""))

    def differences(self, on_disk: list[str]) -> Iterator[str]:
        known = {*self._resources, *self._macros} - {""}
        if not on_disk:
            return  # artifacts on their own, with no project to compare them with
        settings = [name for name in _SETTINGS_FILES if (self._files.root / name).exists()]
        yield from self._new_packages(known)
        for path in {*known, *on_disk, *settings}:
            content = self._files.read(path, 1 << 20 if path.endswith(".csv") else -1)
            if content is None:
                if path in known and self._is_installed(path):
                    yield path
            elif self._differs(path, content, path in known):
                yield path

    def _new_packages(self, known: set[str]) -> Iterator[str]:
        folder = self._files.packages_folder
        parsed = {path.removeprefix(f"{folder}/").split("/")[0] for path in known if path.startswith(f"{folder}/")}
        for settings in (self._files.root / folder).glob(f"*/{PROJECT_FILE}"):
            package = settings.parent.name
            if package not in parsed and self._is_newer(f"{folder}/{package}"):
                yield f"{folder}/{package}"

    def _path(self, package: str | None, path: str | None) -> str:
        found = self._files.path(package, path)
        return found and os.path.normpath(found).replace(os.sep, "/")

    def _is_installed(self, path: str) -> bool:
        """dbt's own macros, and those of adapters, are not among the project's packages."""
        inside = path.removeprefix(f"{self._files.packages_folder}/")
        return inside == path or (self._files.root / self._files.packages_folder / inside.split("/")[0]).is_dir()

    def _differs(self, path: str, content: bytes, known: bool) -> bool:
        if path.endswith(_YAML) or ("/fixtures/" in path and not known):
            return self._yaml_differs(path, content)
        if path in self._macros:
            return _macros_differ(_text(content), self._macros[path])
        if known:
            return not all(self._matches(path, resource, content) for resource in self._resources[path])
        if path in self._parsed and has_checksum(content, self._parsed[path]):
            return False  # dbt saw it, and it defines nothing
        may_be_skipped = (self._files.root / ".dbtignore").exists() or not _active(_text(content)).strip()
        return self._is_newer(path) or not may_be_skipped

    def _matches(self, path: str, resource: Resource, content: bytes) -> bool:
        if has_checksum(content, resource.file_checksum):
            return True
        text, code = _text(content), with_lf(resource.raw_code or "")
        if resource.resource_type == "snapshot":  # some versions take the checksum of the block alone
            return code in text and not self._yaml_differs(path, content)
        if code and code.strip() == text.strip():
            return True
        return not (resource.file_checksum or code or self._is_newer(path))

    def _yaml_differs(self, path: str, content: bytes) -> bool:
        if path in self._parsed:
            return not has_checksum(content, self._parsed[path])
        unseen = self._parsed and path not in _SETTINGS_FILES and path.endswith(_YAML)
        return self._is_newer(path) or bool(unseen and not (self._files.root / ".dbtignore").exists())

    def _is_newer(self, path: str) -> bool:
        metadata = self._manifest.metadata
        try:
            if metadata.invocation_id and metadata.time:
                parsed_at = metadata.time.timestamp()
            else:  # no dbt invocation stands behind the stated time
                parsed_at = (self._target / "manifest.json").stat().st_mtime + 1
            return (self._files.root / path).stat().st_mtime > parsed_at
        except OSError:
            return True

    @cached_property
    def _parsed(self) -> dict[str, str | None]:
        """Checksums by path, from dbt's parse cache unless that is later than the manifest."""
        try:
            content = (self._target / "partial_parse.msgpack").read_bytes()
            cache = msgspec.msgpack.decode(content, type=_ParseCache)
        except (OSError, ValueError, msgspec.DecodeError):
            return {}
        cached_at, written_at = cache.metadata.time, self._manifest.metadata.time
        same_run = cache.metadata.invocation_id == self._manifest.metadata.invocation_id
        if not (same_run or (cached_at and written_at and cached_at <= written_at)):
            return {}
        checksums = {self._path(None, key): file.checksum.checksum for key, file in cache.files.items()}
        if project := cache.state_check.project_hashes.get(self._files.project):
            checksums[PROJECT_FILE] = project.checksum
        return checksums


def _all_resources(manifest: Manifest) -> Iterator[Resource]:
    semantic = (manifest.semantic_models, manifest.metrics, manifest.saved_queries)
    for group in (
        manifest.nodes,
        manifest.sources,
        manifest.exposures,
        manifest.unit_tests,
        manifest.groups,
        *semantic,
    ):
        yield from (resource for resource in (group or {}).values() if resource.resource_type != "operation")
    for versions in (manifest.disabled or {}).values():
        yield from versions or ()


def _text(content: bytes) -> str:
    return with_lf(content.decode(errors="replace"))


def _macros_differ(text: str, macros: list[str]) -> bool:
    """A manifest has no checksum of a macro's file, but it has each macro's text."""
    for macro in sorted(macros, key=len, reverse=True):
        if macro not in text:
            return True
        text = text.replace(macro, "")
    return bool(_DEFINITION.search(_active(text)))


def _active(template: str) -> str:
    return _INERT.sub(lambda _: "", template)
