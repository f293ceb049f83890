"""The parts of manifest.json and catalog.json that we read. Any field may be absent or null, as in Fusion's."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Mapping
from datetime import datetime, timedelta, timezone
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from foreshock.errors import ForeshockError

_MANIFEST_VERSIONS = (10, 11, 12, 20)
_T = TypeVar("_T")


class _Part(msgspec.Struct, gc=False):
    pass


class Metadata(_Part):
    dbt_schema_version: str | None = None
    generated_at: Any = None
    invocation_id: str | None = None
    project_name: str | None = None
    adapter_type: str | None = None

    @property
    def time(self) -> datetime | None:
        try:
            text = str(self.generated_at).replace(" ", "T")
            moment = msgspec.convert(text, datetime)
        except msgspec.ValidationError:
            return None
        return moment if moment.tzinfo else moment.replace(tzinfo=timezone.utc)

    def days_around(self) -> list[str]:
        """The dates that this invocation may have had, in any time zone."""
        moment = self.time or datetime.now(timezone.utc)
        return [str((moment + timedelta(days=shift)).date()) for shift in (-1, 0, 1)]


class DependsOn(_Part):
    nodes: list[str] | None = None
    macros: list[str] | None = None


class Checksum(_Part):
    name: str | None = None
    checksum: str | None = None


class InjectedCte(_Part):
    id: str | None = None
    sql: str | None = None


class DocumentedColumn(_Part):
    name: str | None = None
    data_type: str | None = None
    description: str | None = None
    quote: bool | None = None
    meta: Any = None
    config: Any = None

    def __post_init__(self) -> None:
        """Nearly all are empty, and kept for every column they add a tenth to a cold analysis's memory."""
        self.meta = self.meta or None
        if isinstance(self.config, dict) and not self.config.get("meta"):
            self.config = None


class GenericTest(_Part):
    name: str | None = None
    namespace: str | None = None
    kwargs: dict[str, Any] | None = None


class Fixture(_Part):
    input: str | None = None
    rows: Any = None
    format: Any = None


class Resource(_Part):
    """Any of dbt's nodes, sources, exposures, unit tests and groups."""

    name: str
    resource_type: Any = None
    package_name: str | None = None
    original_file_path: str | None = None
    patch_path: str | None = None
    checksum: Checksum | str | None = None
    description: str | None = None
    tags: list[str] | str | None = None
    meta: dict[Any, Any] | None = None
    source_meta: dict[Any, Any] | None = None
    group: str | None = None
    access: Any = None
    fqn: list[str] | None = None
    owner: Any = None
    config: Any = None
    unrendered_config: dict[str, Any] | None = None
    depends_on: DependsOn | None = None

    database: str | None = None
    schema: str | None = None
    alias: str | None = None
    identifier: str | None = None
    relation_name: str | None = None
    external: Any = None
    source_name: str | None = None
    version: Any = None
    latest_version: Any = None
    deprecation_date: Any = None
    columns: dict[str, DocumentedColumn] | None = None

    language: Any = None
    raw_code: str | None = None
    compiled_code: str | None = None
    extra_ctes: list[InjectedCte] | None = None

    test_metadata: GenericTest | None = None
    column_name: str | None = None
    attached_node: str | None = None
    given: list[Fixture] | None = None
    expect: Fixture | None = None

    @property
    def parents(self) -> list[str]:
        return (self.depends_on and self.depends_on.nodes) or []

    @property
    def macros(self) -> list[str]:
        return (self.depends_on and self.depends_on.macros) or []

    @property
    def file_checksum(self) -> str | None:
        """The SHA-256 of its file. YAML has none, nor has a large seed."""
        checksum = self.checksum
        return (
            checksum.checksum if isinstance(checksum, Checksum) and (checksum.name or "").lower() == "sha256" else None
        )

    @property
    def settings(self) -> dict[str, Any]:
        """`config` as a dict. In memory it is an object, which keeps adapters' keys apart."""
        if not isinstance(self.config, dict):
            self.config = {**getattr(self.config, "__dict__", {}), **getattr(self.config, "_extra", {})}
        settings: dict[str, Any] = self.config
        if self.resource_type == "seed":  # Fusion leaves it out.
            settings.setdefault("materialized", "seed")
        return settings


class Semantic(Resource):
    """A semantic model, metric or saved query. Their parts differ much between versions, so they stay as they come."""

    entities: Any = None
    dimensions: Any = None
    measures: Any = None
    defaults: Any = None
    primary_entity: Any = None
    type_params: Any = None
    filter: Any = None
    query_params: Any = None


class Macro(_Part):
    macro_sql: str | None = None
    package_name: str | None = None
    original_file_path: str | None = None
    depends_on: DependsOn | None = None


