"""The OpenAPI description. Bodies are msgspec types, which FastAPI cannot describe by itself."""

from __future__ import annotations

from typing import Any

import msgspec
from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi

from foreshock._store.link import Problem

PRIVATE = "private"
"""The tag of routes that only our own page or store calls."""
_NO_PROMISE = "Private: for Foreshock's own use. It may change in any release."
_SHAPES = "x-shapes"
_REFERENCE = "#/components/schemas/{name}"
_types: list[Any] = [Problem]


def shapes(reply: Any, body: Any = None) -> dict[str, Any]:
    """For a route's `openapi_extra`: the types of its reply and its body."""
    places = {}
    for part, kind in (("reply", reply), ("body", body)):
        if kind is not None:
            places[part] = len(_types)
            _types.append(kind)
    return {_SHAPES: places}


def describe(app: FastAPI) -> dict[str, Any]:
    summary = "Says what a schema change will break, before it reaches the warehouse."
    document = get_openapi(title=app.title, version=app.version, description=summary, routes=app.routes)
    schemas, components = msgspec.json.schema_components(_types, ref_template=_REFERENCE)
    content = [{"content": {"application/json": {"schema": schema}}} for schema in schemas]
    for operation in (operation for path in document["paths"].values() for operation in path.values()):
        places = operation.pop(_SHAPES)
        operation["responses"] = {
            "200": {"description": "The answer.", **content[places["reply"]]},
            "default": {"description": "A refusal.", **content[0]},
        }
        if PRIVATE in operation.get("tags", ()):
            operation |= {"x-internal": True, "description": f"{_NO_PROMISE}\n\n{operation.get('description', '')}"}
        if "body" in places:
            operation["requestBody"] = {"required": True, **content[places["body"]]}
    document["components"] = {"schemas": components, "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}}}
    return document | {"security": [{"key": []}]}
