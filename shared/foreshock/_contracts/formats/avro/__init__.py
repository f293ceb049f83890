"""Avro: a schema, a list of them, a protocol, a folder, or the header of a data file."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from foreshock._contracts.formats.embedded import Embedded
from foreshock._contracts.formats.folders import files_in, holds
from foreshock._contracts.formats.source import Format, Source
from foreshock._contracts.inventory import ContractError, Inventory

_SCHEMAS = (".avsc", ".avpr", ".avsc.json")
_STRING_OR_COMMENT = re.compile(r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)


def is_avro(document: Any) -> bool:
    if isinstance(document, list):
        return any(isinstance(entry, dict) and is_avro(entry) for entry in document)
    if not isinstance(document, dict):
        return False
    is_protocol = "protocol" in document and "types" in document
    return is_protocol or document.get("type") in ("record", "error", "enum", "fixed")


def _recognises(source: Source) -> bool:
    if source.path.is_dir():
        return holds(source, *_SCHEMAS)
    return holds(source, *_SCHEMAS, ".avro", ".avdl") or is_avro(source.document)


def _read(source: Source) -> Inventory:
    from foreshock._contracts.formats.avro.records import read_avro

    if source.path.is_dir():
        return read_avro(source, [_uncommented(file) for file in files_in(source, *_SCHEMAS)], iter(()))
    if holds(source, ".avdl"):
        raise ContractError(source.name, None, "Avro IDL is not read. Convert it with `avro-tools idl`")
    if holds(source, ".avro") and _is_data_file(source):
        return read_avro(source, [_header(source)], iter(()))
    return read_avro(source, [_uncommented(source)], map(_uncommented, _siblings(source)))


def _uncommented(source: Source) -> Source:
    """Avro's Java library allows comments in the JSON, so many schemas start with a licence."""
    with suppress(ContractError):  # It is raised again where the file is needed.
        if source.text.lstrip().startswith(("{", "[", "//", "/*")) and not holds(source, ".yml", ".yaml"):
            text = _STRING_OR_COMMENT.sub(lambda found: found[1] or "\n" * found[0].count("\n"), source.text)
            source = replace(source)
            source.text = text
    return source


def _siblings(source: Source) -> Iterator[Source]:
    """Where a type that the file does not define may be, nearest first."""
    suffixes = (*_SCHEMAS, source.path.suffix.lower() or ".avsc")
    for path in sorted(source.path.parent.iterdir()):
        if path.name.lower().endswith(suffixes) and path.is_file():
            yield source.beside(path.name)
    for folder in (".", *(str(path.absolute()) for path in source.import_paths)):
        yield from files_in(source.beside(folder), *_SCHEMAS)


def _is_data_file(source: Source) -> bool:
    from fastavro import is_avro as starts_as_avro

    return starts_as_avro(str(source.path))


def _header(source: Source) -> Source:
    from fastavro import reader

    try:
        with source.path.open("rb") as file:
            return Embedded.within(source, None, reader(file).metadata["avro.schema"])
    except Exception as error:  # fastavro has no one class for a damaged file.
        raise ContractError(source.name, None, f"its Avro header cannot be read: {error}") from None


FORMAT = Format("avro", _recognises, _read)
