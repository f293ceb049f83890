"""Commands, as real processes, on a machine that fails them."""

import json
import os
import signal
import socket
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from click.testing import CliRunner

from foreshock._cli import main
from foreshock._policy.accepted_file import append_accepted, read_accepted
from foreshock._store import open_store
from support.dbt import environment
from support.faults import FORESHOCK, bound_by_permissions, is_running, no_file_over, read_only, wait_until
from support.stores import AIRFLOW

pytestmark = pytest.mark.slow
CHECK, AUDIT = ("check", "--state", "state"), ("audit", "orders", "--column", "status")
IMPACT = ("impact", "orders", "--column", "status", "--change", "drop")
ACCEPT = ("accept", *IMPACT[1:], "--reason", "Unused", "--until", "2999-01-01")


def run(project, *arguments, before=(), env=None, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    command = [*before, *FORESHOCK, *arguments]
    env = environment({"PYTHONDONTWRITEBYTECODE": "1", **(env or {})})  # Under a size limit, Python would cut them.
    done = subprocess.run(command, cwd=project.root, env=env, text=True, timeout=120, **options)
    assert "Traceback" not in (done.stderr or ""), done.stderr
    return done


def invoke(project, *arguments):
    return CliRunner().invoke(main, [*arguments, "--project-dir", str(project.root)])


def files(project):
    found = (path for path in project.root.rglob("*") if path.is_file() and not path.name.startswith("cache.db"))
    return {path: path.read_bytes() for path in found if "dbt_packages" not in path.parts}


@pytest.fixture(params=["damaged", "cut short", "locked", "unmounted", "database down", "server down"])
def lost_store(request, project, monkeypatch):
    path = project.root / ".foreshock/store.db"
    monkeypatch.chdir(project.root)
    monkeypatch.setitem(open_store.__kwdefaults__, "wait_seconds", 0.1)
    with closing(sqlite3.connect(path)) as holder, socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unheard.getsockname()[1]}"
        {
            "damaged": lambda: path.write_bytes(b"rubbish " * 999),
            "cut short": lambda: os.truncate(path, 20_000),
            "locked": lambda: holder.execute("begin exclusive"),
            "unmounted": lambda: monkeypatch.setenv("FORESHOCK_STORE", f"sqlite:///{project.root}/gone/store.db"),
            "database down": lambda: monkeypatch.setenv("FORESHOCK_STORE", f"postgresql://me@{address}/db"),
            "server down": lambda: monkeypatch.setenv("FORESHOCK_URL", f"http://{address}"),
        }[request.param]()
        yield


def test_no_gate_passes_without_its_store(project, lost_store):
    for gate in (CHECK, CHECK[:1], AUDIT):
        done = invoke(project, *gate)
        assert (done.exit_code, "Outside consumers were not counted" in done.output) == (2, True), done.output


@pytest.mark.parametrize("is_named", [False, True], ids=["emptied", "misspelt"])
def test_a_store_that_holds_nothing_is_remarked_on(project, monkeypatch, is_named):
    monkeypatch.chdir(project.root)
    assert "store is empty" not in invoke(project, *CHECK).output
    if is_named:
        monkeypatch.setenv("FORESHOCK_STORE", f"sqlite:///{project.root}/stroe.db")
    else:
        os.truncate(project.root / ".foreshock/store.db", 0)
    for command in (CHECK, AUDIT, IMPACT):
        assert "store is empty" in invoke(project, *command).output


@pytest.mark.parametrize(
    ("command", "file"),
    [
        ((*CHECK, "--output", "sarif=out"), "out"),
        (("export", "--out", "out"), "out"),
        (("build-app", "--out", "out"), "out"),
        (ACCEPT, "foreshock-accepted.yml"),
    ],
    ids=["check", "export", "build-app", "accept"],
)
def test_a_full_disk_leaves_every_file_as_it_was(project, command, file):
    project.write({file: "# earlier\n"})
    before = files(project)
    done = run(project, *command, preexec_fn=no_file_over(20))
    assert (done.returncode, f"{file}: File too large" in done.stderr) == (2, True), done.stderr
    assert files(project) == before


