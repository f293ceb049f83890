"""What stands before every route: who may ask, how much they may send, and what an error may say."""

from __future__ import annotations

import gzip
import io
import logging
import traceback
import zlib

from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from foreshock._http import without_secrets
from foreshock._server.access import Access
from foreshock._server.problems import Refusal
from foreshock.errors import ForeshockError

CALLER = "foreshock.caller"
_HEADERS = {b"x-content-type-options": b"nosniff", b"cache-control": b"no-store"}
_log = logging.getLogger("foreshock.server")


class Guard:
    """Middleware rather than a dependency, so that a new route cannot forget it."""

    def __init__(self, app: ASGIApp, access: Access, most_body_bytes: int) -> None:
        self._app, self._access, self._most_bytes = app, access, most_body_bytes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            await self._serve(scope, receive, send)
        elif scope["type"] == "lifespan":
            await self._app(scope, receive, send)
        else:
            await send({"type": "websocket.close"})

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = list((_HEADERS | dict(message["headers"])).items())
            await send(message)

        try:
            request = Request(scope, receive)
            scope[CALLER] = await self._access.identify(request)
            await self._app(scope, _replaying(await self._body(request), receive), send_marked)
        except ClientDisconnect:
            pass
        except Exception as error:
            await self._refusal(error).response()(scope, receive, send_marked)

    async def _body(self, request: Request) -> bytes:
        # Another site's page can send JSON only after asking for leave, which we never give.
        kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
        length = request.headers.get("content-length", "")
        if length.isdecimal():
            self._check_size(int(length))
        if request.method not in ("GET", "HEAD", "OPTIONS") and kind != "application/json":
            raise Refusal(415, "Send the body as JSON, with `Content-Type: application/json`.")
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            self._check_size(len(body))
        encoding = request.headers.get("content-encoding", "").strip().lower()
        if encoding not in ("", "identity", "gzip"):
            raise Refusal(415, "Send the body as it is, or with `Content-Encoding: gzip`.")
        return await run_in_threadpool(self._unpacked, bytes(body)) if encoding == "gzip" else bytes(body)

    def _unpacked(self, packed: bytes) -> bytes:
        """The limit holds for what it unpacks to."""
        try:
            body = gzip.GzipFile(fileobj=io.BytesIO(packed)).read(self._most_bytes + 1)
        except (OSError, EOFError, zlib.error) as error:
            raise Refusal(400, f"The body is not whole gzip: {error}") from None
        self._check_size(len(body))
        return body

    def _check_size(self, size: int) -> None:
        if size > self._most_bytes:
            raise Refusal(413, f"The body is larger than the limit of {self._most_bytes:,} bytes.")

    def _refusal(self, error: Exception) -> Refusal:
        secrets = self._access.keys.secrets
        if isinstance(error, Refusal):
            refusal = error
        elif isinstance(error, ForeshockError):
            refusal = Refusal.of(error)
        else:
            _log.error("A request failed:\n%s", without_secrets("".join(traceback.format_exception(error)), secrets))
            refusal = Refusal(500, "Foreshock itself failed. The server's log has the traceback.")
        # No key is masked in the asker's own words: the mask would confirm a guess at a better key.
        refusal.detail = without_secrets(refusal.detail, secrets if refusal.status >= 500 else ())
        return refusal


def _replaying(body: bytes, receive: Receive) -> Receive:
    waiting: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return waiting.pop() if waiting else await receive()

    return replay
