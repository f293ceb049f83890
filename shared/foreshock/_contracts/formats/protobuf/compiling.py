"""Has protoc compile clean copies of the files, and tells its errors by the originals."""

from __future__ import annotations

import os
import re
import subprocess
import sys
from dataclasses import dataclass, field
from importlib.resources import files as package_files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet
from google.protobuf.message import DecodeError

from foreshock._contracts.formats.embedded import Embedded, fault_at
from foreshock._contracts.formats.protobuf.imports import Imports
from foreshock._contracts.formats.protobuf.text import declaring, in_known_edition, with_imports, without_custom_options
from foreshock._contracts.formats.source import Source
from foreshock._contracts.inventory import ContractError

_MOST_SECONDS = 60
_WELL_KNOWN = Path(str(package_files("grpc_tools") / "_proto"))
_STAGED = re.compile(r"staged_\d+\.proto")
_COMPLAINT = re.compile(rf"^(?:\./)?({_STAGED.pattern}):(?:(\d+):\d+:)? (?!warning:)(.*)", re.MULTILINE)
_UNDEFINED = re.compile(r'"\.?([\w.]+)"(?:, which)? is not defined')


@dataclass
class Compiled:
    files: list[FileDescriptorProto]
    sources: dict[str, Source]
    """By the name of each file that was read. Well-known files and stand-ins have none."""
    own: list[str]
    """The files of the contract itself, as against its imports."""
    missing: list[str] = field(default_factory=list)
    """Imports that were not found."""


class _Complaint(NamedTuple):
    file: str
    line: int | None
    cause: str


def load_descriptor_set(source: Source) -> Compiled:
    try:
        files = list(FileDescriptorSet.FromString(source.path.read_bytes()).file)
    except (DecodeError, OSError) as error:
        raise ContractError(source.name, None, f"it is not a readable Protobuf descriptor set: {error}") from None
    names = [file.name for file in files]
    for file in files:
        for location in file.source_code_info.location:
            location.ClearField("span")  # Lines of files that are not here.
    return Compiled(
        files,
        sources={name: source for name in names if not name.startswith("google/protobuf/")},
        own=[name for name in names if not name.startswith(("google/", "buf/", "validate/"))],
        missing=sorted({name for file in files for name in file.dependency} - set(names)),
    )


def compile_files(contract: Source, files: list[Source]) -> Compiled:
    with TemporaryDirectory(prefix="foreshock-") as folder:
        return _Stage(contract, files, Path(folder)).compile()


class _Stage:
    """Each file gets a name of ours, so that it is one file to protoc however it is imported."""

    def __init__(self, contract: Source, files: list[Source], folder: Path) -> None:
        self._contract = contract
        self._folder = folder
        self._imports = Imports(contract, files)
        self._names: dict[int, str] = {}
        self._sources: dict[str, Source] = {}
        self._waiting: list[Source] = []
        self._missing: dict[str, str] = {}
        self._own = list(dict.fromkeys(self._name(file) for file in files))

    def compile(self) -> Compiled:
        self._write_sources()
        self._write_stand_ins(set())
        complaints = self._run()
        if complaints and self._missing:
            undefined = {found[1] for each in complaints if (found := _UNDEFINED.search(each.cause))}
            self._write_stand_ins(undefined)
            complaints = self._run() if undefined else complaints
        if complaints:
            raise self._fault(complaints)
        compiled = FileDescriptorSet.FromString((self._folder / "out").read_bytes())
        return Compiled(list(compiled.file), self._sources, self._own, sorted(self._missing))

    def _name(self, source: Source) -> str:
        if id(source) not in self._names:
            self._names[id(source)] = name = f"staged_{len(self._names)}.proto"
            self._sources[name] = source
            self._waiting.append(source)
        return self._names[id(source)]

    def _import_name(self, importer: Source, name: str) -> str:
        if name.startswith("google/protobuf/") and os.path.isfile(_WELL_KNOWN / name):
            return name
        if (found := self._imports.find(importer, name)) is not None:
            return self._name(found)
        return self._missing.setdefault(name, f"missing_{len(self._missing)}.proto")

    def _staged_text(self, source: Source) -> str:
        return with_imports(in_known_edition(source.text), lambda name: self._import_name(source, name))

    def _write_sources(self) -> None:
        texts = {}
        while self._waiting:
            source = self._waiting.pop()
            texts[self._name(source)] = self._staged_text(source)
        for name, text in texts.items():
            self._write(name, without_custom_options(text) if self._missing else text)

    def _write_stand_ins(self, types: set[str]) -> None:
        """In place of each missing import, a file with an empty message for every type that protoc asked for."""
        imports = ""
        for index, text in enumerate(declaring(types)):
            self._write(f"types_{index}.proto", text)
            imports += f'import public "types_{index}.proto";'
        for name in self._missing.values():
            self._write(name, imports)

    def _write(self, name: str, text: str) -> None:
        (self._folder / name).write_bytes(text.encode(errors="replace"))

    def _run(self) -> list[_Complaint]:
        """In a process of its own, since protoc writes to stderr itself and may abort."""
        arguments = ["-I.", f"-I{_WELL_KNOWN}", "--include_imports", "--include_source_info", "-oout", *self._own]
        self._write("arguments", "\n".join(arguments))
        command = [sys.executable, "-m", "grpc_tools.protoc", "@arguments"]
        try:
            done = subprocess.run(command, cwd=self._folder, capture_output=True, timeout=_MOST_SECONDS, check=False)
        except subprocess.TimeoutExpired:
            raise ContractError(self._contract.name, None, f"protoc took more than {_MOST_SECONDS} s over it") from None
        if done.returncode == 0:
            return []
        said = done.stderr.decode(errors="replace").strip()
        found = [_Complaint(file, int(line) if line else None, cause) for file, line, cause in _COMPLAINT.findall(said)]
        return found or [_Complaint(self._own[0], None, f"protoc failed: {said.rpartition(chr(10))[2]}")]

    def _fault(self, complaints: list[_Complaint]) -> ContractError:
        file, line, cause = next((each for each in complaints if each.line), complaints[0])
        cause = _STAGED.sub(lambda name: self._sources.get(name[0], self._contract).name, cause)
        for name, stand_in in self._missing.items():
            cause = cause.replace(stand_in, name)
        return fault_at(self._sources[file], line, cause.rstrip("."))


def line_in(source: Source, line: int | None) -> int | None:
    return source.line if isinstance(source, Embedded) else line
