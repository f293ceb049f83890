"""From protoc's descriptors to records."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

from google.protobuf.descriptor_pb2 import (
    DescriptorProto,
    EnumDescriptorProto,
    FeatureSet,
    FieldDescriptorProto,
    FileDescriptorProto,
    SourceCodeInfo,
)

from foreshock._contracts.formats.embedded import Embedded
from foreshock._contracts.formats.protobuf.compiling import Compiled, line_in
from foreshock._contracts.formats.protobuf.scalars import SCALARS, WELL_KNOWN
from foreshock._contracts.formats.source import Source
from foreshock._contracts.inventory import ContractError, Field, Inventory, Record, Shape, Stability

_Path = tuple[int, ...]
"""Of a declaration within its file's descriptor: field numbers and indexes, in turn."""


@dataclass
class _File:
    proto: FileDescriptorProto
    source: Source

    @cached_property
    def _locations(self) -> dict[_Path, SourceCodeInfo.Location]:
        return {tuple(location.path): location for location in self.proto.source_code_info.location}

    def line(self, path: _Path) -> int | None:
        location = self._locations.get(path)
        return line_in(self.source, location.span[0] + 1 if location and location.span else None)

    def comment(self, path: _Path) -> str:
        location = self._locations.get(path) or SourceCodeInfo.Location()
        lines = f"{location.leading_comments}\n{location.trailing_comments}".splitlines()
        return " ".join(word for line in lines for word in line.lstrip("*/").split())

    def presence(self, field: FieldDescriptorProto) -> int:
        """As editions state it, for the older syntaxes too."""
        if field.label == field.LABEL_REQUIRED:
            return FeatureSet.LEGACY_REQUIRED
        if field.HasField("oneof_index") or field.extendee:
            return FeatureSet.EXPLICIT
        usual = FeatureSet.IMPLICIT if self.proto.syntax == "proto3" else FeatureSet.EXPLICIT
        return field.options.features.field_presence or self.proto.options.features.field_presence or usual

    def is_delimited(self, field: FieldDescriptorProto) -> bool:
        encoding = field.options.features.message_encoding or self.proto.options.features.message_encoding
        return field.type == field.TYPE_GROUP or (field.type == field.TYPE_MESSAGE and encoding == FeatureSet.DELIMITED)


@dataclass
class _Definition:
    proto: DescriptorProto | EnumDescriptorProto
    file: _File
    path: _Path
    name: str
    """Without its package."""

    @property
    def is_message(self) -> bool:
        return isinstance(self.proto, DescriptorProto) and not self.proto.options.map_entry


def inventory_of(source: Source, compiled: Compiled) -> Inventory:
    records = _Reader(source, compiled).records()
    if not records:
        raise ContractError(source.name, None, "it defines no message and no enum")
    own = [file for file in compiled.files if file.name in compiled.own]
    syntaxes = " and ".join(sorted({file.syntax or "proto2" for file in own}))
    return Inventory(
        source.name,
        f"Protobuf ({syntaxes})",
        records,
        notes=[f"The import `{name}` was not found, and is not read." for name in compiled.missing],
        files=list(dict.fromkeys(os.path.abspath(each.path) for each in compiled.sources.values())),
    )


