"""What the hook prints."""

from __future__ import annotations

import shlex

from msgspec.structs import replace

from foreshock._estate.names import short_name
from foreshock._gate import Caution, Concern, Decision
from foreshock._report import describe_change, printable, render_text
from foreshock._words import counted, in_a_line
from foreshock.models import AffectedNode, ImpactReport

_NAMES_SHOWN, _CHANGES_SHOWN = 5, 3
_HEADINGS = {
    Concern.ACCEPTED: "harmed on purpose, as foreshock-accepted.yml allows",
    Concern.PRODUCTION: "would break once this change reaches production, so `foreshock check` will fail",
    Concern.CONTRACT: "contracts that would change under their readers, so `foreshock check` will fail",
    Concern.OUTSIDE_LATER: "will break once the models in between are rebuilt",
    Concern.FIX_NOT_SELECTED: "fixed for this change in the project, but not selected",
    Concern.VIEW_DROPPED: "views that this run will drop, by cascade",
    Concern.VIEW_INVALID: "views that this run will leave invalid",
    Concern.SEED: "seeds whose header has changed, which only --full-refresh loads",
    Concern.ABANDONED: "blocked, because no model builds their table any longer",
    Concern.TEST: "tests that will break",
    Concern.ADVISORY: "will break, but never stop a run",
    Concern.OLDER: "broken already, before this run",
    Concern.UNPROVEN: "unproven, so may be affected",
    Concern.DRIFTS: "drifts, so values or rows can change",
}


def stopped(decision: Decision) -> str:
    advice = (
        "Nothing was built. Mend the above, or:\n"
        f"  to build the rest, add      --exclude {shlex.join(decision.exclude)}\n"
        "  to run anyway this once     FORESHOCK_ON_BREAK=warn dbt ...\n"
        "`dbt retry` will not repeat this run: give the command again."
    )
    heading = f"Foreshock stopped this run: it would break {counted(len(decision.stops), 'consumer')}."
    return "\n\n".join(filter(None, (heading, _report(decision), "\n".join(_warnings(decision)), advice)))


def going_ahead(decision: Decision, mode: str) -> str:
    warnings = "\n".join(_warnings(decision))
    if decision.stops or decision.failing:
        return "\n\n".join(filter(None, (_bad_news(decision, mode), _report(decision), warnings)))
    checked = f"Foreshock: checked {counted(decision.written, 'relation')}{_changes(decision)}"
    verdict = "and the run goes ahead" if warnings else "nothing breaks"
    return "\n".join(filter(None, (f"{checked}, {verdict}.{_unrecorded(decision)}", warnings)))


def _unrecorded(decision: Decision) -> str:
    if not decision.unrecorded:
        return ""
    return f" Edits are unproven until this run has recorded {printable(in_a_line(decision.unrecorded, _NAMES_SHOWN))}."


def _changes(decision: Decision) -> str:
    changes = [describe_change(change) for change in decision.changes]
    return f" ({printable(in_a_line(changes, _CHANGES_SHOWN))})" if changes else ""


def _bad_news(decision: Decision, mode: str) -> str:
    if not decision.stops:
        return f"Foreshock: {counted(len(decision.failing), 'selected node')} will fail. dbt builds the rest."
    why = "It goes ahead because foreshock_on_break is warn."
    if mode == "fail":
        why = "Foreshock cannot stop the run: that needs dbt 1.9 or later."
    return f"Foreshock: this run will break {counted(len(decision.stops), 'consumer')}. {why}"


def _report(decision: Decision) -> str:
    causes = {cause for node in decision.stops for cause in decision.causes[node.id]}
    changes = [change for change in decision.changes if change.id in causes]
    nodes = sorted((*decision.stops, *decision.failing, *decision.blocked), key=lambda node: node.depth)
    # The models along the way are not in this report, so it could not name them.
    nodes = [replace(node, name=_name(node), via=[short_name(step) for step in node.via]) for node in nodes]
    return render_text(ImpactReport(changes=changes, affected_nodes=nodes)).strip("\n")


def _warnings(decision: Decision) -> list[str]:
    cautions = sorted(decision.cautions, key=lambda caution: list(Concern).index(caution.concern))
    lines = [line for caution in cautions for line in _lines(caution, decision.accepted)]
    lines += (f"note: {note}" for note in decision.notes)
    return list(map(printable, lines))


def _lines(caution: Caution, accepted: dict[str, str]) -> list[str]:
    lines = [f"warning: {_HEADINGS[caution.concern]}: {in_a_line(list(map(_name, caution.nodes)), _NAMES_SHOWN)}"]
    if caution.concern not in (Concern.DRIFTS, Concern.FIX_NOT_SELECTED, Concern.VIEW_INVALID):
        shown = 1 if caution.concern is Concern.ADVISORY else _NAMES_SHOWN
        lines += dict.fromkeys(f"  {_detail(node)}" for node in caution.nodes[:shown] if node.evidence)
    if caution.concern is Concern.ACCEPTED:
        lines += dict.fromkeys(f"  accepted: {accepted[node.id]}" for node in caution.nodes)
    if caution.select:
        lines.append(f"  help: run with --select {shlex.join(caution.select)}")
    return lines


def _detail(node: AffectedNode) -> str:
    evidence = node.evidence[0]
    place = ":".join(str(part) for part in (evidence.file or node.name, evidence.line) if part)
    owner = f" (owner: {node.owner_team})" if node.owner_team else ""
    return f"{place}: {evidence.message}{owner}"


def _name(node: AffectedNode) -> str:
    """The versions of a model share their name, and differ in the end of their id."""
    return short_name(node.id) if node.id.startswith("model.") else node.name
