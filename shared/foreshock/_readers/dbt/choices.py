"""A walk through one template that gathers the names in the branches which a setting kept from running."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property, lru_cache
from typing import Any, NamedTuple

from foreshock._readers.dbt import jinja
from foreshock._readers.dbt.blocks import Block, Branch, Leaf, Part, Rendering, tree
from foreshock._readers.dbt.conditions import (
    QUERIED,
    Causes,
    Evaluator,
    Need,
    Worth,
    causes_in,
    causes_of,
    deployment_causes,
    dotted,
    known,
    parse,
)
from foreshock._readers.dbt.fragments import Fragments
from foreshock._readers.dbt.macros import Reach
from foreshock._readers.dbt.template import Scope
from foreshock._readers.dbt.writing import Expression, expression_of, ingredients, word_at

_SETTINGS = re.compile(r"target\b(?!\.type)|var\s*\(|this\.(?:schema|database)|flags\.|invocation_args_dict")
_INLINE_CHOICE = re.compile(r"\bif\b|[\w})\]]\[\s*[a-z_]")
_LETTER = re.compile(r"[^\W\d]")
_NO_CHOICE = re.compile(r"adapter\.|Relation|\blog\s*\(|exceptions\.")
_COMPARES = re.compile(r"[=!]=|\b(?:if|elif)\b|target\.name|env_var|\bin\b")


class Skipped(NamedTuple):
    """Why a part of a template did not run."""

    need: Need
    causes: Causes
    at: int
    is_certain: bool


Found = tuple[Skipped, str, int]
"""With a name, and its offset in the node's code."""
_Names = Iterator[tuple[str, int]]


class Context:
    """What a node's template shares with the macros that it calls."""

    def __init__(self, scope: Scope, sqls: Sequence[str], reach: Reach) -> None:
        self.scope, self.sqls, self._reach = scope, sqls, reach
        self.causes_of_call = cache(self._causes_of_call)
        self.choosing_macros = set(filter(self._chooses, reach.macros))

    def may_vary(self, code: str) -> bool:
        if _SETTINGS.search(code) or self._reach.queries:
            return True
        return "(" in code and any(_macro_causes(self.scope.macros.text(key)) for key in self._reach.macros)

    def _chooses(self, macro: str) -> bool:
        return _chooses_by(self.scope.macros.text(macro), self.follows(macro, Need.VAR))

    def follows(self, macro: str, need: Need) -> bool:
        """What a var switches on within a package's macro is the package's business, and would only be noise."""
        return need is Need.DEPLOYMENT or (need is Need.VAR and macro.split(".")[1] == self.scope.files.project)

    def var(self, name: str) -> Any:
        return self.scope.files.var(self.scope.resource.package_name, name)

    def _causes_of_call(self, name: str) -> Causes:
        if not (name and self._reach.macros):
            return Causes()
        reach = self.scope.reach(f"{name}()")
        causes = Causes().union(*(_macro_causes(self.scope.macros.text(key)) for key in reach.macros))
        return causes | QUERIED if reach.queries and reach.macros and not reach.inspects else causes

    @cached_property
    def words(self) -> set[str]:
        return jinja.words("\n".join(self.sqls))


@lru_cache(4096)
def _macro_causes(text: str) -> Causes:
    """The settings that a macro decides by. To put the target's schema into a table's name is no decision."""
    if not _SETTINGS.search(text):
        return Causes()
    tags = [tag for tag in jinja.tags(text) if not _NO_CHOICE.search(tag)]
    deciding = deployment_causes("".join(filter(_COMPARES.search, tags)))
    return deciding | {cause for cause in causes_in("".join(tags)) if cause[0] is Need.VAR}


@lru_cache(4096)
def _chooses_by(macro_text: str, vars_count: bool) -> bool:
    if "if" not in macro_text or not (vars_count or deployment_causes(macro_text)):
        return False
    return any(vars_count or need is Need.DEPLOYMENT for need, _ in _macro_causes(macro_text))


_macro_tree = lru_cache(256)(tree)


class _Source(NamedTuple):
    """One thing that went into a variable: an expression, or the text of a `set` block."""

    template: Choices
    tag: Leaf
    value: ast.expr | list[Part] | None


