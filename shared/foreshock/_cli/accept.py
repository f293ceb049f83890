"""`foreshock accept`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from foreshock._cli import options
from foreshock._cli.comparing import Comparison, comparison_options
from foreshock._cli.compiling import compiling
from foreshock._policy import THRESHOLDS
from foreshock.errors import ForeshockError
from foreshock.models import AffectedNode, ChangeKind

if TYPE_CHECKING:
    from foreshock._policy.acceptance import Acceptance


@click.command(short_help="Record a deliberate break, with a reason and an expiry date.")
@click.argument("table", required=False)
@click.option("--reason", required=True, metavar="TEXT", help="Why, for the reviewer and the consumers' owners.")
@click.option("--until", required=True, type=click.DateTime(["%Y-%m-%d"]), metavar="YYYY-MM-DD", help="Its last day.")
@options.one_column(help="With TABLE: only the change to this column.")
@click.option(
    "--change",
    type=click.Choice([str(kind) for kind in ChangeKind], case_sensitive=False),
    help="With TABLE: only this kind of change.",
)
@click.option("--to", metavar="NAME_OR_TYPE", help="For a rename or a retype.")
@click.option("--consumer", "consumers", multiple=True, metavar="NAME", help="Only this consumer. Repeatable.")
@click.option(
    "--fail-on",
    type=click.Choice(THRESHOLDS[:-1], case_sensitive=False),
    help="Accept this verdict and graver ones. [default: what the policy fails]",
)
@click.option(
    "--waive", "rules", multiple=True, metavar="RULE", help="Set aside what this rule refuses, not a break. Repeatable."
)
@options.as_json
@comparison_options
def accept(
    table: str | None,
    reason: str,
    until: datetime,
    column: str | None,
    change: str | None,
    to: str | None,
    consumers: tuple[str, ...],
    fail_on: str | None,
    rules: tuple[str, ...],
    as_json: bool,
    comparison: Comparison,
) -> None:
    """Let a change break the consumers that it breaks today, until a date. Commit the file that this writes.

    It finds the breaks as `check` does; TABLE and --column narrow them. With --change, and neither --base nor --state,
    the change need not have been made yet.

    \b
    Examples:
      foreshock accept --base main --reason "Replaced by state" --until 2030-01-31
      foreshock accept orders --column legacy --change drop --reason "Unused" --until 2030-01-31
      foreshock accept --base main --waive removed-too-early --reason "Holds personal data" --until 2030-01-31
    """
    from foreshock._cli.output import answer
    from foreshock._config import read_config
    from foreshock._policy.acceptance import ACCEPTED_FILE
    from foreshock._policy.accepted_file import append_accepted, read_accepted
    from foreshock._policy.accepting import Request, propose, waive
    from foreshock._project.layout import find_root
    from foreshock._project.migrating import named_change
    from foreshock._report import printable

    kind = ChangeKind(change) if change else None
    request = Request(" ".join(reason.split()), until.date(), table, column, kind, to, consumers, fail_on)
    _check_request(request.reason, request.until, bool(table) or not (column or change or to))
    root = find_root(comparison.project_dir)
    config, known = read_config(root), read_accepted(root)
    failing: list[AffectedNode] = []
    if rules:
        checked = comparison.run()
        new = waive(rules, request, checked.outcome, checked.objections, known)
    elif table and kind and not (comparison.base or comparison.state):
        how = compiling(comparison.no_compile, comparison.target, comparison.profiles_dir, comparison.dbt_vars)
        new, failing = propose(request, named_change(root, how, table, column, kind, to), config, known)
    else:
        new, failing = propose(request, comparison.run().outcome, config, known)
    if new:
        append_accepted(root, new)
    lines = map(printable, _lines(new, failing, root / ACCEPTED_FILE))
    data = {"file": ACCEPTED_FILE, "accepted": new, "failing": [node.id for node in failing]}
    answer(as_json, data, "\n".join(lines))


def _check_request(reason: str, until: date, has_table: bool) -> None:
    from foreshock._policy.acceptance import today

    if not reason:
        raise ForeshockError("--reason is empty. Say why, for the reviewer and the consumers' owners.")
    if until < today():
        raise ForeshockError(f"--until {until} has passed: today is {today()} (UTC). Give a later day.")
    if not has_table:
        raise ForeshockError("--column, --change and --to need a TABLE.")


def _lines(new: Sequence[Acceptance], failing: Sequence[AffectedNode], path: Path) -> Iterator[str]:
    from foreshock._report import describe_change

    for each in new:
        yield f"Accepted until {each.until}: {describe_change(each.as_change())}"
        yield from (f"  waived {waiver.rule}: {waiver.id}" for waiver in each.waives)
        for consumer in each.consumers:
            yield f"  {consumer.verdict}: {consumer.id}" + (f" (owner: {consumer.owner})" if consumer.owner else "")
    if new:
        yield f"Written to {path}. Commit it with the change; `foreshock status` shows who still has to migrate."
    else:
        yield "Nothing to accept." + ("" if failing else " No consumer fails the check that is not accepted already.")
    if failing:
        yield f"Still failing: {', '.join(node.name for node in failing)}. `foreshock check` says why."
