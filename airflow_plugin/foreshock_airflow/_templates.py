"""Renders a task's Jinja before it has run: in a sandbox, with its params, a stand-in date and no secrets."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from functools import cache
from types import SimpleNamespace
from typing import Any, NamedTuple

from jinja2 import FunctionLoader, Undefined
from jinja2.sandbox import ImmutableSandboxedEnvironment

from foreshock_airflow._compat import from_airflow, get_variable
from foreshock_airflow._secrets import is_secret_name

GAP = "foreshock_gap"
_GAP = re.compile(rf"{GAP}_(\d+)_", re.IGNORECASE)
_TEXT = r"'(?:[^']|'')*'|--[^\n]*|/\*.*?\*/"
_GAP_OR_TEXT = re.compile(rf"({_TEXT})|{_GAP.pattern}", re.DOTALL | re.IGNORECASE)
_GAP_AS_VALUE = re.compile(rf"((?:[=<>]|\b(?:in\s*\(|limit|offset|between))\s*){GAP}(?![\w.])", re.IGNORECASE)
_JINJA = re.compile(r"\{\{.*?\}\}|\{%.*?%\}|\{#.*?#\}", re.DOTALL)
_NAME = re.compile(r"[\w.\-]{1,128}")
_DATE_MACROS = ("datetime", "timedelta", "dateutil", "ds_add", "ds_format", "ds_format_locale")
# Always the same, so that unchanged SQL renders to the same text and is not parsed again.
_DAY = datetime(2000, 1, 2, tzinfo=timezone.utc)


class Rendered(NamedTuple):
    text: str
    """With GAP for each part that is not known."""
    problem: str = ""

    @property
    def as_query(self) -> str:
        """Empty unless all that is missing is values."""
        text = _GAP_AS_VALUE.sub(r"\1NULL", self.text)
        return "" if GAP in text else text


class Variables:
    """Airflow's Variables, as far as they are names of things. Each is looked up once."""

    def __init__(self) -> None:
        self._known: dict[str, Any] = {}
        self.asked = 0

    def name_at(self, path: tuple[str, ...]) -> str:
        if any(map(is_secret_name, path[1:])):
            return ""
        self.asked += 1
        kind, key, *steps = path
        with suppress(Exception):  # Not set, not JSON, or the secrets backend failed.
            if key not in self._known:
                self._known[key] = None
                self._known[key] = get_variable(key)
            value = self._known[key]
            if kind == "json":
                import json

                value = json.loads(value)
            for step in steps:
                value = value[step]
            return str(value) if value is not None and _NAME.fullmatch(str(value)) else ""
        return ""


class _UnknownError(Exception):
    pass


def _unknown_type(printed: list[tuple[str, ...]]) -> type[Undefined]:
    class Unknown(Undefined):
        """A value that only a run has. It can be printed, as a numbered gap, but nothing can be decided by it."""

        __slots__ = ()

        def _then(self, step: object) -> Unknown:
            return Unknown(name=f"{self._undefined_name}\0{step}")

        def __getattr__(self, name: str) -> Any:
            if name.startswith("_") or name in ("unsafe_callable", "alters_data", "jinja_pass_arg"):
                raise AttributeError(name)
            return self._then(name)

        def __getitem__(self, key: object) -> Any:
            return self._then(key)

        def __call__(self, *args: Any, **_: Any) -> Any:
            name = str(self._undefined_name)
            is_lookup = args and name.endswith("\0get")
            return Unknown(name=name.removesuffix("\0get"))._then(args[0]) if is_lookup else self._then("()")

        def __str__(self) -> str:
            printed.append(tuple(str(self._undefined_name).split("\0")))
            return f"{GAP}_{len(printed) - 1}_"

        def _refuse(self, *_: object) -> Any:
            raise _UnknownError(str(self._undefined_name).replace("\0", "."))

        __bool__ = __iter__ = __len__ = __eq__ = __ne__ = __contains__ = _refuse
        __hash__ = Undefined.__hash__

    return Unknown