class Choices:
    """`called_at`: it is a macro, and this offset in the node's code stands for all of it."""

    def __init__(self, context: Context, code: str, called_at: int | None = None) -> None:
        self._context, self._code, self._called_at = context, code, called_at
        self._tree = tree(code) if called_at is None else _macro_tree(code)
        self._renderings = [Rendering(self._tree if called_at is None else [], sql) for sql in context.sqls]
        self._fragments = Fragments(code, context.scope.adapter)
        self._variables: dict[str, Worth] = {}
        self._sources: dict[str, list[_Source]] = {}
        self._within: list[Causes] = []
        self._evaluator = Evaluator(context.scope.adapter, context.var, context.causes_of_call, self._variables)

    def names(self, skipped: Skipped | None = None) -> Iterator[Found]:
        for found in self._walk(self._tree, skipped):
            if found[0].is_certain or found[1] not in self._context.words:
                yield found

    def _walk(self, parts: list[Part], skipped: Skipped | None) -> Iterator[Found]:
        for part in parts:
            if isinstance(part, Block):
                yield from self._choice(part, skipped) if part.chooses else self._block(part, skipped)
            elif part.kind != "text":
                yield from self._tag(part, skipped)
            elif skipped:
                yield from ((skipped, *each) for each in self._text_names(part))

    def _block(self, block: Block, skipped: Skipped | None) -> Iterator[Found]:
        tag, parts = block.branches[0].tag, block.branches[0].parts
        if block.kind == "set":
            inner = (each for each in parts if isinstance(each, Leaf) and each.kind == "value")
            worth = Worth(causes=causes_of(self._evaluator.of_text(each.body) for each in inner))
            self._assign(expression_of(tag), worth, _Source(self, tag, parts))
        found = list(self._walk(parts, skipped))
        if found and (block.kind != "set" or self._is_written(expression_of(tag))):
            yield from found

    def _choice(self, block: Block, outer: Skipped | None) -> Iterator[Found]:
        worths = [self._condition(branch.tag) for branch in block.branches]
        varies = bool(causes_of(worths)) and not outer
        ran = [self._ran(branch, worths[: n + 1]) if varies else None for n, branch in enumerate(block.branches)]
        taken = ran.index(True) if True in ran else None
        for n, branch in enumerate(block.branches):
            causes, need = causes_of(worths[: n + 1]), _need_for(worths[: n + 1])
            skipped = outer and outer._replace(need=max(outer.need, need), causes=outer.causes | causes)
            if varies and not ran[n]:
                change = Worth(causes=causes) if taken is None else worths[min(n, taken)]
                if causes or ran[n] is False:
                    skipped = Skipped(max(need, change.for_change), causes, branch.tag.start, ran[n] is False)
            if need is not Need.NEVER and not (skipped and skipped.need is Need.NEVER):
                self._within.append(causes)
                found = list(self._walk(branch.parts, skipped))
                self._within.pop()
                if found and (varies or outer or self._ran(branch, worths[: n + 1]) is not False):
                    yield from found

    def _condition(self, tag: Leaf) -> Worth:
        if tag.kind == "else":
            return known(True)
        expression = expression_of(tag)
        worth = self._evaluator.of_text(expression.text)
        self._assign(expression, Worth(causes=worth.causes), _Source(self, tag, parse(expression.text)))
        return worth

    def _ran(self, branch: Branch, worths: list[Worth]) -> bool | None:
        """`worths` are the conditions up to its own. Their values count only where the SQL does not tell."""
        answers = {rendering.ran(branch) for rendering in self._renderings}
        if True in answers or None not in answers:
            return True in answers
        if _need_for(worths):
            return False
        return True if worths[-1].for_false and all(each.for_true for each in worths[:-1]) else None

    def _tag(self, tag: Leaf, skipped: Skipped | None) -> Iterator[Found]:
        chooses = _INLINE_CHOICE.search(tag.body)
        calls = "(" in tag.body and (skipped or self._context.choosing_macros) and self._called_at is None
        if tag.kind == "value" and (not (skipped or chooses or calls) or jinja.is_config(tag.body)):
            return
        expression = expression_of(tag)
        node = parse(expression.text)
        if expression.targets:
            self._assign(expression, self._evaluator.of_text(expression.text), _Source(self, tag, node))
        if skipped:
            found = [(skipped, *each) for each in self._names_in(_Source(self, tag, node), set())]
        else:
            found = list(self._inline_choices(tag, node)) if chooses and node else []
        found += self._macros(tag, node, skipped) if calls else ()
        if found and not self._fragments.is_inert(tag.start) and self._is_written(expression):
            yield from found

    def _assign(self, expression: Expression, worth: Worth, source: _Source) -> None:
        for name in expression.targets:
            if self._within or not expression.replaces:
                earlier = self._variables.get(name, Worth()).causes
                self._variables[name] = Worth(causes=worth.causes.union(earlier, *self._within))
                self._sources.setdefault(name, []).append(source)
            else:
                self._variables[name], self._sources[name] = worth, [source]

    def _is_written(self, expression: Expression) -> bool:
        """A variable that only conditions, strings and comments use puts no name into the SQL."""
        return not expression.targets or any(
            re.search(rf"\b{name}\b", other.text) and not self._fragments.is_inert(at)
            for name in expression.targets
            for at, other in self._writers
            if name not in other.targets
        )

    @cached_property
    def _writers(self) -> list[tuple[int, Expression]]:
        tags = (Leaf(*jinja.piece_of(m[0]), *m.span()) for m in jinja.TAG.finditer(self._code) if m[0][1] != "#")
        writing = (tag for tag in tags if tag.kind in ("value", "set", "do", "for") and not jinja.is_config(tag.body))
        return [(tag.start, expression_of(tag)) for tag in writing]

    def _inline_choices(self, tag: Leaf, node: ast.expr) -> Iterator[Found]:
        """`x if c else y`, and `{...}[c]`."""
        for each in ast.walk(node):
            arms: list[tuple[ast.expr, Need]] = []
            if isinstance(each, ast.IfExp):
                test = self._evaluator.of(each.test)
                both = ((each.body, test.for_true, test.for_false), (each.orelse, test.for_false, test.for_true))
                arms = [(arm, need) for arm, need, need_for_other in both if not need_for_other]
            elif isinstance(each, ast.Subscript):
                test, arms = self._evaluator.of(each.slice), [(each, Need.NOTHING)]
            for arm, need in arms:
                if (level := max(need, test.for_change)) is not Need.NEVER:
                    text = arm.value if isinstance(arm, ast.Constant) and isinstance(arm.value, str) else ""
                    is_certain = bool(need) or all(rendering.lacks(text) for rendering in self._renderings)
                    skipped = Skipped(level, test.causes, tag.start, is_certain)
                    yield from ((skipped, *name) for name in self._names_in(_Source(self, tag, arm), set()))

    def _macros(self, tag: Leaf, node: ast.expr | None, skipped: Skipped | None) -> Iterator[Found]:
        """The macros that a tag calls, at any depth: all of each if it did not run, and else their own choices."""
        context = self._context
        for key in context.scope.reach(jinja.TABLE_CALL.sub("", tag.body)).macros:
            if context.follows(key, skipped.need) if skipped else key in context.choosing_macros:
                macro = Choices(context, context.scope.macros.text(key), tag.start)
                macro._take_arguments(self, tag, node)
                yield from macro.names(skipped)

    def _take_arguments(self, caller: Choices, tag: Leaf, node: ast.expr | None) -> None:
        definition = next((part for part in self._tree if isinstance(part, Block)), None)
        signature = parse(expression_of(definition.branches[0].tag).text) if definition else None
        if not isinstance(signature, ast.Call):
            return
        name = dotted(signature.func).rpartition("__")[2]
        calls = [each for each in ast.walk(node) if isinstance(each, ast.Call)] if node else []
        call = next((each for each in calls if dotted(each.func).rpartition(".")[2] == name), None)
        defaults = {str(keyword.arg): keyword.value for keyword in signature.keywords}
        parameters = [*map(dotted, signature.args), *defaults]
        given = dict(zip(parameters, call.args, strict=False)) if call else {}
        given |= {str(keyword.arg): keyword.value for keyword in call.keywords} if call else {}
        for parameter in parameters:
            # Through another macro, any argument may arrive as any parameter.
            value = given.get(parameter, defaults.get(parameter)) if call else node
            self._variables[parameter] = caller._evaluator.of(value) if call and value else Worth()
            self._sources[parameter] = [_Source(caller, tag, value)] if value else []

    def _text_names(self, text: Leaf) -> _Names:
        names = self._fragments.names(text.start, text.end) if _LETTER.search(text.body) else ()
        return ((name, at if self._called_at is None else self._called_at) for name, at in names)

    def _names_in(self, source: _Source, seen: set[tuple[int, str]]) -> _Names:
        """What an expression can write: its strings, its vars' values, and what went into its variables."""
        _, tag, value = source
        if isinstance(value, list):
            for part in (each for each in value if isinstance(each, Leaf)):
                inner = _Source(self, part, parse(part.body) if part.kind == "value" else None)
                yield from self._text_names(part) if part.kind == "text" else self._names_in(inner, seen)
            return
        strings, variables = ingredients(value or tag.body, self._context.var)
        for string in strings:
            for name, _ in Fragments(string, self._context.scope.adapter).names(0, len(string)):
                yield name, word_at(self._code, tag, name) if self._called_at is None else self._called_at
        for variable in variables:
            if (id(self), variable) not in seen:
                seen.add((id(self), variable))
                for each in self._sources.get(variable, ()):
                    yield from each.template._names_in(each, seen)


def _need_for(worths: list[Worth]) -> Need:
    """For the last of these conditions to be the first that holds."""
    return max([worths[-1].for_true, *(each.for_false for each in worths[:-1])])
