"""Schemas exported from a registry: one, a list, or a folder. Each subject counts in its latest version."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from importlib import import_module

from foreshock._contracts.formats.folders import files_in
from foreshock._contracts.formats.registry.bundling import bundled
from foreshock._contracts.formats.registry.exports import Export, Reference, exports_in, holds_exports
from foreshock._contracts.formats.source import Format, Source
from foreshock._contracts.inventory import ContractError, Inventory

_SUFFIXES = (".json", ".yaml", ".yml")
_FORMATS = {"avro": "Avro", "json": "JSON Schema", "protobuf": "Protobuf"}


def _recognises(source: Source) -> bool:
    if not source.path.is_dir():
        return holds_exports(source.document)
    for file in files_in(source, *_SUFFIXES):
        with suppress(ContractError):
            if holds_exports(file.document):
                return True
    return False


def _read(source: Source) -> Inventory:
    files = list(files_in(source, *_SUFFIXES)) if source.path.is_dir() else [source]
    if source.path.is_dir():
        # An empty file may be an export that failed, so it is not passed over as other files are.
        files = [file for file in files if file.document is None or holds_exports(file.document)]
    exports = [export for file in files for export in exports_in(file)]
    if not exports:
        raise ContractError(source.name, None, "it holds no registry's export")
    return _Registry(source, exports).inventory()


class _Registry:
    def __init__(self, source: Source, exports: list[Export]) -> None:
        self._source = source
        self._exports = exports
        self._notes: list[str] = []
        self._files = [export.schema.path for export in exports]

    def inventory(self) -> Inventory:
        latest = _latest(self._exports)
        parts = {each.subject for export in latest.values() for each in export.references}
        mains = [export for subject, export in latest.items() if subject not in parts]
        # One subject and its parts read as that schema would from a plain file.
        if len(latest) == 1 or (len(mains) == 1 and not self._source.path.is_dir()):
            [main] = mains or latest.values()
            whole = self._read(main)
            whole.format, whole.version = _format_of([main]), main.version
            for record in whole.records:
                record.aliases = (_in_subject(main.subject, record.name), *record.aliases)
        else:
            whole = Inventory(self._source.name, _format_of(latest.values()), [])
            for subject, export in sorted(latest.items()):
                one = self._read(export)
                whole.notes += one.notes
                for record in one.records:
                    name = _in_subject(subject, record.name)
                    whole.records.append(replace(record, name=name, aliases=(name,)))
        whole.file = self._source.name
        whole.notes = list(dict.fromkeys(self._notes + whole.notes))
        whole.files = list(dict.fromkeys([*(os.path.abspath(path) for path in self._files), *whole.files]))
        return whole

    def _read(self, export: Export) -> Inventory:
        linked, remote = self._link(export)
        schema = export.schema
        if export.language == "protobuf":
            from foreshock._contracts.formats.protobuf import read_protobuf

            return read_protobuf(schema, [schema])
        for each in linked:
            each.schema.parsed()
        if export.language == "avro":
            from foreshock._contracts.formats.avro.records import read_avro

            return read_avro(schema, [schema], (each.schema for each in linked), remote)
        whole = replace(schema)
        whole.text, whole.document = schema.text, bundled(schema, remote)
        json_schema: Format = import_module("foreshock._contracts.formats.json_schema").FORMAT
        return json_schema.read(whole)

    def _link(self, root: Export) -> tuple[list[Export], frozenset[str]]:
        """The exports that it needs, itself first, and the names of those that are not here."""
        linked, remote = [root], set()
        for export in linked:
            for reference in export.references:
                if (found := self._find(reference)) is None:
                    remote.add(reference.name)
                    where = f"version {reference.version} of the subject `{reference.subject}`"
                    self._notes.append(f"`{reference.name}` is {where}, which is not among the exports.")
                    continue
                export.schema.references[reference.name] = found.schema
                if found not in linked:
                    linked.append(found)
                    self._files.append(found.schema.path)
        return linked, frozenset(remote)

    def _find(self, reference: Reference) -> Export | None:
        """Only the version that it names: another may say something else."""
        fitting = [
            export
            for export in (*self._exports, *self._beside)
            if export.subject == reference.subject and reference.version in (export.version, "", "-1", "latest")
        ]
        return max(fitting, key=lambda export: export.age, default=None)

    @cached_property
    def _beside(self) -> list[Export]:
        found: list[Export] = []
        for path in () if self._source.path.is_dir() else sorted(self._source.path.parent.iterdir()):
            if path.suffix.lower() in _SUFFIXES and path.name != self._source.path.name:
                with suppress(ContractError):  # Then the reference is named as not read.
                    found += exports_in(self._source.beside(path.name))
        return found


def _latest(exports: Iterable[Export]) -> dict[str, Export]:
    latest: dict[str, Export] = {}
    for export in sorted(exports, key=lambda export: export.age):
        other = latest.get(export.subject)
        if other and other.age == export.age and other.schema.text != export.schema.text:
            cause = f"`{export.subject}` is also in {other.schema.name}, and no version says which is the later"
            raise ContractError(export.schema.name, export.schema.line, cause)
        latest[export.subject] = export
    return latest


def _format_of(exports: Iterable[Export]) -> str:
    return " and ".join(sorted({_FORMATS[export.language] for export in exports})) + " from a registry"


def _in_subject(subject: str, name: str) -> str:
    return f"{subject}.{name}" if name else subject


FORMAT = Format("registry", _recognises, _read)
