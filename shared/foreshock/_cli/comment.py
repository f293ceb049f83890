"""`foreshock comment`."""

from __future__ import annotations

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click
import msgspec

from foreshock._cli import options, output
from foreshock.errors import ForeshockError

if TYPE_CHECKING:
    from foreshock._codehosts.reporting import Reporter

_FILES = {"markdown": "foreshock.md", "json": "foreshock.json", "sarif": "foreshock.sarif"}
_COMMENT_WORDS = {
    "created": "Posted the comment.",
    "updated": "Updated the comment.",
    "unchanged": "The comment is up to date.",
    "outdated": "A newer commit has been pushed, so the comment is left to its job.",
}


class _Result(msgspec.Struct):
    passed: bool
    reviewers: list[str] = []


@click.command(
    short_help="In CI: check a pull request, comment on it and ask its reviewers.",
    context_settings={"ignore_unknown_options": True},
)
@click.option("--reports", metavar="DIR", help="Keep the Markdown, JSON and SARIF here. [default: a temporary folder]")
@click.option(
    "--request-reviews",
    type=bool,
    default=True,
    envvar="FORESHOCK_REQUEST_REVIEWS",
    metavar="true|false",
    help="Ask the affected owners to review. [default: true]",
)
@click.option("--check-args", default="", metavar="TEXT", help="CHECK_OPTIONS as one text, with a shell's quoting.")
@options.as_json
@options.project_dir
@click.argument("check_options", nargs=-1, type=click.UNPROCESSED)
def comment(
    reports: str | None,
    request_reviews: bool,
    check_args: str,
    as_json: bool,
    project_dir: str,
    check_options: tuple[str, ...],
) -> None:
    """Run `foreshock check` on this CI job's pull request, keep its report in one comment, and request reviews.

    It works in GitHub Actions and GitLab CI, with a token in $FORESHOCK_COMMENT_TOKEN. The base and the approvals
    come from the pull request. The exit code is the check's, whatever becomes of the comment.

    \b
    Examples:
      foreshock comment
      foreshock comment --reports reports --target ci --fail-on drifts
    """
    from contextlib import closing

    from foreshock._codehosts import current_pull_request
    from foreshock._codehosts.reporting import Reporter
    from foreshock._project.layout import find_root
    from foreshock._report import printable

    root, pull = find_root(project_dir), current_pull_request(os.environ)
    check = _Check(root, reports, [*_split(check_args), *check_options], as_json)
    reporter = Reporter(pull, lambda text: click.echo(pull.warning(printable(text)), err=True))
    with closing(pull.api):
        try:
            result = check.run_with_approvals(pull.base, reporter)
        except ForeshockError:
            reporter.withdraw(_marker(root))
            raise
        markdown = check.files["markdown"].read_text(encoding="utf-8")
        reporter.publish(markdown, result.reviewers if request_reviews else ())
    files = {form: str(path) for form, path in check.files.items()}
    pull.set_outputs({"passed": str(result.passed).lower(), **files})
    if as_json:
        told = {"passed": result.passed, "comment": reporter.comment, "requested": reporter.requested, "files": files}
        click.echo(msgspec.json.encode(told))
    elif reporter.comment:
        output.print_lines(
            [_COMMENT_WORDS[reporter.comment], *(f"Asked {who} to review." for who in reporter.requested)]
        )
    raise click.exceptions.Exit(0 if result.passed else 1)


class _Check:
    """It runs in a process of its own, without the token, because dbt runs the pull request's code."""

    def __init__(self, root: Path, reports: str | None, arguments: list[str], is_quiet: bool) -> None:
        import tempfile

        folder = Path(reports or tempfile.mkdtemp(prefix="foreshock-", dir=os.environ.get("RUNNER_TEMP"))).absolute()
        self.files = {form: folder / name for form, name in _FILES.items()}
        self._root, self._arguments, self._is_quiet = root, arguments, is_quiet

    def run_with_approvals(self, base: str, reporter: Reporter) -> _Result:
        from foreshock._project.fetching import fetch_merge_base

        if not any(argument.partition("=")[0] in ("--base", "--state") for argument in self._arguments):
            self._arguments += ["--base", fetch_merge_base(self._root, base)]
        approvers = reporter.approvers()
        result = self._run(approvers)
        # Only the check knows which teams matter, and only the host knows who is in them.
        if not result.passed and (teams := reporter.teams_of(approvers, result.reviewers)):
            click.echo(f"A member of {', '.join(teams)} has approved. Checking again.", err=True)
            result = self._run([*approvers, *teams])
        return result

    def _run(self, approvers: Sequence[str]) -> _Result:
        import subprocess

        from foreshock._codehosts import TOKEN

        command = [sys.executable, "-m", "foreshock", "check", f"--project-dir={self._root}", *self._arguments]
        command += [f"--output={form}={path}" for form, path in self.files.items()]
        command += [f"--approved-by={handle}" for handle in approvers]
        env = {name: value for name, value in os.environ.items() if name != TOKEN}
        try:
            for path in self.files.values():
                path.parent.mkdir(parents=True, exist_ok=True)
                path.unlink(missing_ok=True)
        except OSError as error:
            cause = f"The reports cannot be written to {error.filename}: {error.strerror}"
            raise ForeshockError(f"{cause}. Name another folder with --reports.") from None
        code = subprocess.run(command, env=env, stdout=sys.stderr if self._is_quiet else None).returncode
        if code not in (0, 1) or not all(path.exists() for path in self.files.values()):
            raise ForeshockError("The check did not finish, for the reason above.")
        return msgspec.json.decode(self.files["json"].read_bytes(), type=_Result)


def _split(text: str) -> list[str]:
    import shlex

    try:
        return shlex.split(text)
    except ValueError as error:
        raise ForeshockError(f"The check's arguments cannot be read: {error}. Quote them as a shell would.") from None


def _marker(root: Path) -> str:
    from foreshock._readers.dbt.files import project_name
    from foreshock._report.markdown import marker

    return marker(project_name(root))
