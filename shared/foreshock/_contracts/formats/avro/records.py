"""Which of Avro's schemas are a contract's records."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator

from foreshock._contracts.formats.avro.names import Definition, Names, define, is_named, top_level
from foreshock._contracts.formats.avro.shapes import Shapes, aliases_of, description_of, stability_of
from foreshock._contracts.formats.source import Source
from foreshock._contracts.inventory import ContractError, Inventory, Record


def read_avro(
    source: Source, files: list[Source], nearby: Iterator[Source], remote: frozenset[str] = frozenset()
) -> Inventory:
    """`nearby` files are opened only for a name that `files` lack. `remote` names are known to be elsewhere."""
    shapes = Shapes(Names(files, nearby), remote)
    definitions: dict[str, Definition] = {}
    records = []
    for file in files:
        schema, namespace = top_level(file)
        entries = schema if isinstance(schema, list) else [schema]
        if all(map(is_named, entries)):
            for entry in entries:
                definition = define(entry, file, namespace)
                if definitions.setdefault(definition.full_name, definition).schema != entry:
                    other = definitions[definition.full_name].source.name
                    raise file.fault(entry, "name", f"`{definition.full_name}` is defined differently in {other}")
        else:
            name = file.path.stem if source.path.is_dir() else ""
            records.append(Record(name, shapes.of(schema, schema, None, file, namespace), file=file.name, line=1))
    records += _named_records(list(definitions.values()), shapes, is_folder=source.path.is_dir())
    if not records:
        raise ContractError(source.name, None, "it holds no Avro schema")
    paths = dict.fromkeys(os.path.abspath(file.path) for file in (*files, *shapes.sources))
    return Inventory(source.name, "Avro", records, files=list(paths))


def _named_records(definitions: list[Definition], shapes: Shapes, is_folder: bool) -> list[Record]:
    made = {each.full_name: shapes.named(each) for each in definitions}
    listed = [each for each in definitions if made[each.full_name].kind == "object"] or definitions
    # A list in which one record uses all the others is that record, with its parts written first.
    unused = [each for each in listed if each.full_name not in shapes.used]
    is_one = not is_folder and 1 in (len(listed), len(unused))
    uses = Counter(each.name for each in listed)
    return [
        Record(
            "" if is_one else each.name if uses[each.name] == 1 else each.full_name,
            made[each.full_name],
            aliases=(each.full_name, each.name, *aliases_of(each.schema, each.source)),
            description=description_of(each.schema),
            stability=stability_of(each.schema),
            file=each.source.name,
            line=each.source.line_of(each.schema, "name"),
        )
        for each in ((unused or listed) if is_one else listed)
    ]
