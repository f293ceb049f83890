"""Puts the routes together."""

from __future__ import annotations

from functools import cache
from typing import NoReturn

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.middleware.gzip import GZipMiddleware

from foreshock._server.access import Access
from foreshock._server.guard import Guard
from foreshock._server.openapi import describe
from foreshock._server.problems import Refusal
from foreshock._server.routes import breaks, docs, events, explorer, health, impact, lineage, search, store
from foreshock._server.service import Service
from foreshock._store.link import API, MOST_BODY_BYTES

_WORTH_COMPRESSING = 50_000
_GROUPS = (health, impact, lineage, events, search, breaks, explorer, store)


def create_app(
    service: Service, access: Access, most_body_bytes: int = MOST_BODY_BYTES, airflow: str | None = None
) -> FastAPI:
    """`airflow` is the URL of Airflow's own pages, relative to this app's root."""
    app = FastAPI(title="Foreshock", version="1", openapi_url=None, docs_url=None, redoc_url=None)
    app.state.service = service
    app.state.airflow = airflow
    for group in _GROUPS:
        app.include_router(group.router, prefix=API)
    app.include_router(docs.router)
    app.include_router(explorer.home)
    app.openapi = cache(lambda: describe(app))  # type: ignore[method-assign]
    app.add_exception_handler(HTTPException, _refuse)
    app.add_exception_handler(RequestValidationError, _refuse)
    app.add_middleware(GZipMiddleware, minimum_size=_WORTH_COMPRESSING, compresslevel=1)
    app.add_middleware(Guard, access=access, most_body_bytes=most_body_bytes)
    return app


async def _refuse(request: Request, error: Exception) -> NoReturn:
    """FastAPI's own errors, in our form and without the input that they would echo."""
    if isinstance(error, HTTPException):
        raise Refusal(error.status_code, f"{error.detail}. The routes are listed at /docs.", error.headers)
    faults = error.errors() if isinstance(error, RequestValidationError) else ()
    raise Refusal(400, " ".join(f"`{fault['loc'][-1]}`: {fault['msg']}." for fault in faults))
