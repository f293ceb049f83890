"""Protobuf: a `.proto` file, a folder of them, or a descriptor set."""

from __future__ import annotations

import re
from importlib.util import find_spec

from foreshock._contracts.formats.folders import files_in, holds
from foreshock._contracts.formats.source import Format, Source
from foreshock._contracts.inventory import ContractError, Inventory

_DESCRIPTOR_SETS = (".binpb", ".desc", ".dsc", ".fds", ".pb", ".protoset")
_DECLARATION = re.compile(r"""^(syntax\s*=\s*["']proto\d|edition\s*=\s*["']\d{4})["']\s*;""", re.MULTILINE)


def _recognises(source: Source) -> bool:
    if source.path.is_dir():
        return holds(source, ".proto")
    if holds(source, ".proto", *_DESCRIPTOR_SETS):
        return True
    return not holds(source, ".avro") and _DECLARATION.search(source.text, 0, 4096) is not None


def _read(source: Source) -> Inventory:
    if source.path.is_dir():
        files = list(files_in(source, ".proto"))
        # Copies of Google's and Buf's own files are there to be imported.
        own = [file for file in files if not {"google", "buf"} & set(file.path.relative_to(source.path).parts[:-1])]
        return read_protobuf(source, own or files)
    return read_protobuf(source, [source])


def read_protobuf(source: Source, files: list[Source]) -> Inventory:
    if find_spec("grpc_tools") is None:
        raise ContractError(source.name, None, "reading Protobuf needs protoc: install Foreshock's `protobuf` extra")
    from foreshock._contracts.formats.protobuf.compiling import compile_files, load_descriptor_set
    from foreshock._contracts.formats.protobuf.messages import inventory_of

    if not files:
        raise ContractError(source.name, None, "there is no `.proto` file in this folder")
    is_compiled = source.path.suffix.lower() in _DESCRIPTOR_SETS and source.path.is_file()
    return inventory_of(source, load_descriptor_set(source) if is_compiled else compile_files(source, files))


FORMAT = Format("protobuf", _recognises, _read)
