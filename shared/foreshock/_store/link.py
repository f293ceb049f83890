"""A connection to a Foreshock server, and what both ends agree on."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from concurrent.futures import TimeoutError
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec

from foreshock._http import WAITS_PER_REQUEST, is_loopback, transport, within, without_secrets
from foreshock._store.records import StoreError, StoreSetupError
from foreshock.errors import ForeshockError, UnknownNameError

if TYPE_CHECKING:
    import httpx

API = "/api/v1"
MOST_BODY_BYTES = 32 * 2**20
QUESTION_ERRORS: dict[str, type[ForeshockError]] = {"unknown_name": UnknownNameError, "bad_input": ForeshockError}
"""The codes of the faults that are the asker's, which a client raises as the engine did."""

_Result = TypeVar("_Result")
_IS_IT_UP = "Check the URL, and that the server is running."
_IDLE_SECONDS = 2  # Under the time after which servers hang up, so that no request meets a closing connection.


class Problem(msgspec.Struct, frozen=True):
    """The body of every refusal."""

    code: str
    detail: str


def checked_key(key: str) -> str:
    if not re.fullmatch(r"[!-~]+", key := key.strip()):
        raise StoreSetupError("An API key must be ASCII letters, digits and punctuation, with no spaces.")
    return key


class Link:
    """No step of a request waits longer than `wait_seconds`, and no request longer than three times that."""

    def __init__(self, url: str, api_key: str | None, wait_seconds: float) -> None:
        import httpx

        try:
            given = httpx.URL(url.strip())
        except (httpx.InvalidURL, ValueError):
            given = httpx.URL()
        if given.scheme not in ("http", "https") or not given.host:
            raise StoreSetupError(
                "The server's URL (FORESHOCK_URL) must look like https://airflow.example.com/foreshock."
            )
        # httpx logs each URL, so a password in it goes into a header.
        path = given.path.rstrip("/").removesuffix(API)
        self.url = f"{given.scheme}://{given.netloc.decode()}{path}"
        self._key = checked_key(api_key) if api_key and api_key.strip() else None
        self._login = (given.username, given.password) if given.userinfo and not self._key else None
        self._is_local = is_loopback(given.host)
        self._wait_seconds = wait_seconds
        self._clients: dict[int, httpx.Client] = {}

    def get(self, path: str, query: Mapping[str, Any], result: type[_Result]) -> _Result:
        given = {
            name: each if isinstance(each, list) else str(each) for name, each in query.items() if each is not None
        }
        return self._ask("GET", path, result, params=given)

    def post(self, path: str, body: bytes, result: type[_Result]) -> _Result:
        return self._ask("POST", path, result, content=body, headers={"Content-Type": "application/json"})

    def _ask(self, method: str, path: str, result: type[_Result], **request: Any) -> _Result:
        import httpx

        try:
            reply = within(
                self._wait_seconds * WAITS_PER_REQUEST,
                lambda: self._client().request(method, f"{self.url}{API}{path}", **request),
            )
        except (httpx.TimeoutException, TimeoutError):
            raise self._fault(f"did not answer within {self._wait_seconds:g} s. Check it and its store.") from None
        except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError, ImportError) as error:
            raise self._fault(f"cannot be reached: {error or type(error).__name__}. {_IS_IT_UP}") from None
        try:
            if reply.status_code == 200:
                return msgspec.json.decode(reply.content, type=result)
            problem = msgspec.json.decode(reply.content, type=Problem)
        except (msgspec.DecodeError, UnicodeDecodeError):
            advice = "Check the URL: inside Airflow it ends in /foreshock." if reply.status_code < 500 else ""
            what = f"gave a reply that is not Foreshock's (HTTP {reply.status_code}). {advice}"
            raise self._fault(what, reply.status_code) from None
        if method == "GET" and problem.code in QUESTION_ERRORS:
            raise QUESTION_ERRORS[problem.code](problem.detail)
        raise self._fault(f"answered {reply.status_code}: {problem.detail}", reply.status_code)

    def _client(self) -> httpx.Client:
        """One for each process: a fork must not share its parent's connections."""
        import httpx

        if (process := os.getpid()) not in self._clients:
            self._clients[process] = httpx.Client(
                headers={"Authorization": f"Bearer {self._key}"} if self._key else None,
                auth=self._login,
                timeout=self._wait_seconds,
                limits=httpx.Limits(keepalive_expiry=_IDLE_SECONDS),
                **transport(self.url.startswith("https"), self._is_local),
            )
        return self._clients[process]

    def _fault(self, what: str, status: int = 503) -> StoreError:
        secrets = filter(None, (self._key, self._login and self._login[1]))
        kind = StoreError if status >= 500 or status in (408, 429) else StoreSetupError  # Whether waiting may help.
        return kind(f"The Foreshock server at {self.url} {without_secrets(what.strip(), secrets)}")
