"""What a change would do."""

from __future__ import annotations

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from foreshock._estate.questions import checked_depth, checked_kind
from foreshock._impact import what_if
from foreshock._refresh import is_additive, report_with_plan
from foreshock._server.openapi import shapes
from foreshock._server.privacy import View
from foreshock._server.problems import Refusal
from foreshock._server.routes.common import reply, with_view
from foreshock.models import ImpactReport

router = APIRouter()
_PARAMETERS = ("table", "column", "change", "to", "additive", "depth")


@router.get("/impact", openapi_extra=shapes(ImpactReport))
async def impact(
    request: Request,
    table: Annotated[str, Query(description="A dbt name or unique id, `source_name.table`, or a warehouse name.")],
    column: Annotated[list[str] | None, Query(description="Repeatable. Without it, the whole table.")] = None,
    change: Annotated[str | None, Query(description="`drop`, `rename`, `retype`, `add` or `logic`.")] = None,
    to: Annotated[str | None, Query(description="The new name or type.")] = None,
    additive: Annotated[bool, Query(description="Plan the refresh for added columns.")] = False,
    depth: Annotated[int | None, Query(description="List only nodes within this many steps.")] = None,
) -> Response:
    """What a change would do to everything below a table, or with no `change`, who reads it; and what to rebuild."""
    # A misspelt parameter would otherwise get a confident answer to another question.
    if unknown := set(request.query_params).difference(_PARAMETERS):
        raise Refusal(400, f"`{min(unknown)}` is not a parameter. They are: {', '.join(_PARAMETERS)}.")
    kind, steps = checked_kind(change), checked_depth(depth)

    def answer(view: View) -> ImpactReport:
        node = view.estate.find(table)
        adds = is_additive(column, kind, additive)
        outcome = what_if(view.catalog.world, node.id, column, kind, to, adds)
        return view.report(report_with_plan(outcome, steps, additive=adds))

    return reply(await with_view(request, answer))
