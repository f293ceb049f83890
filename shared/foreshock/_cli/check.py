"""`foreshock check`."""

from __future__ import annotations

import click

from foreshock._cli.comparing import Comparison, comparison_options
from foreshock._cli.judging import Judging, judging_options
from foreshock._policy import THRESHOLDS


@click.command(short_help="Find what has changed, and fail if that breaks anyone.")
@comparison_options
@click.option(
    "--fail-on",
    type=click.Choice(THRESHOLDS, case_sensitive=False),
    help="Exit 1 on this verdict or a graver one. [default: the policy's, or breaks]",
)
@judging_options
def check(comparison: Comparison, judging: Judging) -> None:
    """Compare the project with an earlier state, and say what the changes do to its consumers.

    Stale artifacts are never judged: dbt compiles the project into a private folder first.

    \b
    Examples:
      foreshock check
      foreshock check --state prod-artifacts --fail-on drifts
      foreshock check --base origin/main --output markdown=comment.md
    """
    from foreshock._config import read_config
    from foreshock._project.layout import find_root

    config = read_config(find_root(comparison.project_dir))
    judging.conclude(comparison.run(), config)
