"""Who is asking, and what they may do."""

from __future__ import annotations

import base64
import hashlib
import hmac
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Protocol

from starlette.requests import Request

from foreshock._http import is_loopback
from foreshock._server.problems import Refusal
from foreshock._store.link import checked_key


@dataclass(frozen=True)
class Caller:
    may_publish: bool = False
    sees_dag: Callable[[str], bool] | None = None
    """None for a caller who sees everything. It may block, so it is never called on the event loop."""


class Keys:
    def __init__(self, read: Iterable[str] = (), publish: Iterable[str] = ()) -> None:
        self._callers = {checked_key(key): Caller() for key in read}
        self._callers |= {checked_key(key): Caller(may_publish=True) for key in publish}
        self.secrets = tuple(self._callers)

    def caller(self, presented: str) -> Caller | None:
        """Digests are compared, and all of them, so that the time taken tells nothing of any key or its length."""
        given = _digest(presented)
        found = [caller for key, caller in self._callers.items() if hmac.compare_digest(_digest(key), given)]
        return found[0] if found else None


class Access(Protocol):
    """A host's rule. It is asked before every request, whatever the route, and before the body is read."""

    keys: Keys

    async def identify(self, request: Request) -> Caller:
        """Raises Refusal for one who may not ask at all."""


class OwnAccess:
    """For `foreshock serve`: one of the keys, or with no keys, any program on this machine."""

    def __init__(self, keys: Keys | None = None) -> None:
        self.keys = keys or Keys()

    async def identify(self, request: Request) -> Caller:
        if not self.keys.secrets:
            # Another site can point its own name at 127.0.0.1, but the browser then sends that name.
            if not is_loopback(_host(request)):
                raise Refusal(403, "A server without a key answers only to localhost. Start it with --api-key.")
            return Caller(may_publish=True)
        if caller := self.keys.caller(presented_secret(request)):
            return caller
        advice = "Send a valid key as `Authorization: Bearer KEY` (FORESHOCK_API_KEY). In a browser it is the password."
        raise Refusal(401, advice, {"WWW-Authenticate": 'Basic realm="Foreshock", Bearer'})


def presented_secret(request: Request) -> str:
    """A bearer token, or the password of a browser's login box."""
    scheme, _, value = request.headers.get("authorization", "").strip().partition(" ")
    if scheme.lower() == "basic":
        try:
            return base64.b64decode(value).decode().partition(":")[2]
        except ValueError:
            return ""
    return value.strip() if scheme.lower() == "bearer" else ""


def _host(request: Request) -> str:
    given = request.headers.get("host", "")
    name, _, port = given.rpartition(":")
    return name if port.isdigit() else given


def _digest(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="replace")).digest()
