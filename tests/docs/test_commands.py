"""The manual's commands and Python, on the demo."""

import re
import shlex
import subprocess

import pytest
from click.testing import CliRunner

from foreshock._cli import main
from support.demo import serving
from support.manual import blocks
from support.programs import require_program

ADDRESS = "http://127.0.0.1:8765"
EDITS = {"the rename": ("models/staging/stg_orders.sql", "lower(status) as status", "lower(status) as order_status")}


def commands(block):
    """Each command's words, with the output that is shown for it."""
    if block.language == "sh":
        return [(words, "...") for line in block.text.splitlines() if (words := shlex.split(line, comments=True))]
    parts = [part.split("\n", 1) for part in re.split(r"(?m)^\$ ", block.text)[1:]]
    return [(shlex.split(line), shown) for line, shown in parts]


def cases(kind):
    for block in blocks(kind):
        needs_dbt = "after" in block.notes or re.search(r"(?m)^(\$ )?dbt ", block.text)
        if ADDRESS not in block.text:
            yield pytest.param(block, id=str(block), marks=[pytest.mark.slow] if needs_dbt else [])


def prepare(project, block):
    above = [each for each in blocks("file") if each.page == block.page and each.line < block.line]
    project.write({each.file: each.text for each in above if each.file == "foreshock.yml"})
    if "after" in block.notes:
        project.edit(*EDITS[block.notes["after"]])


def run(project, program, *arguments):
    if program == "dbt":
        done = project.dbt(*arguments)
        return done.code, re.sub(r"(?m)^(\d\d:\d\d:\d\d)?  ", "", done.output)  # dbt's clock and margin.
    assert program == "foreshock", "say which test covers this block: see tests/support/manual.py"
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    return result.exit_code, result.output


def is_as_shown(output, shown):
    lines = [r"(?:.*\n)*" if line == "..." else re.escape(line) + " *\n" for line in shown.splitlines()]
    return re.fullmatch("".join(lines), output.rstrip("\n") + "\n")


@pytest.mark.parametrize("block", list(cases("shell")))
def test_commands_do_what_is_shown(block, project):
    prepare(project, block)
    steps = commands(block)
    codes = [0] * (len(steps) - 1) + [int(block.notes.get("exits", 0))]
    for (words, shown), expected in zip(steps, codes, strict=True):
        code, output = run(project, *words)
        assert code == expected and is_as_shown(output, shown), f"{shlex.join(words)} exits {code}:\n{output}"


@pytest.mark.parametrize("block", list(cases("python")))
def test_python_runs(block, project, monkeypatch, caplog):
    prepare(project, block)
    monkeypatch.setenv("FORESHOCK_STORE", f"sqlite:///{project.root}/.foreshock/store.db")
    exec(compile(block.text, str(block), "exec"), {})
    # `foreshock.job` logs its faults, and never raises.
    assert [record.getMessage() for record in caplog.records if record.levelname != "INFO"] == []


def test_requests_are_answered(project):
    """The server takes a free port, in place of the manual's."""
    (shell,), (python,) = ([block for block in blocks(kind) if ADDRESS in block.text] for kind in ("shell", "python"))
    with serving(project.root) as url:
        exec(python.text.replace(ADDRESS, url), names := {})
        program, *arguments = shlex.split(shell.text.replace(ADDRESS, url))
        reply = subprocess.check_output([require_program(program), "--noproxy", "127.0.0.1", *arguments], text=True)
    assert "open_orders" in reply and "open_orders" in [node.name for node in names["report"].affected_nodes]
