"""Sample inputs, the reader of each, and seeded damage to them."""

import re
import resource
import shutil
import signal
import sys
from contextlib import ExitStack, contextmanager
from datetime import date
from pathlib import Path
from unittest.mock import patch

from foreshock._config import read_config
from foreshock._config.scan import ScanEntry
from foreshock._contracts.diff import compare
from foreshock._contracts.formats import read_contract
from foreshock._contracts.formats.source import Source
from foreshock._contracts.listing import list_fields
from foreshock._policy.accepted_file import read_accepted
from foreshock._readers.codeowners import CodeOwners
from foreshock._readers.dbt import blocks, jinja
from foreshock._readers.dbt.files import read_settings
from foreshock._readers.frames import Unreadable
from foreshock._readers.scanning import Context
from foreshock._readers.scanning.scan import scan
from foreshock.errors import ForeshockError
from support.estates import ask
from support.scanning import beside, table

SAMPLES = Path(__file__).parents[1] / "inputs" / "samples"
TABLES = (
    table("orders", "id, customer_id, amount, status text, note text, tax, total, ordered_at timestamp"),
    table("customers", "id, name text, région text"),
)
_TOKEN = re.compile(r"\w+|\s+|.", re.DOTALL)
_ODD_WORDS = (
    *"()[]{}<>'\"`\\*.,:;#%$@&|-=/?!\n\t\r\0 ",
    *("{{", "}}", "{%", "%}", "{#", "${", "/*", "*/", "--", "$$", ";;", "[[", "]]", "://", '"""', "**/", "<<: ", "- "),
    *("null", "None", "true", "[]", "{}", '""', "[[]]", "-1", "0", "1.5", "1e999", "9" * 5000, "2025-13-45"),
    *("²", "İ", "\u2028", "\ufeff", "\x01", "\\ud800", "\\u0000", "\U0001f600"),
)


class OutOfTime(BaseException):
    """No catch-all takes it."""


def sample_names():
    return sorted(path.relative_to(SAMPLES).as_posix() for path in SAMPLES.glob("[!.]*/*") if path.is_file())


def copied(name, root):
    """A sample, with the files that stand beside it."""
    shutil.copytree((SAMPLES / name).parent, root / Path(name).parent, dirs_exist_ok=True)
    return root / name


def damaged(text, random, repeats=0):
    """After a few edits. With `repeats`, one piece stands that many times, which shows work that grows too fast."""
    tokens = _TOKEN.findall(text) or [""]
    for _ in range(random.choice((1, 1, 1, 2, 4)) if not repeats else random.randrange(2)):
        tokens = _edited(tokens, random) or [""]
    if repeats:
        at = random.randrange(len(tokens))
        piece = random.choice(("".join(tokens[at : at + random.choice((1, 2, 3, 5))]), random.choice(_ODD_WORDS)[:9]))
        tokens.insert(at, piece * repeats)
    return "".join(tokens)


def _edited(tokens, random):
    at, other = random.randrange(len(tokens)), random.randrange(len(tokens))
    before, after = tokens[:at], tokens[at + 1 :]
    lines = "".join(tokens).splitlines(keepends=True) or [""]
    line = random.randrange(len(lines))
    edits = (
        lambda: [*before, *after[random.randrange(3) :]],
        lambda: [*before, random.choice(_ODD_WORDS), *tokens[at:]],
        lambda: [*before, random.choice(_ODD_WORDS), *after],
        lambda: [*before, *tokens[other : other + random.randrange(1, 9)], *after],
        lambda: _with_other(tokens, r"\w+", random),
        lambda: _with_other(tokens, r"\"[^\"\n]*\"|'[^'\n]*'|\([^()]*\)|\[[^\[\]]*\]|\{[^{}]*\}|(?<=: ).+", random),
        lambda: _with_other(tokens, r"\"[^\"\n]*\"|\[[^\[\]]*\]|\{[^{}]*\}|\b\d+", random),
        lambda: _TOKEN.findall(
            "".join([*lines[:line], *random.sample(lines, random.randrange(2)), *lines[line + 1 :]])
        ),
        lambda: before,
    )
    return random.choice(edits)()


