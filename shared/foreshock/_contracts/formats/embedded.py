"""A schema that is held as text inside another file."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from foreshock._contracts.formats.source import Source
from foreshock._contracts.inventory import ContractError


@dataclass
class Embedded(Source):
    """All of it stands on one line of the outer file, which is the one that people can open."""

    line: int | None = None
    references: dict[str, Embedded] = field(default_factory=dict, repr=False, compare=False)
    """The schemas that it may refer to, by the names that it uses for them."""

    @classmethod
    def within(cls, outer: Source, line: int | None, text: str) -> Embedded:
        inner = cls(outer.path, outer.name, import_paths=outer.import_paths, line=line)
        inner.text = text.removeprefix("\ufeff").replace("\r\n", "\n")
        return inner

    def line_of(self, holder: Any, key: str | int | None = None) -> int | None:
        return self.line

    def parsed(self) -> Any:
        """Its document, with a fault told by both lines."""
        try:
            return self.document
        except ContractError as error:
            inner = str(error).removeprefix(f"{self.name}:")
            raise ContractError(self.name, self.line, f"in the schema that it holds, line {inner}") from None


def fault_at(source: Source, line: int | None, cause: str) -> ContractError:
    """A fault on a line of a source's own text."""
    if isinstance(source, Embedded):
        return ContractError(source.name, source.line, f"in the schema that it holds, line {line or 1}: {cause}")
    return ContractError(source.name, line, cause)
