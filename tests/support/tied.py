"""A small project, written without dbt, whose sources are tied to a contract."""

import json
import re

from readers.handmade import model, put, relation, write, write_catalog

TEXT = {"type": "string"}
ORDER = {
    "id": {"type": "integer"},
    "orderStatus": {"enum": ["open", "paid"], "description": "Where it <b>stands</b>."},
    "address": {"type": "object", "properties": {"city": TEXT, "zip": TEXT}},
    "coupon": TEXT | {"deprecated": True},
    "unloaded": TEXT,
    "parent": {"$ref": "#"},
}
TIES = """contracts:
  - {file: api/order.json, source: raw.orders}
  - {file: api/event.json, source: raw.events, payload: body}
"""
_SOURCES = {"orders": ["id", "order_status", "address__city", "address__zip", "coupon"], "events": ["id", "body"]}
_MODELS = {
    "stg_orders": "select id, order_status as status, address__city as city from {{ source('raw', 'orders') }}",
    "zips": "select address__zip from {{ source('raw', 'orders') }}",
    "stg_events": "select id, body from {{ source('raw', 'events') }}",
    "paid": "select id from {{ ref('stg_orders') }} where status = 'paid'",
    "emails": "select body ->> 'email' as email from {{ ref('stg_events') }}",
    "devices": "select body ->> 'device' as device from {{ ref('stg_events') }}",
}


def schema(title, properties):
    about = {"$schema": "https://json-schema.org/draft/2020-12/schema", "title": title}
    return json.dumps(about | {"type": "object", "properties": properties})


def tied_project(root):
    write(root, *map(_source, _SOURCES), *(_model(name, code) for name, code in _MODELS.items()))
    write_catalog(root, {f"source.shop.raw.{name}": columns for name, columns in _SOURCES.items()})
    put(root / "api/order.json", schema("Order", ORDER))
    put(root / "api/event.json", schema("Event", {"email": TEXT, "device": TEXT}))
    put(root / "foreshock.yml", TIES)
    return root


def _source(name):
    about = {"unique_id": f"source.shop.raw.{name}", "resource_type": "source", "package_name": "shop"}
    return about | {"name": name, "source_name": "raw", "relation_name": relation(name, "raw")}


def _model(name, code):
    if not (found := re.search(r"\{\{ source\('raw', '(\w+)'\) \}\}", code)):
        return model(name, code)
    entry = model(name, code, compiled=code.replace(found[0], relation(found[1], "raw")))
    return entry | {"depends_on": {"nodes": [f"source.shop.raw.{found[1]}"], "macros": []}}