class _Reader:
    def __init__(self, source: Source, compiled: Compiled) -> None:
        self._compiled = compiled
        self._files = [
            _File(file, compiled.sources.get(file.name, source))
            for file in compiled.files
            if file.name in compiled.sources or file.package == "google.protobuf"
        ]
        self._definitions: dict[str, _Definition] = {}
        self._extensions: dict[str, list[tuple[FieldDescriptorProto, _File, _Path]]] = {}
        self._shapes: dict[str, Shape] = {}
        self._unfilled: list[str] = []
        for file in self._files:
            self._index(file, file.proto.message_type, (file.proto.MESSAGE_TYPE_FIELD_NUMBER,), "")
            self._index(file, file.proto.enum_type, (file.proto.ENUM_TYPE_FIELD_NUMBER,), "")
            self._index_extensions(file, file.proto.extension, (file.proto.EXTENSION_FIELD_NUMBER,))

    def records(self) -> list[Record]:
        """Enums count, since other files may use them. So do imported definitions that are used here."""
        for name in self._roots():
            self._named(name)
        while self._unfilled:
            self._fill(self._unfilled.pop())
        listed = [
            name
            for name in self._shapes
            if (file := self._definitions[name].file.proto).name in self._compiled.own
            or not file.package.startswith("google.")
        ]
        uses = Counter(self._definitions[name].name for name in listed)
        return [self._record(name, is_unique=uses[self._definitions[name].name] == 1) for name in listed]

    def _index(
        self, file: _File, protos: Iterable[DescriptorProto | EnumDescriptorProto], path: _Path, scope: str
    ) -> None:
        for index, proto in enumerate(protos):
            name, here = scope + proto.name, (*path, index)
            self._definitions[f"{file.proto.package}.{name}".lstrip(".")] = _Definition(proto, file, here, name)
            if isinstance(proto, DescriptorProto):
                self._index(file, proto.nested_type, (*here, proto.NESTED_TYPE_FIELD_NUMBER), f"{name}.")
                self._index(file, proto.enum_type, (*here, proto.ENUM_TYPE_FIELD_NUMBER), f"{name}.")
                self._index_extensions(file, proto.extension, (*here, proto.EXTENSION_FIELD_NUMBER))

    def _index_extensions(self, file: _File, fields: Iterable[FieldDescriptorProto], path: _Path) -> None:
        for index, field in enumerate(fields):
            self._extensions.setdefault(field.extendee.lstrip("."), []).append((field, file, (*path, index)))

    def _roots(self) -> list[str]:
        """What the contract's own files define, pass on by `import public`, or send in a call."""
        own = [file.proto for file in self._files if file.proto.name in self._compiled.own]
        names = {file.name for file in own} | {file.dependency[at] for file in own for at in file.public_dependency}
        methods = [method for file in own for service in file.service for method in service.method]
        sent = {name.lstrip(".") for method in methods for name in (method.input_type, method.output_type)}
        return [
            name
            for name, each in self._definitions.items()
            if (each.file.proto.name in names or name in sent)
            and (each.is_message or isinstance(each.proto, EnumDescriptorProto))
        ]

    def _record(self, full_name: str, is_unique: bool) -> Record:
        definition = self._definitions[full_name]
        return Record(
            definition.name if is_unique else full_name,
            self._shapes[full_name],
            aliases=(full_name,),
            description=definition.file.comment(definition.path),
            stability=_stability(definition.proto.options.deprecated),
            file=definition.file.source.name,
            line=definition.file.line(definition.path),
        )

    def _named(self, full_name: str) -> Shape:
        """A message's fields are filled in later, so that neither a cycle nor a long chain recurses."""
        if full_name not in self._shapes:
            definition = self._definitions[full_name]
            shape = self._shapes[full_name] = Shape("object", definition.name, name=definition.name)
            if isinstance(definition.proto, EnumDescriptorProto):
                shape.kind, shape.meaning = "string", {"encoding": "numbered enum"}
                shape.values = {value.name: value.number for value in definition.proto.value}
            else:
                self._unfilled.append(full_name)
        return self._shapes[full_name]

    def _fill(self, full_name: str) -> None:
        definition, fields = self._definitions[full_name], self._shapes[full_name].fields
        assert isinstance(definition.proto, DescriptorProto)
        for index, proto in enumerate(definition.proto.field):
            path = (*definition.path, DescriptorProto.FIELD_FIELD_NUMBER, index)
            fields[proto.name] = self._field(proto, definition.file, path)
        for proto, file, path in self._extensions.get(full_name, ()):
            extension = self._field(proto, file, path)
            if extension.name in fields:
                extension.name += f"_{proto.number}"
            fields[extension.name] = extension

    def _field(self, proto: FieldDescriptorProto, file: _File, path: _Path) -> Field:
        return Field(
            proto.name,
            self._shape(proto, file, path),
            required=file.presence(proto) == FeatureSet.LEGACY_REQUIRED,
            description=file.comment(path),
            stability=_stability(proto.options.deprecated),
            number=proto.number,
            stored_names=(proto.json_name,) if proto.json_name not in ("", proto.name) else (),
            default=proto.default_value if proto.HasField("default_value") else None,
            file=file.source.name,
            line=file.line(path),
        )

    def _shape(self, proto: FieldDescriptorProto, file: _File, path: _Path) -> Shape:
        entry = self._definitions.get(proto.type_name.lstrip("."))
        if entry and isinstance(entry.proto, DescriptorProto) and entry.proto.options.map_entry:
            key, value = (self._single(part, file, path) for part in entry.proto.field)
            return Shape("map", f"map<{key.spelled}, {value.spelled}>", key=key, item=value)
        shape = self._single(proto, file, path)
        if file.is_delimited(proto):
            shape = replace(shape, meaning={"encoding": "group"})
        if proto.label == proto.LABEL_REPEATED:
            return Shape("array", f"repeated {shape.spelled}", item=shape)
        presence = file.presence(proto)
        is_message = proto.type in (proto.TYPE_MESSAGE, proto.TYPE_GROUP)
        may_be_unset = presence == FeatureSet.EXPLICIT or (is_message and presence != FeatureSet.LEGACY_REQUIRED)
        # That a nested message may be absent is said by `required`, and it stays one shape wherever it is used.
        return replace(shape, nullable=True) if may_be_unset and shape.kind != "object" else shape

    def _single(self, proto: FieldDescriptorProto, file: _File, path: _Path) -> Shape:
        name = proto.type_name.lstrip(".")
        if not name:
            return SCALARS[FieldDescriptorProto.Type.Name(proto.type).removeprefix("TYPE_").lower()]
        if name in WELL_KNOWN:
            return WELL_KNOWN[name]
        if name in self._definitions:
            return self._named(name)
        # Google's types and a registry's references are published elsewhere. Any other is a fault of the contract.
        if name.startswith("google.") or isinstance(file.source, Embedded):
            return Shape("any", name, remote=name)
        missing = ", ".join(f"`{each}`" for each in self._compiled.missing)
        cause = f"the type `{name}` is not defined, and these imports were not found: {missing}"
        raise ContractError(file.source.name, file.line(path), f"{cause}. Add their folder to `import_paths`")


def _stability(is_deprecated: bool) -> Stability:
    return "deprecated" if is_deprecated else "stable"