class Manifest(_Part):
    metadata: Metadata
    nodes: dict[str, Resource]
    sources: dict[str, Resource] | None = None
    exposures: dict[str, Resource] | None = None
    unit_tests: dict[str, Resource] | None = None
    functions: dict[str, Resource] | None = None
    groups: dict[str, Resource] | None = None
    metrics: dict[str, Semantic] | None = None
    semantic_models: dict[str, Semantic] | None = None
    saved_queries: dict[str, Semantic] | None = None
    macros: dict[str, Macro] | None = None
    disabled: dict[str, list[Resource] | None] | None = None

    @classmethod
    def from_dbt(cls, manifest: object) -> Manifest:
        """From the manifest that a running dbt holds, which is left as it was."""
        return msgspec.convert(manifest, cls, from_attributes=True)


class CatalogColumn(_Part):
    name: str | None = None
    type: str | None = None
    index: float | None = None


class CatalogTable(_Part):
    columns: dict[str, CatalogColumn] | None = None


class Catalog(_Part):
    metadata: Metadata
    nodes: dict[str, CatalogTable] | None
    sources: dict[str, CatalogTable] | None = None

    def undated(self) -> Catalog:
        """A copy that counts as older than any manifest."""
        return Catalog(Metadata(), self.nodes, self.sources)

    def is_older_than(self, manifest: Manifest) -> bool:
        ours, theirs = self.metadata, manifest.metadata
        if ours.invocation_id and ours.invocation_id == theirs.invocation_id:
            return False
        return not (ours.time and theirs.time) or ours.time < theirs.time


class _Header(_Part):
    metadata: Metadata


def load_manifest(path: Path, content: bytes | None = None) -> Manifest:
    remedy = "Run `dbt compile` to write it"
    content = _read(path, remedy) if content is None else _as_utf8(content)
    try:
        manifest = _decode(path, content, Manifest, remedy)
    except ForeshockError:
        # Another version's layout is the likelier cause, and the more useful one to name.
        _require_supported(path, _decode(path, content, _Header, remedy).metadata)
        raise
    _require_supported(path, manifest.metadata)
    return manifest


def manifest_fields(path: Path) -> Callable[[], dict[str, Any]]:
    """Reads the file now, and decodes all of it when asked."""
    remedy = "Run `dbt compile` to write it"
    return partial(_decode, path, _read(path, remedy), dict, remedy)


def load_catalog(path: Path) -> Catalog | None:
    if not path.exists():
        return None
    remedy = "Delete it, or run `dbt docs generate` to write it"
    catalog = _decode(path, _read(path, remedy), Catalog, remedy)
    if "catalog" not in (catalog.metadata.dbt_schema_version or "catalog"):
        raise ForeshockError(f"{path} is not a dbt catalog. {remedy} again.")
    return catalog


def run_vars(target: Path, manifest: Manifest) -> Mapping[str, Any]:
    """The `--vars` of the command that wrote this manifest, where its run results tell."""

    class Results(_Header):
        args: dict[str, Any] = msgspec.field(default_factory=dict)

    try:
        results = msgspec.json.decode((target / "run_results.json").read_bytes(), type=Results)
    except (OSError, ValueError, msgspec.DecodeError):
        return {}
    given = results.args.get("vars")
    same_run = results.metadata.invocation_id == manifest.metadata.invocation_id
    return given if same_run and isinstance(given, dict) else {}


def _require_supported(path: Path, metadata: Metadata) -> None:
    version = re.search(r"manifest/v(\d+)", metadata.dbt_schema_version or "")
    if not version:
        raise ForeshockError(f"{path} is not a dbt manifest. Run `dbt compile` to write one.")
    if int(version[1]) not in _MANIFEST_VERSIONS:
        raise ForeshockError(
            f"{path} has schema v{version[1]}, which is not supported. "
            "Foreshock reads v10 to v12 (dbt 1.6 and later) and Fusion's v20. "
            "Compile with such a dbt, or upgrade Foreshock."
        )


def _read(path: Path, remedy: str) -> bytes:
    try:
        content = path.read_bytes()
    except FileNotFoundError:
        raise ForeshockError(f"{path} does not exist. {remedy}.") from None
    except OSError as error:
        raise ForeshockError(f"{path} cannot be read: {error.strerror}. Make it a file that you may read.") from None
    return _as_utf8(content)


def _as_utf8(content: bytes) -> bytes:
    encoding = json.detect_encoding(content)  # PowerShell's redirection adds a byte order mark, or writes UTF-16
    return content if encoding == "utf-8" else content.decode(encoding, "replace").encode()


def _decode(path: Path, content: bytes, kind: type[_T], remedy: str) -> _T:
    try:
        try:
            return msgspec.json.decode(content, type=kind)
        except msgspec.ValidationError:
            raise
        except msgspec.DecodeError:
            # dbt writes with Python's json, which lets NaN and Infinity through.
            return msgspec.convert(json.loads(content), kind)
    except msgspec.ValidationError as error:
        raise ForeshockError(f"{path} is not laid out as dbt writes it ({error}). {remedy} again.") from None
    except (ValueError, RecursionError) as error:
        raise ForeshockError(f"{path} is cut short or is not JSON ({error}). {remedy} again.") from None
