"""What Confluent, AWS Glue, Apicurio and Pub/Sub print for a schema, in one form."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from typing import Any, NamedTuple

from foreshock._contracts.formats.embedded import Embedded
from foreshock._contracts.formats.source import Source

_TEXT_KEYS = ("schema", "SchemaDefinition", "definition", "content")
_LANGUAGE_KEYS = ("schemaType", "DataFormat", "artifactType", "type")
_SUBJECT_KEYS = ("subject", "SchemaName", "SchemaArn", "artifactId", "name")
_VERSION_KEYS = ("version", "VersionNumber", "revisionCreateTime")
_OWN_KEYS = frozenset({"schemaType", "SchemaDefinition", "SchemaVersionId", "artifactId", "artifactType", "revisionId"})
_LANGUAGES = {"AVRO": "avro", "JSON": "json", "PROTOBUF": "protobuf", "PROTOCOL_BUFFER": "protobuf"}
_PROTO = re.compile(r"\s*(//|/\*|syntax\b|edition\b|package\b|import\b|message\b|enum\b|option\b)")


class Reference(NamedTuple):
    name: str
    """As the schema calls it: an Avro type, a Protobuf import or a `$ref`."""
    subject: str
    version: str


@dataclass(eq=False)
class Export:
    subject: str
    version: str
    language: str
    schema: Embedded
    references: list[Reference]

    @property
    def age(self) -> list[int]:
        """Sorts version numbers, dotted versions and times alike."""
        return [int(number) for number in re.findall(r"\d+", self.version)]


def holds_exports(document: Any) -> bool:
    return any(map(_is_export, _entries(document)))


def exports_in(source: Source) -> list[Export]:
    entries = _entries(source.document)
    for index, entry in enumerate(entries):
        if not _is_export(entry):
            raise source.fault(entries, index, "this entry is not a registry's export: it holds no schema")
    return [_export(entry, source) for entry in entries if entry.get("deleted") is not True]


def _entries(document: Any) -> list[Any]:
    listed = document.get("schemas") if isinstance(document, dict) else document
    return listed if isinstance(listed, list) else [document]


def _is_export(entry: Any) -> bool:
    if not isinstance(entry, dict) or "$schema" in entry or "fields" in entry or "properties" in entry:
        return False
    if not _OWN_KEYS.isdisjoint(entry) or ("subject" in entry and ("schema" in entry or "version" in entry)):
        return True
    texts = [text for key in _TEXT_KEYS if isinstance(text := entry.get(key), str)]
    return any(text.lstrip().startswith(("{", "[", '"')) or _PROTO.match(text) for text in texts)


def _export(entry: dict[str, Any], source: Source) -> Export:
    layers = [entry]
    for key in ("firstVersion", "content"):  # Apicurio nests the schema in these.
        if isinstance(layers[-1].get(key), dict):
            layers.append(layers[-1][key])
    holder = layers[-1]
    text_key = next((key for key in _TEXT_KEYS if key in holder), None)
    text = holder.get(text_key or "")
    if isinstance(text, (dict, list)) and source.path.suffix.lower() == ".json":
        text = json.dumps(text)  # As after `jq '.schema |= fromjson'`.
    if not isinstance(text, str) or not text.strip():
        raise source.fault(holder, text_key, f"this export holds no schema: `{text_key or 'schema'}` must be its text")
    schema = Embedded.within(source, source.line_of(holder, text_key), text)
    return Export(
        subject=_subject(entry) or source.path.stem,
        version=str(next((layer[key] for layer in layers for key in _VERSION_KEYS if key in layer), "")),
        language=_language(entry, source, schema),
        schema=schema,
        references=_references(holder, source),
    )


def _subject(entry: dict[str, Any]) -> str:
    key = next((key for key in _SUBJECT_KEYS if entry.get(key)), "")
    subject = str(entry.get(key, ""))
    return subject.rpartition("/")[2] if key in ("SchemaArn", "name") else subject


def _language(entry: dict[str, Any], source: Source, schema: Embedded) -> str:
    key = next((key for key in _LANGUAGE_KEYS if entry.get(key)), None)
    if key is not None:
        if (language := _LANGUAGES.get(str(entry[key]).upper())) is None:
            raise source.fault(entry, key, f"`{entry[key]}` is not read: the types are AVRO, JSON and PROTOBUF")
        return language
    if _PROTO.match(schema.text):
        return "protobuf"
    document = schema.parsed()
    is_json = isinstance(document, dict) and ("$schema" in document or document.get("type") == "object")
    return "json" if is_json else "avro"


def _references(holder: dict[str, Any], source: Source) -> list[Reference]:
    listed = holder.get("references") or []
    if not isinstance(listed, list) or not all(isinstance(each, dict) and "name" in each for each in listed):
        raise source.fault(holder, "references", "`references` must be a list of mappings, each with a `name`")
    return [Reference(str(each["name"]), _subject(each), str(each.get("version", ""))) for each in listed]
