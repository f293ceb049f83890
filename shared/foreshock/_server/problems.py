"""How a request is refused."""

from __future__ import annotations

from collections.abc import Mapping

import msgspec
from starlette.responses import Response

from foreshock._store import StoreError
from foreshock._store.link import QUESTION_ERRORS, Problem
from foreshock.errors import ForeshockError

_CODES = {
    400: "bad_input",
    401: "unauthenticated",
    403: "forbidden",
    404: "no_such_route",
    405: "no_such_route",
    409: "other_version",
    413: "too_large",
    415: "not_json",
    503: "unavailable",
}


class Refusal(Exception):
    def __init__(self, status: int, detail: str, headers: Mapping[str, str] | None = None, code: str = "") -> None:
        super().__init__(detail)
        self.status, self.detail, self.headers = status, detail, headers
        self.code = code or _CODES.get(status, "failed")

    @classmethod
    def of(cls, error: ForeshockError) -> Refusal:
        if isinstance(error, StoreError):
            return cls(503, str(error))
        code = next(code for code, kind in QUESTION_ERRORS.items() if isinstance(error, kind))
        return cls(400 if code == _CODES[400] else 404, str(error), code=code)

    def response(self) -> Response:
        body = msgspec.json.encode(Problem(self.code, self.detail.encode(errors="replace").decode()))
        return Response(body, self.status, self.headers, "application/json")
