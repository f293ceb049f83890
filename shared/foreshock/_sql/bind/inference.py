"""Types through expressions, before a retype and after it. Only SQL that was lowered with its shapes gets here."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from foreshock._sql import ir, signatures, types
from foreshock._sql.bind.names import Frame, Names
from foreshock._sql.bind.values import Value
from foreshock._sql.dialects import Rules


class _Typed(NamedTuple):
    was: str
    now: str
    part: int | None = None
    """The part to point at: a retyped one, if any."""


def infer(value: Value, term: ir.Call | ir.Carry, parts: Sequence[Value], frame: Frame, names: Names) -> Value:
    """Gives `value` its type, and reports each operator that the warehouse would refuse.

    A wider type keeps values but not all results, such as `n / 2` once `n` is a decimal. That changes the digest.
    """
    stack: list[_Typed] = []
    for step in term.shape:
        if step.operator == ir.PART:
            part = parts[step.count]
            stack.append(_Typed(part.type_before(), part.type, step.count))
            continue
        operands = stack[len(stack) - step.count :]
        del stack[len(stack) - step.count :]
        if step.operator == ir.LAST:
            stack.append(operands[-1])
            continue
        suspects = [each for each in operands if each.was != each.now] or operands
        place = next((each.part for each in suspects if each.part is not None), None)
        if place is not None and _newly_refused(step, operands, frame, names):
            terms = (term.value, *term.parts) if isinstance(term, ir.Carry) else term.parts
            ref, blamed = _first_name(terms[place]), parts[place]
            names.fault("type", ref.parts[-1], frame.clause, ref.at, [blamed], blamed.type or suspects[0].now)
        was = step.type or signatures.result(names.rules, step.operator, *(each.was for each in operands))
        now = step.type or signatures.result(names.rules, step.operator, *(each.now for each in operands))
        stack.append(_Typed(was, now, place))
        if _changes_result(step, operands, stack[-1], names.rules):
            value.digest = hash((value.digest, 1))
    return value.typed(signatures.settled(stack[-1].was), signatures.settled(stack[-1].now))


def _newly_refused(step: ir.Step, operands: list[_Typed], frame: Frame, names: Names) -> bool:
    target = [step.type] if step.operator == "cast" else []
    was, now = [each.was for each in operands], [each.now for each in operands]
    if not signatures.refuses(names.rules, step.operator, *target, *now):
        return False
    if was != now:
        return not signatures.refuses(names.rules, step.operator, *target, *was)
    # With no retype to blame, only an edit can be at fault, and only types that are up to date can prove it.
    return not names.unchanged and not any(each.dated for level in frame.outward() for each in level.relations)


def _changes_result(step: ir.Step, operands: list[_Typed], result: _Typed, rules: Rules) -> bool:
    def rewritten(each: _Typed) -> bool:
        return each.was != each.now and types.notation(each.was, rules.parser) != types.notation(each.now, rules.parser)

    if step.operator == ir.APART or signatures.keeps_values(step.operator) or not any(map(rewritten, operands)):
        return False
    if step.operator == "divide":
        return not types.kind(result.was) == types.kind(result.now) == "f"
    return types.family(step.type) != "number"


def _first_name(term: ir.Term | ir.Query) -> ir.Ref:
    match term:
        case ir.Ref():
            return term
        case ir.Member():
            return term.field
        case ir.Carry():
            return _first_name(term.value)
        case ir.Call() if term.parts:
            return _first_name(term.parts[0])
        case ir.Nested():
            return _first_name(term.query)
        case ir.With():
            return _first_name(term.body)
        case ir.SetOperation():
            return _first_name(term.first)
        case ir.Select() if term.items:
            return _first_name(term.items[0].term)
    return ir.Ref(("*",), getattr(term, "at", 0))
