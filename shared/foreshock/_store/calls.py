"""The store's methods as they travel over REST. Both ends read them from `Store`, so they cannot disagree."""

from __future__ import annotations

import inspect
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any, get_args, get_origin, get_type_hints

import msgspec

from foreshock._store.interface import Store

NAMES = tuple(name for name, member in vars(Store).items() if inspect.isfunction(member) and name[0] != "_")
# A method that is not listed here counts as a write.
_READS = {
    *("version", "environments", "baseline", "history", "producers"),
    *("consumers", "latest_runs", "successful_runs", "open_breaks", "notices"),
}


@dataclass(frozen=True)
class Call:
    name: str
    arguments: type[msgspec.Struct]
    result: Any
    description: str

    @property
    def writes(self) -> bool:
        return self.name not in _READS


@cache
def call_named(name: str) -> Call:
    method = getattr(Store, name)
    hints = get_type_hints(method)
    fields: list[Any] = [
        (each.name, _sendable(hints[each.name]), msgspec.NODEFAULT if each.default is each.empty else each.default)
        for each in list(inspect.signature(method).parameters.values())[1:]
    ]
    title = f"{name.title().replace('_', '')}Arguments"
    arguments = msgspec.defstruct(title, fields, kw_only=True, forbid_unknown_fields=True)
    return Call(name, arguments, hints["return"], inspect.getdoc(method) or "")


def _sendable(hint: Any) -> Any:
    return list[get_args(hint)[0]] if get_origin(hint) is Iterable else hint  # type: ignore[misc]
