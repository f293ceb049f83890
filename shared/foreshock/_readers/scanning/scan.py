"""Files in, nodes out."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace as copy_with
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from foreshock._cache import Cache
from foreshock._config.scan import ScanEntry
from foreshock._estate import Node
from foreshock._estate.graph import nearest_matches
from foreshock._readers.scanning.completing import completed
from foreshock._readers.scanning.reader import READERS, Context, Found
from foreshock._readers.scanning.records import Record, Records, cause_of
from foreshock._readers.scanning.scanned import Scanned, Unreadable, as_stale
from foreshock._readers.scanning.walking import Listed, Listing, is_under, list_files
from foreshock._sql.dialects import rules_for
from foreshock._sql.scopes import paused_collector


class _Read(NamedTuple):
    listed: Listed
    record: Record


def scan(
    root: Path,
    entries: Iterable[ScanEntry],
    context: Context,
    readers: Sequence[str] = READERS,
    cache: Cache | None = None,
) -> Scanned:
    return read_listing(list_files(root, entries), context, cache or Cache(), readers)


def read_listing(listing: Listing, context: Context, cache: Cache, readers: Sequence[str] = READERS) -> Scanned:
    """Never raises for a file's sake, whatever its reader does."""
    return _Scan(listing, context, cache, readers).run()


class _Scan:
    def __init__(self, listing: Listing, context: Context, cache: Cache, readers: Sequence[str]) -> None:
        self._listing, self._context = listing, context
        self._files = [*listing.files, *_behind_closed_folders(listing, cache)]
        self._records = Records(cache, self._files, readers, context.notes)
        self._unreadable = {name: Unreadable(name, cause) for name, (cause, _) in listing.closed.items()}

    def run(self) -> Scanned:
        by_reader: dict[str, list[_Read]] = {name: [] for name in ("", *self._records.readers)}
        for listed in self._files:
            try:
                record: Record | None = self._records.read(listed)
            except Exception as error:
                record = self._fall_back(listed, error)
            if record:
                by_reader.setdefault(record.reader, []).append(_Read(listed, record))
        unknown = by_reader.pop("")
        self._keep(unknown)
        nodes = [pair for name, files in by_reader.items() if files for pair in self._nodes(name, files)]
        with paused_collector():
            whole = completed(nodes, self._listing, self._context)
        faults = self._unreadable
        known = [each.listed.name for files in by_reader.values() for each in files]
        self._context.notes += _remarks_on_entries(self._listing, [*known, *faults])
        return Scanned(
            [as_stale(node, faults[node.file].cause) if node.file in faults else node for node in whole],
            list(dict.fromkeys(self._context.notes)),
            [faults[name] for name in sorted(faults)],
            self._listing.missing,
            [each.listed.name for each in unknown],
            sum(name not in faults for name in known),
        )

    def _fall_back(self, listed: Listed, error: Exception) -> Record | None:
        earlier = self._records.earlier(listed)
        kept = earlier if earlier and earlier.reader and self._failure(_Read(listed, earlier)) is None else None
        cause = self._unreadable[listed.name].cause if listed.name in self._unreadable else cause_of(error)
        self._unreadable[listed.name] = Unreadable(listed.name, cause, kept is not None)
        return kept

    def _nodes(self, reader: str, files: list[_Read]) -> list[tuple[Node, Listed]]:
        try:
            nodes = self._made(reader, files, self._context)
        except Exception:
            files = self._without_culprits(files)
            nodes = self._made_of_the_rest(reader, files)
        self._keep(files)
        by_name = {each.listed.name: each.listed for each in files}
        return [(node, by_name.get(node.file, files[0].listed)) for node in nodes]

    def _without_culprits(self, files: list[_Read]) -> list[_Read]:
        """Each that fails by itself gives way to what it said before."""
        tried = ((each, self._failure(each)) for each in files)
        chosen = ((each, self._fall_back(each.listed, error) if error else each.record) for each, error in tried)
        return [_Read(each.listed, record) for each, record in chosen if record and record.reader == each.record.reader]

    def _made_of_the_rest(self, reader: str, files: list[_Read]) -> list[Node]:
        try:
            return self._made(reader, files, self._context) if files else []
        except Exception as error:
            names = ", ".join(each.listed.name for each in files[:3]) + (" and more" if files[3:] else "")
            self._context.notes.append(f"{names} cannot be read together, only one by one: {cause_of(error)}")
            return [node for each in files for node in self._made(reader, [each], self._context)]

    def _failure(self, file: _Read) -> Exception | None:
        try:
            self._made(file.record.reader, [file], copy_with(self._context, notes=[]))
        except Exception as error:
            return error
        return None

    def _made(self, name: str, files: list[_Read], context: Context) -> list[Node]:
        reader = self._records.readers[name]
        decode = msgspec.msgpack.Decoder(reader.facts).decode
        found: list[Found[Any]] = [Found(listed.name, decode(record.facts), listed.entry) for listed, record in files]
        return list(reader.nodes(found, context))

    def _keep(self, files: list[_Read]) -> None:
        for listed, record in files:
            if listed.name not in self._unreadable:
                self._records.keep(listed, record)


def _remarks_on_entries(listing: Listing, known_files: list[str]) -> Iterator[str]:
    """Entries that are most likely not what their author meant."""
    for entry, name in listing.names.items():
        if name not in listing.missing and not any(is_under(file, name) for file in known_files):
            yield f"The scan of {name} found no file of a kind that Foreshock reads."
        if entry.dialect:
            from foreshock._sql.lower.pieces import known_dialects

            if rules_for(entry.dialect).parser not in known_dialects():
                hint = nearest_matches(entry.dialect, known_dialects())
                yield f"There is no dialect `{entry.dialect}`, so {name} was read as generic SQL.{hint}"


def _behind_closed_folders(listing: Listing, cache: Cache) -> list[Listed]:
    """The files that a folder held when it could last be listed."""
    hidden = []
    for entry, folder in listing.folders.items():
        key = f"listed {entry.path}"
        closed = tuple(f"{name}/".removeprefix("./") for name, (_, under) in listing.closed.items() if under == entry)
        if not closed:
            files = {each.name: os.path.relpath(each.path, folder) for each in listing.files if each.entry is entry}
            cache.put(key, msgspec.msgpack.encode({name: os.fsencode(path) for name, path in files.items()}))
        elif packed := cache.get_outdated([key]).get(key):
            earlier = msgspec.msgpack.decode(packed, type=dict[str, bytes]).items()
            paths = ((name, os.path.join(folder, os.fsdecode(path))) for name, path in earlier)
            hidden += [Listed(name, path, "-", entry) for name, path in paths if name.startswith(closed)]
    return hidden
