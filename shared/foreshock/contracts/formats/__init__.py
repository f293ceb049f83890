"""One module for each format of contract."""

from __future__ import annotations

from foreshock.contracts.formats.source import Source
from foreshock.contracts.inventory import Inventory

FORMATS = ("protobuf", "ddl", "openapi", "odcs", "registry", "dbt_schema", "avro", "data_contract", "json_schema")
"""Asked in this order."""


def read_contract(source: Source, format: str | None = None) -> Inventory:
    raise NotImplementedError
