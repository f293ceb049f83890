"""Flink scripts as nodes, one for each job that they would submit."""

from __future__ import annotations

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from foreshock._estate import Doubt, Mention, Node, split_name, table_name
from foreshock._readers.flink.catalog import Catalog
from foreshock._readers.flink.script import Script
from foreshock._readers.flink.text import DIALECT, is_flink, without_secrets
from foreshock._readers.flink.translation import Translation
from foreshock._readers.scanning import Context, Found

_INSERTS = re.compile(r"\binsert\s+(?:into|overwrite)\b", re.IGNORECASE)
_MAYBE_READ = Doubt(
    "its connector may need every column that a table declares", "remove the column from the Flink table"
)


def flink_scripts(found: Sequence[Found[str]]) -> dict[str, Script]:
    """By file. A script with no sign of Flink is one if it writes to a sink that a neighbour declares."""
    scripts = {each.file: Script(each.file, each.facts) for each in found if is_flink(each.facts)}
    folders = _by_folder(scripts)
    for each in (each for each in found if each.file not in scripts):
        neighbours = folders.get(posixpath.dirname(each.file))
        if each.entry.dialect == "flink" or (neighbours and _INSERTS.search(each.facts)):
            script = Script(each.file, without_secrets(each.facts))
            targets = [statement.target for job in script.jobs for statement in job if statement.target]
            sinks = filter(None, map(Catalog(script, neighbours or ()).find, targets))
            if each.entry.dialect == "flink" or any("connector" in sink.options for sink in sinks):
                scripts[each.file] = script
    return scripts


def flink_nodes(found: Sequence[Found[str]], scripts: dict[str, Script], context: Context) -> Iterator[Node]:
    folders = _by_folder(scripts)
    notes: dict[str, None] = {}
    for each in (each for each in found if each.file in scripts):
        script, seen = scripts[each.file], Counter[str]()
        catalog = Catalog(script, folders[posixpath.dirname(each.file)])
        if script.damaged:
            line = script.text.count("\n", 0, min(script.damaged)) + 1
            notes[f"{each.file}: its SQL from line {line} on does not parse, so readers may be missed. Mend it."] = None
        for job in filter(None, script.jobs):
            translation = Translation(job, catalog, table_name(*split_name(each.entry.schema or "")), context.scopes)
            label = ".".join(job[0].target) or "select"
            seen[label] += 1
            yield _node(script, label + (f".{seen[label]}" if seen[label] > 1 else ""), translation)
            for table in translation.unknown:
                notes[f"{each.file}: the options of `{table.name[-1]}` name no one table, topic or path."] = None
    context.notes += notes


def _node(script: Script, label: str, translation: Translation) -> Node:
    file, query = script.file, translation.query()
    maybe = tuple(dict.fromkeys(each.name.lower() for each in translation.maybe_read))
    return Node(
        id=f"flink.{file}.{label}",
        name=f"{posixpath.basename(file)}: {label}",
        tool="flink",
        type="job",
        file=file,
        dialect=DIALECT,
        queries=(query,),
        source_code=script.text,
        doubt=translation.doubt,
        mentions=(Mention(maybe, _MAYBE_READ),) if maybe else (),
    )


def _by_folder(scripts: dict[str, Script]) -> dict[str, list[Script]]:
    folders: dict[str, list[Script]] = {}
    for file, script in scripts.items():
        folders.setdefault(posixpath.dirname(file), []).append(script)
    return folders
