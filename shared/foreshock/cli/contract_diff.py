"""`foreshock contract diff`."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

import click

from foreshock.cli import contract_files, options, output

if TYPE_CHECKING:
    from foreshock.contracts.changes import FieldChange
    from foreshock.contracts.formats.source import Source
    from foreshock.contracts.inventory import Inventory
    from foreshock.policy.objection import Objection

_RISKS = ("high", "medium", "low")


@click.command("diff", short_help="List how a contract's fields changed, each with its risk.")
@click.argument("files", nargs=-1, required=True, metavar="OLD NEW | FILE --base GIT_REF")
@click.option("--base", metavar="GIT_REF", help="Compare FILE with itself where this branch left GIT_REF.")
@click.option(
    "--fail-on", type=click.Choice(_RISKS, case_sensitive=False), help="Exit 1 on a change of this risk or a higher."
)
@contract_files.record
@contract_files.read_as
@contract_files.dialect
@contract_files.import_paths
@click.option("--format", "form", type=click.Choice(["text", "json", "markdown"]), default="text", show_default=True)
@options.today
@options.show_all
@options.as_json
@options.project_dir
def contract_diff(
    files: tuple[str, ...],
    base: str | None,
    fail_on: str | None,
    record: str | None,
    read_as: str | None,
    dialect: str | None,
    import_paths: tuple[str, ...],
    form: str,
    show_all: bool,
    as_json: bool,
    project_dir: str,
) -> None:
    """List how a contract's fields changed, each with its risk to those who read the data. It needs no dbt project.

    Without --fail-on it exits 0 whatever it finds.

    \b
    Examples:
      foreshock contract diff v1/orders.proto v2/orders.proto
      foreshock contract diff openapi.yml --base origin/main --fail-on high
    """
    from foreshock.contracts.diff import compare

    if len(files) != (2 if base is None else 1):
        raise click.UsageError("Give two files, OLD and NEW, or one file and --base GIT_REF.")
    sources = [contract_files.source_of(each, project_dir, dialect, import_paths) for each in files]
    old, new = _versions(sources, base, read_as)
    changes = compare(old, new, record)
    objections = _objections(old, new, changes)
    _print(old, new, changes, objections, "json" if as_json else form, show_all)
    failing = _RISKS[: _RISKS.index(fail_on) + 1] if fail_on else ()
    if any(each.risk.value in failing for each in changes) or (fail_on and any(each.fails for each in objections)):
        sys.exit(1)


def _versions(sources: list[Source], base: str | None, read_as: str | None) -> tuple[Inventory, Inventory]:
    if base is not None:
        from foreshock.project.contract_versions import since

        return since(sources[0], base, read_as)
    from foreshock.contracts.formats import read_contract

    return read_contract(sources[0], read_as), read_contract(sources[1], read_as)


def _objections(old: Inventory, new: Inventory, changes: list[FieldChange]) -> list[Objection]:
    if not any(each.kind in ("removed", "renamed") for each in changes):
        return []
    from foreshock.policy.contract_notice import notice_objections

    return notice_objections(old, new, changes)


def _print(
    old: Inventory, new: Inventory, changes: list[FieldChange], objections: list[Objection], form: str, show_all: bool
) -> None:
    from foreshock.report.contract_changes import changes_markdown, changes_text
    from foreshock.report.objections import objection_lines
    from foreshock.report.style import Paint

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
