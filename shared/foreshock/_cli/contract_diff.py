"""`foreshock contract diff`."""

from __future__ import annotations

import sys
from dataclasses import replace
from typing import TYPE_CHECKING

import click

from foreshock._cli import contract_downstream, contract_files, options, output
from foreshock._cli.judging import Judging, judging_options
from foreshock._policy import THRESHOLDS

if TYPE_CHECKING:
    from foreshock._contracts.changes import FieldChange
    from foreshock._contracts.formats.source import Source
    from foreshock._contracts.inventory import Inventory
    from foreshock._policy.objection import Objection

_RISKS = ("high", "medium", "low")


@click.command("diff", short_help="List how a contract's fields changed, each with its risk.")
@click.argument("files", nargs=-1, required=True, metavar="OLD NEW | FILE --base GIT_REF")
@click.option("--base", metavar="GIT_REF", help="Compare FILE with itself where this branch left GIT_REF.")
@click.option(
    "--fail-on",
    type=click.Choice((*_RISKS, *THRESHOLDS), case_sensitive=False),
    help="Exit 1 on a change of this risk or a higher, or on this verdict or a graver one.",
)
@contract_files.record
@contract_files.read_as
@contract_files.dialect
@contract_files.import_paths
@contract_downstream.source
@options.today
@options.project_dir
@judging_options
def contract_diff(
    files: tuple[str, ...],
    base: str | None,
    record: str | None,
    read_as: str | None,
    dialect: str | None,
    import_paths: tuple[str, ...],
    source: str | None,
    project_dir: str,
    judging: Judging,
) -> None:
    """List how a contract's fields changed, each with its risk to those who read the data. It needs no dbt project.

    Where the project ties the contract to a source, it goes on to the readers, and passes or fails as `check` does.
    Otherwise it exits 1 only for a deprecated field that goes too early, or for a risk that --fail-on names.

    \b
    Examples:
      foreshock contract diff v1/orders.proto v2/orders.proto
      foreshock contract diff openapi.yml --base origin/main --fail-on high
      foreshock contract diff openapi.yml --base origin/main --project-dir ../analytics --format markdown
    """
    from foreshock._contracts.diff import compare

    if len(files) != (2 if base is None else 1):
        raise click.UsageError("Give two files, OLD and NEW, or one file and --base GIT_REF.")
    sources = [contract_files.source_of(each, project_dir, dialect, import_paths) for each in files]
    risks = _RISKS[: _RISKS.index(judging.fail_on) + 1] if judging.fail_on in _RISKS else ()
    judging = replace(judging, fail_on=None) if risks else judging
    if tied := contract_downstream.find_tie(project_dir, sources, source, record):
        sources, read_as = [tied.completing(each) for each in sources], read_as or tied.entries[0].format
    else:
        contract_downstream.refuse_what_needs_a_tie(judging, project_dir, files[-1])
    old, new = _versions(sources, base, read_as)
    changes = compare(old, new, record)
    objections, too_risky = _objections(old, new, changes), [each for each in changes if each.risk.value in risks]
    if tied:
        tied.conclude(old, new, changes, [*objections, *contract_downstream.risk_objections(too_risky)], judging)
    if project_dir != ".":
        new.notes.append(contract_downstream.why_untied(project_dir, files[-1]))
    _print(old, new, changes, objections, judging.printed, judging.show_all)
    if too_risky or any(each.fails for each in objections):
        sys.exit(1)


def _versions(sources: list[Source], base: str | None, read_as: str | None) -> tuple[Inventory, Inventory]:
    if base is not None:
        from foreshock._project.contract_versions import since

        return since(sources[0], base, read_as)
    from foreshock._contracts.formats import read_contract

    return read_contract(sources[0], read_as), read_contract(sources[1], read_as)


def _objections(old: Inventory, new: Inventory, changes: list[FieldChange]) -> list[Objection]:
    if not any(each.kind in ("removed", "renamed") for each in changes):
        return []
    from foreshock._policy.contract_notice import notice_objections

    return notice_objections(old, new, changes)


def _print(
    old: Inventory, new: Inventory, changes: list[FieldChange], objections: list[Objection], form: str, show_all: bool
) -> None:
    from foreshock._report.contract_changes import changes_markdown, changes_text
    from foreshock._report.objections import objection_lines
    from foreshock._report.style import Paint

    notes = list(dict.fromkeys([*old.notes, *new.notes]))
    if form == "json":
        output.print_data({"changes": changes, "objections": objections, "notes": notes})
    elif form == "markdown":
        told = [f"{each.evidence.message} {each.evidence.help or ''}" for each in objections]
        output.print_rendered(changes_markdown(new.file, changes, [*told, *notes], show_all))
    else:
        paint = Paint(output.is_lively(sys.stdout))
        lines = [changes_text(changes, notes, paint, show_all), *objection_lines(objections, paint, show_all)[:-1]]
        output.print_rendered("\n".join(lines))
