"""How `contract diff` goes on from the fields to their readers, where a dbt project ties the contract."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import click

from foreshock._cli import output
from foreshock.errors import ForeshockError

if TYPE_CHECKING:
    from foreshock._cli.judging import Judging
    from foreshock._config import Config
    from foreshock._config.contracts import ContractEntry
    from foreshock._contracts.changes import FieldChange
    from foreshock._contracts.formats.source import Source
    from foreshock._contracts.inventory import Inventory
    from foreshock._policy.objection import Objection

source = click.option(
    "--source", metavar="NAME", help="The dbt source in which it lands. [default: as foreshock.yml ties the file]"
)


@dataclass
class Tied:
    root: Path
    config: Config
    entries: list[ContractEntry]

    def completing(self, given: Source) -> Source:
        """What the command line leaves out of how to read it, the tie may say."""
        from foreshock._project.ties import source_of

        tied = source_of(self.root, self.entries[0])
        paths = given.import_paths or tuple(each for each in tied.import_paths if each.is_dir())
        return replace(given, dialect=given.dialect or tied.dialect, import_paths=paths)

    def conclude(
        self, old: Inventory, new: Inventory, changes: list[FieldChange], objections: list[Objection], judging: Judging
    ) -> NoReturn:
        from foreshock._project import Project
        from foreshock._project.contract_checking import check_contract

        with output.progress_bar() as progress:
            checked = check_contract(Project(self.root, parallel=True, progress=progress), self.entries, old, new)
        checked.objections += objections
        if untied := _untied(changes, [each.field for each in checked.fields]):
            checked.report.notes.append(untied)
        judging.conclude(checked, self.config, changes=changes, column_changes=checked.report.changes)


def find_tie(project_dir: str, files: Sequence[Source], source: str | None, record: str | None) -> Tied | None:
    from foreshock._config import CONFIG_FILE, read_config

    start = Path(project_dir).expanduser().absolute()
    nearest = next((folder for folder in (start, *start.parents) if (folder / CONFIG_FILE).is_file()), None)
    # A mistyped folder must not pass for a project that ties nothing.
    if start.is_dir() and not source and not (nearest and read_config(nearest).contracts):
        return None
    from foreshock._project.layout import find_root
    from foreshock._project.ties import entries_for

    root = find_root(project_dir)
    config = read_config(root)
    entries = entries_for(root, config.contracts, [each.path for each in files], source, record)
    return Tied(root, config, entries) if entries else None


def why_untied(project_dir: str, file: str) -> str:
    return f"No foreshock.yml in {project_dir} ties {file} to a source, so its readers are not checked."


def refuse_what_needs_a_tie(judging: Judging, project_dir: str, file: str) -> None:
    asked = {
        f"--fail-on {judging.fail_on}": judging.fail_on,
        f"--format {judging.printed}": judging.printed not in ("text", "json", "markdown"),
        "--output": judging.outputs,
        "--notify": judging.notify,
        "--dry-run": judging.dry_run,
    }
    if option := next((name for name, is_given in asked.items() if is_given), None):
        advice = "Give the dbt project as --project-dir, and tie the file under `contracts:` or with --source."
        raise ForeshockError(f"{why_untied(project_dir, file)} `{option}` needs that. {advice}")


def risk_objections(changes: list[FieldChange]) -> list[Objection]:
    """So that the ruling says why `--fail-on RISK` fails it."""
    from foreshock._policy.objection import Objection
    from foreshock.models import Evidence

    def objection(change: FieldChange) -> Objection:
        message = f"`{change.field}` {change.message}, and --fail-on refuses a {change.risk} risk"
        evidence = Evidence(file=change.file, line=change.line, message=message)
        return Objection(rule="risk-too-high", id=change.field, name=change.field, owner_team=None, evidence=evidence)

    return list(map(objection, changes))


def _untied(changes: list[FieldChange], tied: list[FieldChange]) -> str:
    from foreshock._words import in_a_line

    places = {(each.line, each.kind, each.path[-1:]) for each in tied}
    others = [each for each in changes if (each.line, each.kind, each.path[-1:]) not in places]
    told = [f"`{each.field}` {each.message} ({each.risk} risk)" for each in others]
    return f"In records that no tied table holds: {in_a_line(told, 8)}." if told else ""
