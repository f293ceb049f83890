"""The bodies that an OpenAPI or Swagger document sends and takes."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from foreshock._contracts.formats.schemas.references import Part, References

_METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace", "query")
_PATH_KEYS = ("summary", "description", "servers", "parameters", "additionalOperations", "$ref")


class Body(NamedTuple):
    place: str
    name: str
    schema: Part
    holder: Part
    is_input: bool


class _Operation(NamedTuple):
    part: Part
    place: str
    name: str
    is_outgoing: bool
    """A webhook or a callback: the service sends the request."""


class Operations:
    def __init__(self, top: Part, references: References, needs_responses: bool) -> None:
        self._top, self._references, self._needs_responses = top, references, needs_responses
        self._section = references.section
        self._callbacks: set[int] = set()
        self.parameters: list[Part] = []
        """The schemas of the parameters that `bodies` has passed."""

    def bodies(self) -> Iterator[Body]:
        paths = self._section(self._top, "paths")
        for path in _entries(paths):
            if not path.startswith("/"):
                raise paths.fault(path, f"the path `{path}` must start with `/`")
            yield from self._path(paths, path, re.sub(r"\{[^{}]*\}", "{}", path), is_outgoing=False)
        for hooks in (self._section(self._top, key) for key in ("webhooks", "x-webhooks")):
            for name in sorted(hooks.value):
                yield from self._path(hooks, name, f"webhook {name}", is_outgoing=True)

    def _path(self, holder: Part, key: str, address: str, is_outgoing: bool) -> Iterator[Body]:
        own = holder.mapping(key)
        item = self._section(holder, key)
        for stray in _entries(item):
            if stray.lower() not in _METHODS and stray not in _PATH_KEYS:
                raise item.fault(stray, f"`{stray}` is not an HTTP method. Check the indentation")
        methods = {name: each for each in (item, own) for name in each.value if name.lower() in _METHODS}
        for method, each in sorted(methods.items()):
            part = self._section(each, method)
            if self._needs_responses and "responses" not in part.value:
                if self._ends_the_file(part):
                    raise each.fault(method, f"`{method} {key}` has no `responses`. Was the file cut short?")
                self._references.notes[f"`{method} {key}` has no `responses`."] = None
            name = str(part.value.get("operationId") or (key if is_outgoing else f"{method} {key}"))
            name = re.sub(r"[^\w-]+", "_", name).strip("_")
            yield from self._operation(_Operation(part, f"{method.upper()} {address}", name, is_outgoing), item)

    def _ends_the_file(self, part: Part) -> bool:
        last = part.source.document
        while isinstance(last, dict) and last and last is not part.value:
            last = last[next(reversed(last))]
        return last is part.value

    def _operation(self, operation: _Operation, item: Part) -> Iterator[Body]:
        part, place, name, is_outgoing = operation
        part.refuse_slip_of("responses")
        responses = self._section(part, "responses")
        statuses = _entries(responses)
        main = next((status for status in statuses if status.startswith("2")), None)
        for status in statuses:
            response = self._section(responses, status)
            suffix = "" if status == main and not is_outgoing else f"_{status}"
            yield from _bodies(response, f"{place} {status.replace('x', 'X')}", name + suffix, is_input=is_outgoing)
        request = self._request(part, item)
        if is_outgoing:
            yield from _bodies(request, place, name, is_input=False)
        else:
            yield from _bodies(request, f"{place} request", f"{name}_request", is_input=True)
        callbacks = part.mapping("callbacks")
        for event in sorted(callbacks.value):
            yield from self._callback(self._section(callbacks, event), event, operation)

    def _callback(self, callback: Part, event: str, operation: _Operation) -> Iterator[Body]:
        if operation.is_outgoing and id(callback.value) in self._callbacks:  # A callback may name itself.
            return
        self._callbacks.add(id(callback.value))
        for address in (addresses := _entries(callback)):
            named = f"{event} {address}" if addresses[1:] else event
            holder = Part({named: callback.mapping(address).value}, callback.source)
            yield from self._path(holder, named, f"callback {named} of {operation.place}", is_outgoing=True)

    def _request(self, operation: Part, item: Part) -> Part:
        """In Swagger 2.0 it is one of the parameters."""
        operation.refuse_slip_of("requestBody")
        request = self._section(operation, "requestBody")
        for holder in (item, operation):
            if not isinstance(listed := holder.value.get("parameters") or [], list):
                raise holder.wrong("parameters", "a list")
            for index in range(len(listed)):
                parameter = self._section(Part(listed, holder.source), index)
                if parameter.value.get("in") == "body":
                    request = parameter
                else:
                    self.parameters += [body.schema for body in _bodies(parameter, "", "", is_input=True)]
        return request


def _entries(part: Part) -> list[str]:
    return sorted(key for key in part.value if not key.startswith("x-"))


def _bodies(message: Part, place: str, name: str, is_input: bool) -> Iterator[Body]:
    """The JSON form goes by the place alone, and each other one with its media type."""
    if "schema" in message.value:
        yield Body(place, name, message.schema("schema"), message, is_input)
    message.refuse_slip_of("content")
    content = message.mapping("content")
    types = sorted(content.value, key=lambda each: (not each.startswith("application/json"), "json" not in each, each))
    for media_type in types:
        if "/" not in media_type:
            raise content.fault(media_type, f"`{media_type}` is not a media type, such as `application/json`")
        media = content.mapping(media_type)
        media.refuse_slip_of("schema")
        if key := next((key for key in ("schema", "itemSchema") if key in media.value), None):
            is_main = media_type == types[0] and ("json" in media_type or media_type == "*/*")
            suffix = "" if media_type == types[0] else "_" + re.sub(r"\W+", "_", media_type.partition("/")[2])
            yield Body(place if is_main else f"{place} {media_type}", name + suffix, media.schema(key), media, is_input)
