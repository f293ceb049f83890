"""One module for each format of contract."""

from __future__ import annotations

import os
from collections.abc import Iterator
from importlib import import_module

from foreshock._contracts.formats.source import Format, Source
from foreshock._contracts.inventory import ContractError, Inventory
from foreshock._words import letters
from foreshock.errors import ForeshockError

FORMATS = ("protobuf", "ddl", "openapi", "odcs", "registry", "dbt_schema", "avro", "data_contract", "json_schema")
"""Asked in this order."""


def read_contract(source: Source, format: str | None = None) -> Inventory:
    if not source.path.exists():
        raise ContractError(source.name, None, "there is no such file or folder. Correct the path")
    if _is_blank(source):
        raise ContractError(source.name, None, f"it is empty. {_choices()}")
    try:
        inventory = (_named(format) if format else _recognised(source)).read(source)
    except RecursionError:
        raise ContractError(
            source.name, None, "its definitions are nested too deeply to be read. Flatten them"
        ) from None
    inventory.files = inventory.files or [os.path.abspath(source.path)]
    return inventory


def _is_blank(source: Source) -> bool:
    try:
        return not source.path.is_dir() and not source.text.strip()
    except ContractError:  # Some formats are not text. Those that are will meet the same fault.
        return False


def _formats() -> Iterator[Format]:
    for module in FORMATS:
        try:
            yield import_module(f"{__name__}.{module}").FORMAT
        except ImportError:  # One format's library must not stop the others.
            continue


def _named(name: str) -> Format:
    for each in _formats():
        if letters(each.name) == letters(name):
            return each
    raise ForeshockError(f"`{name}` is not a format of contract. {_choices()}.")


def _recognised(source: Source) -> Format:
    faults = []
    for each in _formats():
        try:
            if each.recognises(source):
                return each
        except ContractError as fault:
            faults.append(fault)
    cause = "no contract was found in this folder" if source.path.is_dir() else "it is in no known format of contract"
    raise faults[0] if faults else ContractError(source.name, None, f"{cause}. {_choices()}")


def _choices() -> str:
    return f"The formats, which `--as` can name, are {', '.join(each.name for each in _formats())}"
