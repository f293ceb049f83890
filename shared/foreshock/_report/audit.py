"""A migration checklist, for a terminal or as Markdown."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING

from foreshock._report.frame import place
from foreshock._report.markup import code, person, prose
from foreshock._report.style import BOLD, DIM, GOOD, Paint
from foreshock._report.text import ONLY_A_WARNING
from foreshock._words import counted, in_a_line, kind_of

if TYPE_CHECKING:
    from foreshock._policy.audit import Audit
    from foreshock._policy.readers import Reader

_FOLLOWERS = {"passes": "Pass it on with `*`, and follow by themselves", "own_test": "Its own tests, which go with it"}
_NAMES = 12


def render_audit(audit: Audit, paint: Paint) -> str:
    paragraphs = [[paint(_subject(audit), BOLD), *map(paint, _terms(audit))]]
    for owner, readers in _by_owner(audit):
        lines = [paint(owner or "no owner named", BOLD)]
        for reader in readers:
            title = f"{kind_of(reader.tool, reader.type)} {reader.name}"
            lines.append(f"  [ ] {paint(title, BOLD)}{paint(_aside(reader))}")
            lines += (f"      {paint(': '.join(filter(None, each)))}" for each in _places(reader))
        paragraphs.append(lines)
    paragraphs.append([paint(each, DIM) for each in _followers(audit)])
    paragraphs.append([f"{paint('note:', BOLD)} {paint(note)}" for note in audit.notes])
    paragraphs.append([paint(_summary(audit)) if audit.entries else paint(_summary(audit), GOOD)])
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines)


def render_audit_markdown(audit: Audit) -> str:
    paragraphs = [f"### Migration checklist: {code(_subject(audit))}", " ".join(map(prose, _terms(audit)))]
    for owner, readers in _by_owner(audit):
        lines = []
        for reader in readers:
            aside = f" {prose(_aside(reader))}" if _aside(reader) else ""
            lines.append(f"- [ ] {prose(kind_of(reader.tool, reader.type))} {code(reader.name)}{aside}")
            lines += (f"  - {f'{code(where)}: ' if where else ''}{prose(what)}" for where, what in _places(reader))
        paragraphs += [f"#### {person(owner)}", "\n".join(lines)]
    paragraphs += map(prose, (*_followers(audit), *(f"Note: {each}" for each in audit.notes), _summary(audit)))
    return "\n\n".join(paragraphs)


def _subject(audit: Audit) -> str:
    return f"{audit.table}.{audit.column}" if audit.column else audit.table


def _terms(audit: Audit) -> Iterator[str]:
    if not audit.deprecated:
        yield "Not marked as deprecated."
        return
    since = f" since {audit.notice_from}" if audit.notice_from else ""
    yield f"Deprecated{since}." + (f" Replacement: `{audit.replacement}`." if audit.replacement else "")
    if audit.removal_date and audit.removal_date != audit.removable_on:
        yield f"Its stated removal date is {audit.removal_date}."
    if audit.obstacles:
        yield f"It may not go yet: {'; and '.join(audit.obstacles)}."
    else:
        yield f"Its notice has run ({audit.removable_on}): it may go once no reader is left."


def _by_owner(audit: Audit) -> Iterator[tuple[str | None, Iterator[Reader]]]:
    return groupby(audit.entries, key=lambda each: each.owner_team or None)


def _aside(reader: Reader) -> str:
    remarks = [f"through {' > '.join(reader.via)}"] if reader.via else []
    remarks += ["unproven"] * (reader.how == "unproven") + [ONLY_A_WARNING] * reader.is_advisory
    return f" ({', '.join(remarks)})" if remarks else ""


def _places(reader: Reader) -> Iterator[tuple[str, str]]:
    for each in reader.evidence:
        yield place(each), each.message + (f": {each.help}" if each.help and reader.how == "unproven" else "")


def _followers(audit: Audit) -> Iterator[str]:
    for how, title in _FOLLOWERS.items():
        if names := [each.name for each in audit.follow if each.how == how]:
            yield f"{title}: {in_a_line(names, _NAMES)}."


def _summary(audit: Audit) -> str:
    return f"{counted(len(audit.entries), 'reader')} to migrate." if audit.entries else "No reader is left."
