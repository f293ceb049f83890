"""XML with line numbers, within limits. A DTD is refused, so no entity is ever fetched or expanded."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.parsers import expat

from foreshock.errors import ForeshockError

MOST_NESTING = 200
MOST_ELEMENTS = 1_000_000
_UNREAD = ("thumbnails", "windows", "external", "style", "devicelayouts", "formatted-text", "aliases", "attributes")
# Tableau writes an element twice, for versions with and without a feature.
_FEATURE = re.compile(r"_\.fcp\.\w+\.(true|false)\.\.\.")


@dataclass(slots=True, eq=False)
class Element:
    tag: str
    attributes: dict[str, str]
    line: int
    last_line: int = 0
    text: str = ""
    children: list[Element] = field(default_factory=list)

    def __getitem__(self, name: str) -> str:
        return self.attributes.get(name, "")

    def all(self, *path: str) -> list[Element]:
        found = [self]
        for tag in path:
            found = [child for each in found for child in each.children if child.tag == tag]
        return found

    def below(self, tag: str = "") -> Iterator[Element]:
        """Itself too, in the order of the file."""
        waiting = [self]
        while waiting:
            each = waiting.pop()
            waiting += reversed(each.children)
            if tag in ("", each.tag):
                yield each

    def text_of(self, tag: str) -> str:
        return next((each.text.strip() for each in self.all(tag)), "")


def parse(text: str) -> Element:
    parser = expat.ParserCreate()
    parser.buffer_text = True
    top = Element("", {}, 0)
    opened: list[tuple[Element, list[str]] | None] = [(top, [])]
    count = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal count
        if len(opened) > MOST_NESTING:
            raise ForeshockError(f"its XML is nested more than {MOST_NESTING} deep")
        feature = _FEATURE.match(tag)
        if (parent := opened[-1]) is None or tag in _UNREAD or (feature and feature[1] == "false"):
            opened.append(None)
            return
        if (count := count + 1) > MOST_ELEMENTS:
            raise ForeshockError(f"its XML has more than {MOST_ELEMENTS:,} elements")
        element = Element(tag[feature.end() :] if feature else tag, attributes, parser.CurrentLineNumber)
        parent[0].children.append(element)
        opened.append((element, []))

    def end(_: str) -> None:
        if closed := opened.pop():
            closed[0].text, closed[0].last_line = "".join(closed[1]), parser.CurrentLineNumber

    def characters(data: str) -> None:
        if current := opened[-1]:
            current[1].append(data)

    def refuse(*_: object) -> None:
        raise ForeshockError("its XML declares a DTD, which Tableau never writes")

    parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = start, end, characters
    parser.StartDoctypeDeclHandler = refuse
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        raise ForeshockError(f"line {error.lineno}: {expat.ErrorString(error.code)}") from None
    return top.children[0] if top.children else top
