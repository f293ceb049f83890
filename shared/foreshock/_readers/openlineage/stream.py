"""Events from a file of any size: one, an array, or one after another, on a line each or spread over many."""

from __future__ import annotations

import json
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

from foreshock._readers.openlineage.events import Event, decode_event
from foreshock.errors import ForeshockError

MOST_EVENT_CHARACTERS = 32 << 20
_CHUNK = 64 << 10
_BETWEEN = re.compile(r"[\s,\[\]\ufeff]*")
_NEXT_IN_LINE = r',\s*(?=\{\s*"event(?:Time|Type)")'
_VALUE = json.JSONDecoder(parse_int=str, parse_float=str)


class Events:
    """Each with its line. What cannot be read is counted, and reading goes on at the next event."""

    def __init__(self, text: IO[str]) -> None:
        self._text = text
        self._buffer, self._at, self._line = "", 0, 1
        self._indent = ""
        self._has_ended = False
        self.count = self.faults = 0
        self.first_fault = ""

    def __iter__(self) -> Iterator[tuple[int, Event]]:
        while self._skip_between():
            line = self._line
            try:
                event = self._on_one_line() or decode_event(self._next_value())
            except ForeshockError as error:
                self._note(f"line {line}: {error}")
            else:
                self.count += 1
                yield line, event

    def _on_one_line(self) -> Event | None:
        """The usual case, which needs no search for the event's end."""
        if (end := self._buffer.find("\n", self._at)) > 0:
            with suppress(ForeshockError):
                event = decode_event(self._buffer[self._at : end].rstrip(",\r"))
                self._at = end
                return event
        return None

    def _next_value(self) -> str:
        while True:
            try:
                end = _VALUE.raw_decode(self._buffer, self._at)[1]
            except json.JSONDecodeError as error:
                may_go_on = self._buffer.find("\n", error.pos) < 0
                is_huge = len(self._buffer) - self._at > MOST_EVENT_CHARACTERS
                if may_go_on and not is_huge and self._fill():
                    continue
                too_large = f"the event is larger than {MOST_EVENT_CHARACTERS >> 20} MB"
                cause = too_large if may_go_on and is_huge else f"it is not JSON: {error.msg.removesuffix(' at')}"
            except RecursionError:
                cause = "it is nested too deeply"
            else:
                value = self._buffer[self._at : end]
                self._move_to(end)
                return value
            self._skip_to_next_event()
            raise ForeshockError(cause)

    def _skip_between(self) -> bool:
        """Whether anything follows."""
        skipped = ""
        while True:
            between = _BETWEEN.match(self._buffer, self._at)
            skipped = skipped[-100:] + (between[0] if between else "")
            self._move_to(between.end() if between else self._at)
            if self._at < len(self._buffer):
                _, is_new_line, indent = skipped.rpartition("\n")
                self._indent = indent if is_new_line and not indent.strip() else ""
                return True
            if not self._fill():
                return False

    def _skip_to_next_event(self) -> None:
        start = re.compile(rf"[\n\r]{self._indent}(?=\{{)|{_NEXT_IN_LINE}")
        while not (found := start.search(self._buffer, self._at)):
            self._move_to(max(self._at, len(self._buffer) - 200))
            if not self._fill():
                break
        self._move_to(found.end() if found else len(self._buffer))

    def _move_to(self, at: int) -> None:
        self._line += self._buffer.count("\n", self._at, at)
        self._at = at

    def _fill(self) -> bool:
        """Doubles what is left, so that a large event is not parsed once for each chunk."""
        rest, pieces, size = self._buffer[self._at :], [], 0
        try:
            while not self._has_ended and size < max(_CHUNK, len(rest)):
                pieces.append(self._text.read(2048))  # Small, as a read that meets damage gives nothing.
                size += len(pieces[-1])
                self._has_ended = not pieces[-1]
        except (EOFError, OSError, zlib.error) as error:
            self._has_ended = True
            self._note(f"the file is damaged after line {self._line}: {error}")
        self._buffer, self._at = rest + "".join(pieces), 0
        return size > 0

    def _note(self, fault: str) -> None:
        self.faults += 1
        self.first_fault = self.first_fault or fault