def test_a_disk_that_fills_under_the_cache_changes_no_answer(project):
    expected = run(project, *IMPACT, "--json").stdout
    assert "finance.export" in expected
    (project.root / ".foreshock/cache.db").unlink()
    (project.root / ".foreshock/.gitignore").unlink()
    for size in (0, 20_000, 60_000, 10**9):
        assert run(project, *IMPACT, "--json", preexec_fn=no_file_over(size)).stdout == expected
    assert project.read(".foreshock/.gitignore") == "*\n"


def test_a_full_disk_never_fails_a_job_that_uses_the_sdk(project):
    job = "import foreshock\nwith foreshock.job('scores') as job:\n    job.reads('prod.orders', 'id')\nprint('done')"
    env = environment({"FORESHOCK_STORE": f"sqlite:///{project.root}/.foreshock/store.db"})
    command = [sys.executable, "-B", "-c", job]
    done = subprocess.run(command, env=env, capture_output=True, text=True, preexec_fn=no_file_over(5000))
    assert (done.returncode, done.stdout, "was not published" in done.stderr) == (0, "done\n", True), done.stderr
    assert [node.name for node in open_store(project.root).consumers(AIRFLOW)] == ["finance.export"]


def test_a_read_only_project_home_and_temporary_folder(project):
    bound = {"before": bound_by_permissions(), "env": dict.fromkeys(("HOME", "TMPDIR"), str(project.root))}
    before = files(project)
    with read_only(project.root):
        assert "finance.export" in run(project, *AUDIT, **bound).stdout
        assert run(project, *CHECK, **bound).returncode == 0
        for command in (ACCEPT, ("forget", "airflow.finance")):
            done = run(project, *command, **bound)
            assert (done.returncode, str(project.root) in done.stderr) == (2, True), done.stderr
        (project.root / ".foreshock").chmod(0)
        done = run(project, *CHECK, **bound)
        (project.root / ".foreshock").chmod(0o700)
    assert (done.returncode, "were not counted" in done.stderr) == (2, True), done.stderr
    assert files(project) == before


def test_a_gate_whose_report_nobody_reads_still_gives_its_verdict(project):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "w") as unread:
        assert run(project, *CHECK, "--output", "json=out", stdout=unread).returncode == 0
        assert run(project, *AUDIT, stdout=unread).returncode == 1
        assert run(project, *IMPACT, stdout=unread).returncode == 141
    assert json.loads(project.read("out"))["passed"]
    assert run(project, *CHECK, preexec_fn=lambda: os.close(1)).returncode == 0


def test_a_log_on_a_full_disk_does_not_look_like_a_verdict(project):
    with (project.root / "log").open("w") as log:
        assert "Make room" in run(project, *CHECK, stdout=log, preexec_fn=no_file_over(0)).stderr
        assert run(project, *CHECK, stdout=log, stderr=log, preexec_fn=no_file_over(0)).returncode == 2


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM], ids=["Ctrl-C", "SIGTERM"])
def test_a_cancelled_check_stops_dbt_and_leaves_nothing(project, tmp_path, how):
    slow_dbt = '#!/bin/sh\necho $$ > "$0.new" && mv "$0.new" "$0.pid" && exec sleep 100\n'
    project.write({"models/orders.sql": "select 1 as id", "bin/dbt": slow_dbt})
    (project.root / "bin/dbt").chmod(0o755)
    (temporary := tmp_path / "temporary").mkdir()
    env = environment({"PATH": f"{project.root}/bin:{os.defpath}", "TMPDIR": str(temporary)})
    heeding = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}  # A background job ignores it.
    with subprocess.Popen([*FORESHOCK, *CHECK], cwd=project.root, env=env, **heeding) as check:
        wait_until((project.root / "bin/dbt.pid").exists)
        check.send_signal(how)
    assert check.returncode == 128 + how
    wait_until(lambda: not is_running(int(project.read("bin/dbt.pid"))), 10)
    assert not list(temporary.iterdir())


def test_acceptances_made_at_once_are_all_kept(project):
    assert invoke(project, *ACCEPT).exit_code == 0
    first = read_accepted(project.root)
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda _: append_accepted(project.root, first), range(8)))
    assert read_accepted(project.root) == first * 9
