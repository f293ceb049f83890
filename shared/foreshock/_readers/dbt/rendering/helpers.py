"""The part of dbt's Jinja context that is the same for every node."""

from __future__ import annotations

import datetime as dates
import hashlib
import itertools
import json
import re
from collections.abc import Callable
from typing import Any, NoReturn

from jinja2.defaults import DEFAULT_NAMESPACE

from foreshock._readers.dbt.artifacts import Metadata
from foreshock._readers.dbt.rendering.sandbox import RefusedError, Returned, StandIn, unknowable

_PATTERNS = (
    "compile", "escape", "findall", "finditer", "fullmatch", "match", "search", "split", "sub", "subn",
    "DOTALL", "I", "IGNORECASE", "M", "MULTILINE", "S", "VERBOSE", "X",
)  # fmt: skip
_ITERATORS = ("chain", "combinations", "compress", "islice", "permutations", "product", "zip_longest")
_ONLY_IN_DBT = (
    "dbt_metadata_envs", "dbt_version", "defer_relation", "invocation_args_dict", "load_result", "metric",
    "selected_resources", "store_result", "thread_id", "toyaml", "write",
)  # fmt: skip


def group(name: str, /, **members: Any) -> StandIn:
    """An object of dbt's, such as `flags`, with the members that we can stand in for."""
    made: StandIn = type(name, (StandIn,), {})()
    vars(made).update(members)
    return made


class _OnlyInDbt(StandIn):
    def __init__(self, name: str) -> None:
        self._name = name

    def _refuse(self, *_args: Any, **_kwargs: Any) -> NoReturn:
        unknowable(f"uses `{self._name}`")()

    __call__ = __str__ = __bool__ = __iter__ = __getitem__ = __contains__ = _refuse


def helpers(metadata: Metadata) -> dict[str, Any]:
    # With microseconds, since dbt's time has them, and text without them is shorter.
    started = (metadata.time or dates.datetime.now(dates.timezone.utc)).replace(microsecond=1)
    return {
        **DEFAULT_NAMESPACE,
        **{name: _OnlyInDbt(name) for name in _ONLY_IN_DBT},
        "execute": True,
        "return": _return,
        "log": _nothing,
        "print": _nothing,
        "exceptions": group("exceptions", warn=_nothing, raise_compiler_error=_refuse, raise_not_implemented=_refuse),
        "env_var": lambda var, default="": default,
        "run_started_at": started,
        "invocation_id": metadata.invocation_id,
        "modules": _modules(started),
        "fromjson": _or_default(json.loads),
        "fromyaml": _or_default(_from_yaml),
        "tojson": lambda value, default=None, sort_keys=False: json.dumps(value, sort_keys=sort_keys),
        "set": _or_default(set),
        "set_strict": set,
        "zip": lambda *lists, default=None: zip(*lists, strict=False),
        "zip_strict": zip,
        "local_md5": lambda value: hashlib.md5(value.encode(), usedforsecurity=False).hexdigest(),
    }


def _return(value: Any) -> NoReturn:
    raise Returned(value)


def _refuse(msg: Any, node: Any = None) -> NoReturn:
    raise RefusedError(str(msg))


def _nothing(*_args: Any, **_kwargs: Any) -> str:
    return ""


def _or_default(convert: Callable[[Any], Any]) -> Callable[..., Any]:
    def converted(value: Any, default: Any = None) -> Any:
        try:
            return convert(value)
        except (TypeError, ValueError):
            return default

    return converted


def _from_yaml(text: str) -> Any:
    import yaml

    return yaml.safe_load(text)


def _zone(name: str) -> dates.tzinfo:
    from zoneinfo import ZoneInfo

    return dates.timezone.utc if name.upper() == "UTC" else ZoneInfo(name)


def _modules(started: dates.datetime) -> StandIn:
    """Never the modules themselves, through which a template could reach any other. The clock stands still."""

    class Moment(dates.datetime):
        @classmethod
        def now(cls, tz: dates.tzinfo | None = None) -> Any:
            return started.astimezone(tz) if tz else started.replace(tzinfo=None)

        utcnow = today = now

    class Day(dates.date):
        @classmethod
        def today(cls) -> Any:
            return started.date()

    return group(
        "modules",
        re=group("re", **{name: getattr(re, name) for name in _PATTERNS}),
        itertools=group("itertools", **{name: getattr(itertools, name) for name in _ITERATORS}),
        datetime=group("datetime", datetime=Moment, date=Day, time=dates.time, timedelta=dates.timedelta),
        pytz=group("pytz", timezone=_zone, utc=dates.timezone.utc, UTC=dates.timezone.utc),
    )
