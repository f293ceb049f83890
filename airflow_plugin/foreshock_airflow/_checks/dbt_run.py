"""Would this dbt run break anyone? dbt is asked in a process of its own, since it has its own virtualenv."""

from __future__ import annotations

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from foreshock._gate import Decision
from foreshock._policy.threshold import fails
from foreshock._words import counted
from foreshock.errors import ForeshockError
from foreshock.models import ImpactReport, Verdict
from foreshock_airflow._checks.finding import REFUSED_LOGIN, Finding, OutOfReachError
from foreshock_airflow._checks.setup import open_store, project_root
from foreshock_airflow._settings import Settings

if TYPE_CHECKING:
    from foreshock_airflow.sensor import ImpactSensor

_LINES_OF_LOG = 15


class _Answer(msgspec.Struct):
    decision: Decision | None = None
    error: str = ""
    store_fault: str = ""


def check_dbt_run(sensor: ImpactSensor, seconds: float) -> Finding:
    root = project_root(sensor.project_dir)
    if not root:
        raise ForeshockError("select= needs the dbt project. Add project_dir=, or set [foreshock] dbt_project_dir.")
    if not _words(sensor.select):
        raise ForeshockError("select= is empty. Name the models, or give `fqn:*` for all of them.")
    open_store().version()  # Tells a wrong setting from an outage, before the seconds that dbt takes.
    with tempfile.TemporaryDirectory(prefix="foreshock-") as name:
        folder = Path(name)
        with suppress(OSError):
            shutil.copy(root / "target" / "partial_parse.msgpack", folder)
        given = {key: str(each) for key, each in (sensor.env or {}).items()}
        variables = {**os.environ, **Settings.load().variables(), **given}
        _run(_command(sensor, root, folder), root, variables, folder / "output", seconds)
        return _finding(_decision(folder), sensor.fail_on)


def _command(sensor: ImpactSensor, root: Path, folder: Path) -> list[str]:
    request = {
        "file": str(folder / "answer.json"),
        "command": sensor.dbt_command,
        "select": _words(sensor.select),
        "exclude": _words(sensor.exclude),
        "full_refresh": bool(sensor.full_refresh),
    }
    options = {
        "--args": json.dumps({"request": request}, ensure_ascii=False),
        "--project-dir": root,
        "--target-path": folder,
        "--log-path": folder,
        "--target": sensor.target,
        "--profiles-dir": sensor.profiles_dir and os.path.abspath(os.path.expanduser(sensor.profiles_dir)),
        "--vars": sensor.dbt_vars and json.dumps(dict(sensor.dbt_vars), default=str, ensure_ascii=False),
    }
    given = [str(word) for option, value in options.items() if value for word in (option, value)]
    return [_executable(sensor.dbt_executable), "run-operation", "foreshock.preview", "--no-use-colors", *given]


def _executable(given: str | None) -> str:
    beside = None if given else shutil.which("dbt", path=os.path.dirname(sys.executable))
    if found := shutil.which(os.path.expanduser(given or "dbt")) or beside:
        return os.path.abspath(found)
    cause = f"`{given}` is not a program on this worker" if given else "dbt is not on this worker's PATH"
    raise ForeshockError(f"{cause}. Set dbt_executable= to the `dbt` in its virtualenv.")


def _words(selectors: str | Sequence[str] | None) -> list[str]:
    return [word for each in ([selectors] if isinstance(selectors, str) else selectors or ()) for word in each.split()]


def _run(command: list[str], root: Path, variables: dict[str, str], output: Path, seconds: float) -> None:
    with output.open("wb") as log:
        try:
            # In a session of its own, so that dbt behind a wrapper script is stopped with the script.
            process = subprocess.Popen(
                command,
                cwd=root,
                env=variables,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        except OSError as error:
            raise ForeshockError(f"{command[0]} does not start ({error.strerror}). Check dbt_executable=.") from None
    try:
        process.wait(seconds)
    except subprocess.TimeoutExpired:
        raise OutOfReachError(
            f"dbt gave no answer within check_timeout={seconds:g}. Raise it, or select less."
        ) from None
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def _decision(folder: Path) -> Decision:
    try:
        answer = msgspec.json.decode((folder / "answer.json").read_bytes(), type=_Answer)
    except FileNotFoundError:
        raise _why_no_answer((folder / "output").read_text(errors="replace")) from None
    except msgspec.DecodeError as error:
        raise ForeshockError(
            f"dbt's answer is unreadable ({error}). Give dbt and Airflow one Foreshock version."
        ) from None
    if answer.decision:
        return answer.decision
    raise OutOfReachError(answer.store_fault) if answer.store_fault else ForeshockError(answer.error)


def _why_no_answer(output: str) -> ForeshockError:
    said = "dbt said:" + "".join(f"\n    {line}" for line in output.strip().splitlines()[-_LINES_OF_LOG:])
    if "could not find a macro" in output:
        return ForeshockError("The dbt project lacks the foreshock package. Run `foreshock init` and `dbt deps`.")
    if REFUSED_LOGIN.search(output):
        return ForeshockError(f"dbt cannot log in to the warehouse. Mend its profile's credentials. {said}")
    if "Database Error" in output or "Could not set lock" in output:
        return OutOfReachError(f"dbt could not read the warehouse. `dbt debug` tests its connection. {said}")
    return ForeshockError(f"dbt gave no answer. Check project_dir=, profiles_dir= and target=. {said}")


def _finding(decision: Decision, fail_on: str) -> Finding:
    """At `breaks` it holds just when the hook would stop. At a milder verdict the hook's warnings count too."""
    warned = (node for caution in decision.cautions for node in caution.nodes)
    nodes = {node.id: node for node in reversed([*decision.stops, *decision.failing, *decision.blocked, *warned])}
    report = ImpactReport(changes=decision.changes, affected_nodes=list(nodes.values())[::-1], notes=decision.notes)
    checked = f"a run that writes {counted(decision.written, 'relation')}"
    if fails(Verdict.UNPROVEN, fail_on):
        return Finding.at_threshold(report, checked, fail_on).excusing(decision.accepted)
    return Finding(report, checked, decision.stops).excusing(decision.accepted)