class Renderer:
    """For the templates of one DAG."""

    def __init__(
        self,
        read: Callable[[str], str | None],
        macros: Mapping[str, Any],
        filters: Mapping[str, Any],
        variables: Variables,
    ) -> None:
        self._printed: list[tuple[str, ...]] = []
        self._unknown = _unknown_type(self._printed)
        self._variables = variables
        self._jinja = ImmutableSandboxedEnvironment(
            loader=FunctionLoader(read),
            undefined=self._unknown,
            extensions=["jinja2.ext.do"],
            keep_trailing_newline=True,
        )
        self._jinja.globals.update(_dates() | dict(macros))
        self._jinja.filters.update(from_airflow("FILTERS") | dict(filters))

        self._jinja.tests.update({name: self._deciding(name) for name in ("defined", "undefined", "none")})
        self._jinja.filters["default"] = self._jinja.filters["d"] = self._default

    @staticmethod
    def _deciding(test: str) -> Callable[[Any], bool]:
        def decide(value: Any) -> bool:
            if isinstance(value, Undefined):
                if not isinstance(value._undefined_obj, dict):  # A param that is absent is known to be.
                    bool(value)
                return test == "undefined"
            return value is None if test == "none" else test == "defined"

        return decide

    @staticmethod
    def _default(value: Any, other: Any = "", boolean: bool = False) -> Any:
        if isinstance(value, Undefined):
            return other if isinstance(value._undefined_obj, dict) else value
        return other if boolean and not value else value

    def render(self, template: str, dag_id: str, task_id: str, params: Mapping[str, Any]) -> Rendered:
        self._printed.clear()
        known = {
            name: self._unknown(name=f"params\0{name}") if value is None or is_secret_name(name) else value
            for name, value in params.items()
        }
        dag, task = SimpleNamespace(dag_id=dag_id), SimpleNamespace(dag_id=dag_id, task_id=task_id)
        try:
            text = self._jinja.from_string(template).render(params=known, dag=dag, task=task)
        except Exception as error:  # A template can raise anything. Its message may hold any value, so it is not kept.
            cause = f"depends on `{error}`" if isinstance(error, _UnknownError) else f"raised {type(error).__name__}"
            return Rendered(f"{without_jinja(template)} {GAP}", f"its template {cause}")
        return self._filled(text)

    def _filled(self, text: str) -> Rendered:
        """A gap in a string or a comment changes no name, and its value, which may be a secret, is never looked up."""
        missing: list[str] = []

        def fill(found: re.Match[str]) -> str:
            if found[1]:
                return _GAP.sub("0", found[1])
            path = self._printed[int(found[2])]
            if path[0] == "var" and len(path) > 2 and (name := self._variables.name_at(path[1:])):
                return name
            missing.append(".".join(path).replace(".()", "()"))
            return GAP

        text = _GAP_OR_TEXT.sub(fill, text)
        return Rendered(text, f"its template depends on `{missing[0]}`" if missing else "")


def is_template(text: str) -> bool:
    return "{{" in text or "{%" in text or "{#" in text


def without_jinja(template: str) -> str:
    return _JINJA.sub(lambda tag: GAP if tag[0].startswith("{{") else " ", template)


@cache
def _dates() -> dict[str, Any]:
    import pendulum

    day, before = pendulum.instance(_DAY), pendulum.instance(_DAY - timedelta(days=1))
    macros = from_airflow("macros")
    return {
        **dict.fromkeys(("logical_date", "execution_date", "data_interval_start"), day),
        **dict.fromkeys(("data_interval_end", "next_execution_date"), day.add(days=1)),
        **dict.fromkeys(("prev_data_interval_start_success", "prev_data_interval_end_success"), before),
        **dict.fromkeys(("prev_start_date_success", "prev_end_date_success", "prev_execution_date"), before),
        **{f"{when}ds": f"{day:%Y-%m-%d}" for when in ("", "prev_", "next_", "yesterday_", "tomorrow_")},
        **{f"{when}ds_nodash": f"{day:%Y%m%d}" for when in ("", "prev_", "next_", "yesterday_", "tomorrow_")},
        "ts": day.isoformat(),
        "ts_nodash": f"{day:%Y%m%dT%H%M%S}",
        "ts_nodash_with_tz": f"{day:%Y%m%dT%H%M%S}+0000",
        "macros": SimpleNamespace(**{name: getattr(macros, name) for name in _DATE_MACROS if hasattr(macros, name)}),
    }
