"""The forms of a check's result, on stdout and in files."""

from __future__ import annotations

import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click
import msgspec

from foreshock._cli import output
from foreshock._files import save
from foreshock._report import printable, render_text
from foreshock._report.objections import objection_lines
from foreshock._report.review import LatestRun, Review, ruling_lines
from foreshock._report.style import Paint
from foreshock._words import counted

if TYPE_CHECKING:
    from foreshock._policy.ruling import Ruling
    from foreshock._project.checking import Checked


class Forms:
    def __init__(
        self,
        checked: Checked,
        ruling: Ruling,
        show_all: bool,
        airflow_url: str | None,
        in_json: dict[str, object] | None = None,
    ) -> None:
        self._checked, self._show_all, self._in_json = checked, show_all, in_json or {}
        facts = checked.project_name, checked.against, checked.report, ruling, checked.estate
        self._review = Review(
            *facts, lambda: checked.assessments, partial(self._latest_runs, airflow_url), fields=checked.fields
        )

    def print(self, form: str) -> None:
        if form == "text":
            below = self._below_the_report(color=output.is_lively(sys.stdout))
            output.print_text(self._review.as_ruled(), self._show_all, *below, fields=self._checked.fields)
        elif form == "json":
            output.print_json(self._review.report, **self._beside_the_report())
        else:
            click.echo(self._encoded(form), nl=False)

    def write(self, form: str, path: Path) -> None:
        save(path, self._encoded(form), "Name another file with --output.")

    def _encoded(self, form: str) -> bytes:
        if form == "markdown":
            from foreshock._report.markdown import render_markdown

            return render_markdown(self._review).encode()
        if form in ("mermaid", "dot"):
            from foreshock._report.affected_paths import render_paths

            return render_paths(self._review, form, self._show_all).encode()
        if form == "text":
            report = render_text(
                self._review.as_ruled(), show_all=self._show_all, unfold="--all", fields=self._checked.fields
            )
            return "\n".join([report, *self._below_the_report(), ""]).encode()
        if form == "sarif":
            from foreshock._project.repository_paths import RepositoryPaths
            from foreshock._report.sarif import render_sarif

            document = render_sarif(self._review, RepositoryPaths(self._checked.project.root).find)
        else:
            document = msgspec.structs.asdict(self._review.report) | self._beside_the_report()
        return msgspec.json.encode(document) + b"\n"

    def _below_the_report(self, color: bool = False) -> list[str]:
        described = len(self._checked.described)
        lines = [f"Documentation: {counted(described, 'description')} changed."] if described else []
        objections = objection_lines(self._review.ruling.objections, Paint(color), self._show_all)
        return [*lines, *objections, *map(printable, ruling_lines(self._review.ruling))]

    def _beside_the_report(self) -> dict[str, object]:
        ruling = msgspec.structs.asdict(self._review.ruling)
        found = {"assessments": self._checked.assessments, "fields": self._checked.fields}
        return {"project": self._review.project, **ruling, **found, **self._in_json}

    def _latest_runs(self, airflow_url: str | None) -> list[LatestRun]:
        from foreshock._project.runs import latest_runs

        return latest_runs(self._checked, airflow_url)
