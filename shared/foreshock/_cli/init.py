"""`foreshock init`."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

import click

from foreshock._cli import options, output

if TYPE_CHECKING:
    from foreshock._setup.proposal import Proposal


@click.command(short_help="Set a dbt project up, showing each edit first.")
@click.option("--yes", "-y", is_flag=True, help="Make the edits without asking.")
@click.option("--dry-run", is_flag=True, help="Show the edits, and make none.")
@options.as_json
@options.project_dir
def init(yes: bool, dry_run: bool, as_json: bool, project_dir: str) -> None:
    """Add Foreshock's dbt package to the project, and a foreshock.yml if there is something to put in it.

    It shows each edit, then asks. With --json or no terminal, it writes only if given --yes. It is safe to repeat, and
    it leaves an existing foreshock.yml alone.

    \b
    Examples:
      foreshock init
      foreshock init --project-dir analytics --yes
    """
    from foreshock._setup.edits import make
    from foreshock._setup.proposal import Proposal

    proposal = Proposal(project_dir)
    if not as_json:
        _show_edits(proposal)
    can_ask = not as_json and sys.stdin is not None and sys.stdin.isatty() and sys.stdout.isatty()
    writes = bool(proposal.edits) and not dry_run and (yes or (can_ask and _agrees()))
    if writes:
        make(proposal.root, proposal.edits)
    if as_json:
        edits = [{"file": each.file, "why": each.why, "diff": each.diff} for each in proposal.edits]
        steps = [each._asdict() for each in proposal.next_steps]
        output.print_data({"edits": edits, "written": writes, "warnings": proposal.warnings, "next_steps": steps})
    elif proposal.edits and not writes:
        output.print_lines(["Nothing was written. To make these edits, run `foreshock init --yes`."])
    else:
        done = f"Wrote {', '.join(each.file for each in proposal.edits)}." if writes else "There is nothing to edit."
        steps_shown = (line for step in proposal.next_steps for line in (f"  # {step.why}", f"  {step.command}"))
        output.print_lines([done, "", "Next:", *steps_shown])


def _agrees() -> bool:
    try:
        return click.confirm("Make these edits?", default=True)
    except click.Abort:  # click would exit 1, which means a failed gate.
        click.echo()
        return False


def _show_edits(proposal: Proposal) -> None:
    from foreshock._report.style import BOLD, DIM, GOOD, Paint

    paint = Paint(output.is_lively(sys.stdout))
    for edit in proposal.edits:
        lines = (paint(line, GOOD if line.startswith("+") else DIM) for line in edit.diff.split("\n"))
        output.print_rendered("\n".join([paint(f"{edit.why}:", BOLD), *lines, ""]))
    for warning in proposal.warnings:
        output.print_rendered(f"{paint('warning:', BOLD)} {paint(warning)}\n")
