"""`foreshock contract show`."""

from __future__ import annotations

import sys

import click

from foreshock._cli import contract_files, options, output


@click.command("show", short_help="List a contract's fields.")
@click.argument("file")
@contract_files.record
@contract_files.read_as
@contract_files.dialect
@contract_files.import_paths
@click.option(
    "--format", "form", type=click.Choice(["text", "json", "markdown"]), default="text", help="How to print the answer."
)
@options.show_all
@options.as_json
@options.project_dir
def contract_show(
    file: str,
    record: str | None,
    read_as: str | None,
    dialect: str | None,
    import_paths: tuple[str, ...],
    form: str,
    show_all: bool,
    as_json: bool,
    project_dir: str,
) -> None:
    """List each field's path, type, requiredness, stability and description. It needs no dbt project.

    \b
    Examples:
      foreshock contract show openapi.yml --record Order
      foreshock contract show migrations/ --dialect postgres
    """
    from foreshock._contracts.formats import read_contract
    from foreshock._contracts.listing import list_fields
    from foreshock._report.contract_fields import listing_markdown, listing_text
    from foreshock._report.style import Paint

    source = contract_files.source_of(file, project_dir, dialect, import_paths)
    listing = list_fields(read_contract(source, read_as), record)
    if as_json or form == "json":
        output.print_data(listing)
    elif form == "markdown":
        output.print_rendered(listing_markdown(listing, show_all))
    else:
        output.print_rendered(listing_text(listing, Paint(output.is_lively(sys.stdout)), show_all))
