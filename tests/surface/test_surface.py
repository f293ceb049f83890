"""What users may depend on is listed in surface.txt, and nothing else is public."""

import subprocess
import sys

import pytest

from surface.deriving import derived
from surface.listing import LISTING, as_text, complaint
from surface.python_names import defined, exported, public_modules

PROGRAM = """\
import foreshock
from foreshock import ForeshockError, Job, LineageClient
from foreshock.models import ImpactReport, Verdict

def owners(report: ImpactReport) -> list[str]:
    return [node.owner_team or node.name for node in report.affected_nodes if node.verdict is Verdict.BREAKS]

def state(job: Job) -> str:
    job.reads("orders", ["id", "status"])
    return job.sql("select 1")

try:
    owners(LineageClient(project_dir=".").impact_analysis("orders", "status", change="drop"))
except ForeshockError:
    with foreshock.job("scores", owner="ml") as job:
        state(job)

foreshock.LineageClint()  # wrong
foreshock.job("scores", ownr="ml")  # wrong
LineageClient().impact_analysis("orders", depth="2")  # wrong
LineageClient().impact_analysis("orders").affected_nodes[0].owner_team.upper()  # wrong
"""


def test_the_code_keeps_each_promise_and_makes_no_other():
    if said := complaint(LISTING.read_text(), as_text(derived())):
        pytest.fail(said, pytrace=False)


def test_the_failure_tells_a_removal_from_an_addition():
    listed = LISTING.read_text()
    removal, addition = complaint(listed, listed.replace("--withdraw=", "--retract=")).split("This is new")
    assert "REMOVED" in removal and "foreshock alerts: --withdraw=" in removal
    assert "foreshock alerts: --retract=" in addition and "--withdraw" not in addition


def test_a_public_module_defines_nothing_public_that_it_does_not_export():
    for module, file in public_modules().items():
        assert {name for name in defined(file) if not name.startswith("_")} <= set(exported(file)), module


@pytest.mark.slow
def test_mypy_strict_finds_the_mistakes_in_a_users_program_and_no_others(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    command = [sys.executable, "-m", "mypy", "--strict", "--no-error-summary", "program.py"]
    said = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    wrong = {f"program.py:{n}" for n, line in enumerate(PROGRAM.splitlines(), 1) if line.endswith("# wrong")}
    assert {line.partition(": error")[0] for line in said.splitlines() if ": error" in line} == wrong, said