def _with_other(tokens, pattern, random):
    """One value gives way to another, which mostly leaves the syntax whole and so reaches deeper."""
    text = "".join(tokens)
    if not (found := list(re.finditer(pattern, text))):
        return tokens
    one = random.choice(found)
    other = random.choice((random.choice(found)[0], random.choice(("null", "[]", "{}", '""', "0", "-1", "[[]]", "()"))))
    return _TOKEN.findall(text[: one.start()] + other + text[one.end() :])


def scan_of(folder, cache=None):
    return scan(folder, [ScanEntry(".")], Context("postgres", today=date(2025, 4, 20)), cache=cache)


def read(path):
    """What the product makes of the file, or its refusal."""
    try:
        return _READERS.get(path.name, _READERS.get(path.parent.name, _consumers))(path)
    except ForeshockError as error:
        return error


def _consumers(path):
    found = scan_of(path.parent)
    world = beside(path.parent, found, *TABLES)
    questions = ("drop orders.amount", "retype orders.status to int", "drop orders.note", "drop customers.région")
    reports = [ask(world, question).report() for question in questions]
    return [{node.id: str(node.verdict) for node in each.affected_nodes} for each in reports], found.notes


def _contract(path):
    inventory = read_contract(Source(path, path.name))
    listing = list_fields(inventory)
    return compare(read_contract(Source(SAMPLES / "contracts" / path.name, path.name)), inventory), listing


def _template(path):
    code = path.read_text(errors="replace")
    tree, pieces = blocks.tree(code), jinja.pieces(code)
    rendering = blocks.Rendering(tree, "select id, sum(amount) as amount, sum(tax) as tax from t where true group by 1")
    ran = [rendering.ran(branch) for part in tree if isinstance(part, blocks.Block) for branch in part.branches]
    return ran, jinja.written_words(pieces), [jinja.literal_call(each.body) for each in pieces if each.kind == "value"]


def _owners(path):
    files = ("models/a/b/c/d/e/f/g/fct_orders.sql", "docs/Guide.md", "models/old one/a.md", "a" * 60)
    return list(map(CodeOwners(path.parent).of, files))


_READERS = {
    "contracts": _contract,
    "model.sql": _template,
    "CODEOWNERS": _owners,
    "dbt_project.yml": read_settings,
    "foreshock.yml": lambda path: read_config(path.parent),
    "foreshock-accepted.yml": lambda path: read_accepted(path.parent),
}


@contextmanager
def within(seconds):
    """Of this process's own time, so a busy machine changes nothing."""

    def stop(*_):
        raise OutOfTime

    before = signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, before)


@contextmanager
def capped():
    """A minute of CPU, and on Linux 1.5 GB more address space than the process has now."""
    with ExitStack() as stack:
        if sys.platform == "linux":
            before = resource.getrlimit(resource.RLIMIT_AS)
            used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
            resource.setrlimit(resource.RLIMIT_AS, (used + (1536 << 20), before[1]))
            stack.callback(resource.setrlimit, resource.RLIMIT_AS, before)
        stack.enter_context(within(seconds=60))
        yield


@contextmanager
def swallowed():
    """Yields a list of the exceptions that nobody meant to raise, and that a catch-all then turned into a note."""
    from foreshock._readers.code import script
    from foreshock._readers.scanning import scan as scanning
    from foreshock._sql import lower

    faults = []

    def keep(error):
        if not isinstance(error, (ForeshockError, Unreadable, RecursionError, lower.SqlglotError)):
            faults.append(error)

    def watched(function):
        def call(*args):
            try:
                return function(*args)
            except Exception as error:
                keep(error)
                raise

        return call

    cause_of = scanning.cause_of
    with ExitStack() as stack:
        stack.enter_context(patch.object(scanning, "cause_of", lambda error: keep(error) or cause_of(error)))
        stack.enter_context(patch.object(lower, "_lower_all", watched(lower._lower_all)))
        stack.enter_context(patch.object(script.Script, "run", watched(script.Script.run)))
        yield faults
