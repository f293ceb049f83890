"""What every command promises: help with examples that work, the shared options, and completion."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from foreshock._cli import main
from readers.handmade import model, put, write


def walk(command, path=()):
    yield path, command
    if isinstance(command, click.Group):
        ctx = click.Context(command)
        for name in command.list_commands(ctx):
            yield from walk(command.get_command(ctx, name), (*path, name))


COMMANDS = dict(walk(main))
LEAVES = [path for path, command in COMMANDS.items() if not isinstance(command, click.Group)]


def examples_of(path):
    result = CliRunner().invoke(main, [*path, "--help"], prog_name="foreshock")
    assert result.exit_code == 0
    block = re.search(r"^  Examples?:\n((?:    .*\n)+)", result.output, re.MULTILINE)
    assert block, "its help has no example"
    lines = (re.search(r"(?:^\s*|\s|\$\()foreshock ([^|)>]*)", line)[1] for line in block[1].splitlines())
    return [shlex.split(line, comments=True) for line in lines]


@pytest.mark.parametrize("path", COMMANDS, ids=" ".join)
def test_help_has_examples_of_this_command_that_parse(path):
    for words in examples_of(path):
        assert tuple(words[: len(path)]) == path
        leaf = next(each for each in LEAVES if tuple(words[: len(each)]) == each)
        with click.Context(main) as root:
            COMMANDS[leaf].make_context(leaf[-1], words[len(leaf) :], parent=root)


@pytest.mark.parametrize("path", LEAVES, ids=" ".join)
def test_the_shared_options_are_there_and_no_option_is_declared_twice_or_unexplained(path):
    options = [each for each in COMMANDS[path].params if isinstance(each, click.Option)]
    flags = [flag for each in options for flag in each.opts]
    assert {"--json", "--project-dir"} <= {flag for each in options if not each.hidden for flag in each.opts}
    assert len(flags) == len(set(flags))
    assert [each.name for each in options if not (each.help or each.hidden)] == []


@pytest.mark.parametrize(
    ("typed", "meant"), [("impcat", "impact"), ("CHECK", "check"), ("contract dif", "contract diff")]
)
def test_a_mistyped_command_suggests_the_nearest(typed, meant):
    result = CliRunner().invoke(main, typed.split(), prog_name="foreshock")
    assert result.exit_code == 2 and f"Did you mean `foreshock {meant}`?" in result.output


@pytest.fixture
def project(tmp_path):
    odd = 'select 1 as id, 2 as status, 3 as "s$(touch x)"'
    write(tmp_path, model("stg_orders", odd), model("stg_users", "select 1 as id"), model("orders", "select 1 as id"))
    return tmp_path


def offered(line):
    words = {"_FORESHOCK_COMPLETE": "bash_complete", "COMP_WORDS": line, "COMP_CWORD": str(line.count(" "))}
    result = CliRunner().invoke(main, prog_name="foreshock", env=words)
    assert result.exit_code == 0
    return result.output.split()


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("foreshock im", ["plain,impact"]),
        ("foreshock contract d", ["plain,diff"]),
        ("foreshock impact STG", ["plain,stg_orders", "plain,stg_users"]),
        ("foreshock impact stg_orders --column ", ["plain,id", "plain,status"]),
        ("foreshock upstream stg_orders -c s", ["plain,status"]),
        ("foreshock impact stg_orders -c id -c s", ["plain,status"]),
        ("foreshock impact stg_orders --change dr", ["plain,drop"]),
        ("foreshock db upgrade --project-dir ", ["dir,"]),
        ("foreshock contract diff ", ["file,"]),
        ("foreshock impact nothing --column ", []),
        ("foreshock impact --column ", []),
        ("foreshock impact --project-dir /nowhere ", []),
    ],
)
def test_completion(project, monkeypatch, line, expected):
    monkeypatch.chdir(project)
    assert offered(line) == expected


def test_completion_follows_project_dir_and_is_silent_on_a_damaged_manifest(project):
    assert offered(f"foreshock impact --project-dir {project} o") == ["plain,orders"]
    assert offered(f"foreshock --project-dir {project} impact o") == ["plain,orders"]
    put(project / "target/manifest.json", "{")
    assert offered(f"foreshock impact --project-dir {project} o") == []
    assert offered(f"foreshock impact orders --project-dir {project} -c ") == []


def test_the_script_completes_in_a_real_bash(project):
    script = """
        eval "$(foreshock completion bash)"
        COMP_WORDS=(foreshock impact stg_u) COMP_CWORD=2
        $(complete -p foreshock | sed 's/.*-F //')
        echo "${COMPREPLY[@]}"
    """
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(["bash", "-c", script], cwd=project, env=env, capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr) == ("stg_users\n", "")
