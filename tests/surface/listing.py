"""surface.txt, as text and as sets."""

import re
import textwrap
from itertools import groupby
from pathlib import Path

LISTING = Path(__file__).with_name("surface.txt")
_HEAD = """\
# All that Foreshock promises to keep. `python tests/surface/rewrite.py` writes this from the code.
# A number is a parameter's place, `=` takes a value, `...` repeats, "quotes" hold an allowed value,
# `{}` and `word` have a line of their own, `(as=X)` has the fields of X, and `(alone=X)` may be just its X.
"""


def as_text(sections):
    lines = [_HEAD]
    for section, pairs in sections.items():
        lines.append(f"## {section}\n")
        for subject, group in groupby(sorted(pairs), key=lambda pair: pair[0]):
            words = " ".join(word.replace(" ", "_") for _, word in group)
            rules = {"subsequent_indent": "    ", "break_long_words": False, "break_on_hyphens": False}
            lines += textwrap.wrap(f"{subject}: {words}", 120, **rules)
        lines.append("")
    return "\n".join(lines)


def promises(text):
    found = set()
    for part in text.replace("\n    ", " ").split("\n## ")[1:]:
        section, *lines = part.splitlines()
        for subject, words in (re.split(": ", line, maxsplit=1) for line in lines if line):
            found.update(f"{section} > {subject}: {word}" for word in words.split())
    return found


def complaint(listed, actual):
    removed, new = promises(listed) - promises(actual), promises(actual) - promises(listed)
    parts = {
        "A PROMISE WAS REMOVED or changed, and users' code may depend on it. Put it back:": removed,
        "This is new. Make it private, or promise it with `python tests/surface/rewrite.py`:": new,
    }
    return "\n".join("\n  ".join([heading, *sorted(lines)]) for heading, lines in parts.items() if lines)
