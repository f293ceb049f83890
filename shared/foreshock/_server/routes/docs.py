"""The OpenAPI description, and a page made from it that has no script and loads nothing."""

from __future__ import annotations

import json
import re
from html import escape
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse

from foreshock._server.routes.common import reply
from foreshock._store.link import API

router = APIRouter(include_in_schema=False)
_POLICY = {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:"}
_HEAD = """<!doctype html><html lang="en"><meta charset="utf-8"><title>Foreshock REST API</title>
<meta name="viewport" content="width=device-width"><link rel="icon" href="data:,"><style>
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif }
body { max-width: 58rem; margin: 2rem auto; padding: 0 1rem }
h3 { font-family: ui-monospace, monospace; margin: 2rem 0 .3rem; padding-top: 1rem; border-top: 1px solid #8884 }
td { padding: .1rem 1.5rem .1rem 0; vertical-align: top }
p { margin: .4rem 0 } nav { columns: 18rem } nav a { display: block } small { opacity: .7 }
</style><h1>Foreshock REST API</h1>
<p>Send a key as <code>Authorization: Bearer KEY</code>, and bodies as <code>application/json</code>. Every refusal is a
<a href="#Problem">Problem</a>. The same for programs: <a href="openapi.json">openapi.json</a>.</p>"""
Schema = dict[str, Any]


@router.get("/openapi.json")
@router.get(f"{API}/openapi.json")
async def openapi(request: Request) -> Response:
    return reply(request.app.openapi() | {"servers": [{"url": request.scope.get("root_path") or "/"}]})


@router.get("/docs")
@router.get(f"{API}/docs")
async def docs(request: Request) -> Response:
    document = request.app.openapi()
    types = document["components"]["schemas"]
    routes = {f"{verb.upper()} {path}": it for path, verbs in document["paths"].items() for verb, it in verbs.items()}
    routes = {title: it for title, it in routes.items() if not it.get("x-internal")}
    links = "".join(f'<a href="#{it["operationId"]}">{escape(title)}</a>' for title, it in routes.items())
    parts = [_HEAD, f"<h2>Routes</h2><nav>{links}</nav>", *(_route(title, it, types) for title, it in routes.items())]
    parts += ["<h2>Types</h2>", *(_type(name, types[name]) for name in sorted(_reached(routes, types)))]
    return HTMLResponse("\n".join(parts), headers=_POLICY)


def _reached(start: Schema, types: dict[str, Schema]) -> set[str]:
    """The types that `start` refers to, and so on."""
    found: set[str] = set()
    wave = [start]
    while new := set(re.findall(r'"#/components/schemas/([^"]+)"', json.dumps(wave))) - found:
        found |= new
        wave = [types[name] for name in new]
    return found


def _route(title: str, operation: Schema, types: dict[str, Schema]) -> str:
    rows = [_row(each["name"], each["schema"], each["required"]) for each in operation.get("parameters", ())]
    if "requestBody" in operation:
        rows += _fields(types[_content(operation["requestBody"])["$ref"].rpartition("/")[2]])
    gives = _shape(_content(operation["responses"]["200"]))
    heading = f'<h3 id="{operation["operationId"]}">{escape(title)}</h3>'
    return f"{heading}<p>{_prose(operation)}</p><table>{''.join(rows)}</table><p>Gives {gives}.</p>"


def _type(name: str, schema: Schema) -> str:
    body = f"<table>{''.join(_fields(schema))}</table>" if "properties" in schema else f"<p>{_shape(schema)}</p>"
    return f'<h3 id="{escape(name)}">{escape(name)}</h3><p>{_prose(schema)}</p>{body}'


def _fields(schema: Schema) -> list[str]:
    return [_row(name, field, name in schema.get("required", ())) for name, field in schema["properties"].items()]


def _row(name: str, schema: Schema, required: bool) -> str:
    default = f"default {escape(json.dumps(schema['default']))}" if schema.get("default") else ""
    note = f"<small>{'required' if required else default}</small>"
    return f"<tr><td><code>{escape(name)}</code> {note}<td>{_shape(schema)}<td>{_prose(schema)}"


def _shape(schema: Schema) -> str:
    if name := escape(schema.get("$ref", "").rpartition("/")[2]):
        return f'<a href="#{name}">{name}</a>'
    if "anyOf" in schema:
        return " or ".join(map(_shape, schema["anyOf"]))
    if "enum" in schema:
        return " | ".join(f"<code>{escape(str(value))}</code>" for value in schema["enum"])
    if "prefixItems" in schema:
        return f"[{', '.join(map(_shape, schema['prefixItems']))}]"
    if schema.get("items"):
        return f"list of {_shape(schema['items'])}"
    if schema.get("additionalProperties"):
        return f"map of {_shape(schema['additionalProperties'])}"
    return escape(str(schema.get("format") or schema.get("type", "any")))


def _content(part: Schema) -> Schema:
    return dict(part["content"]["application/json"]["schema"])


def _prose(part: Schema) -> str:
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(part.get("description", "")))
