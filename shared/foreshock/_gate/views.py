"""The views that a run drops or leaves invalid, because it does not rebuild them."""

from __future__ import annotations

from foreshock._estate import Estate
from foreshock._gate.forecast import Forecast, Future
from foreshock._gate.run import Run, names, stored_inputs
from foreshock._gate.tables import Tables
from foreshock._impact.views import ViewRule, view_rule


def dropped_views(run: Run, tables: Tables, forecast: Forecast, failing: set[str]) -> dict[str, set[str]]:
    """For each view that goes by cascade, the written nodes that take it with them."""
    estate = run.estate
    cascading = (each for each in run.written if view_rule(estate.nodes[each].dialect) is ViewRule.CASCADE)
    replaced = {each for each in cascading if each not in failing and tables.own(each) and not tables.keeps_table(each)}
    below = [each for each in estate.downstream(replaced) if estate.nodes[each].materialization.endswith("view")]
    dropped: dict[str, set[str]] = {}
    reachable = set(replaced)
    for view in below:
        if reachable.intersection(stored_inputs(estate, view)):
            reachable.add(view)
    tables.ask(reachable)
    for view in below:
        if view in reachable and forecast.view_rule(view) is ViewRule.CASCADE:
            inputs = stored_inputs(estate, view)
            if causes := replaced.intersection(inputs).union(*(dropped.get(each, ()) for each in inputs)):
                dropped[view] = causes
    return dropped


def invalid_views(
    estate: Estate, tables: Tables, forecast: Forecast, left: Future, changed: set[str]
) -> dict[str, set[str]]:
    """For each view that is left standing but cannot be read, the written nodes that do that to it."""
    invalid: dict[str, set[str]] = {}
    for view in estate.downstream(changed):
        rule, finding = forecast.view_rule(view), left.outcome.findings.get(view)
        if rule is None or rule is ViewRule.CASCADE:
            continue
        causes = left.causes(view).union(*(invalid.get(each, ()) for each in stored_inputs(estate, view)))
        new = left.outcome.after.columns(view) if finding else None
        if finding and new and rule.invalidates(names(tables.old_columns(view)), names(new)):
            causes.update(finding.causes)
        if causes:
            invalid[view] = causes
    return invalid
