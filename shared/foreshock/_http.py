"""Requests to other services: every wait and retry is bounded, and no message shows a secret."""

from __future__ import annotations

import ipaddress
import re
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future, TimeoutError
from typing import TYPE_CHECKING, Any, TypeVar

from foreshock.errors import ForeshockError

if TYPE_CHECKING:
    import httpx

WAITS_PER_REQUEST = 3  # To connect, to send and to be answered.

_Result = TypeVar("_Result")
_URL_PASSWORD = re.compile(r"(://[^\s/:@]*:)\S*@")
_UNSTATED_LIMIT_SECONDS = 60  # What GitHub asks for when it names no time.


class HttpError(ForeshockError):
    def __init__(
        self,
        message: str,
        status: int | None = None,
        body: str = "",
        *,
        is_temporary: bool = False,
        may_have_arrived: bool = False,
        retry_after: float | None = None,
    ) -> None:
        """`status` is None when there was no answer. `may_have_arrived` says that the service may have acted."""
        super().__init__(message)
        self.status, self.body, self.retry_after = status, body, retry_after
        self.is_temporary, self.may_have_arrived = is_temporary, may_have_arrived


class Sender:
    """Follows no redirect, which could carry a secret elsewhere. Messages omit the URL: a webhook's is a secret."""

    def __init__(
        self,
        name: str,
        *,
        headers: Mapping[str, str] | None = None,
        auth: tuple[str, str] | None = None,
        secrets: Iterable[str] = (),
        wait_seconds: float = 10,
        attempts: int = 3,
        most_pause_seconds: float = 30,
        sleep: Callable[[float], None] = time.sleep,
    ) -> None:
        self._name, self._headers, self._auth = name, dict(headers or {}), auth
        self._secrets = [secret for secret in (*secrets, *(auth or ())[1:]) if secret]
        self._wait_seconds, self._attempts, self._most_pause = wait_seconds, attempts, most_pause_seconds
        self._sleep = sleep
        self._clients: dict[tuple[bool, bool], httpx.Client] = {}

    def __enter__(self) -> Sender:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        while self._clients:
            self._clients.popitem()[1].close()

    def send(
        self,
        method: str,
        url: str,
        *,
        json: Any = None,
        params: Mapping[str, Any] | None = None,
        repeatable: bool | None = None,
    ) -> httpx.Response:
        """A 2xx reply, or HttpError. What may have arrived is sent again only if `repeatable`, which a POST is not."""
        repeatable = method != "POST" if repeatable is None else repeatable
        for attempt in range(self._attempts - 1):
            try:
                return self._once(method, url, json, params)
            except HttpError as error:
                pause = 2.0**attempt if error.retry_after is None else error.retry_after
                if not error.is_temporary or pause > self._most_pause or (error.may_have_arrived and not repeatable):
                    raise
            self._sleep(pause)
        return self._once(method, url, json, params)

    def _once(self, method: str, url: str, json: Any, params: Mapping[str, Any] | None) -> httpx.Response:
        import httpx

        try:
            client = self._client(httpx.URL(url))
            reply = within(
                self._wait_seconds * WAITS_PER_REQUEST, lambda: client.request(method, url, json=json, params=params)
            )
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            raise HttpError(
                self._words(f"cannot be reached: {error}. Check its URL, and the network or proxy.", url),
                is_temporary=True,
            ) from None
        except (httpx.TimeoutException, TimeoutError):
            what = f"did not answer within {self._wait_seconds:g} s."
            raise HttpError(self._words(what, url), is_temporary=True, may_have_arrived=True) from None
        except (httpx.InvalidURL, httpx.UnsupportedProtocol, httpx.LocalProtocolError, ValueError, ImportError):
            # These errors quote the header or the URL.
            raise HttpError(
                f"{self._name} was not asked: its URL, token or proxy is not well formed. Check them."
            ) from None
        except (httpx.HTTPError, OSError) as error:
            what = f"broke off: {error or type(error).__name__}"
            raise HttpError(self._words(what, url), is_temporary=True, may_have_arrived=True) from None
        if not reply.is_success:
            raise self._refusal(reply, url)
        return reply

    def _refusal(self, reply: httpx.Response, url: str) -> HttpError:
        status, pause = reply.status_code, _pause_asked(reply)
        body = self._clean(reply.text, url)
        return HttpError(
            f"{self._name} answered {status}: {' '.join(body.split())[:300] or reply.reason_phrase}",
            status,
            body,
            is_temporary=status >= 500 or status in (408, 429) or pause is not None,
            may_have_arrived=status >= 500 and status != 503,
            retry_after=pause,
        )

    def _client(self, url: httpx.URL) -> httpx.Client:
        import httpx

        is_secure, is_local = kind = url.scheme == "https", is_loopback(url.host)
        if kind not in self._clients:
            self._clients[kind] = httpx.Client(
                headers=self._headers, auth=self._auth, timeout=self._wait_seconds, **transport(is_secure, is_local)
            )
        return self._clients[kind]

    def _words(self, what: str, url: str) -> str:
        return f"{self._name} {self._clean(what, url)}"

    def _clean(self, text: str, url: str) -> str:
        path = url.partition("://")[2].partition("/")[2]
        return without_secrets(text, [*self._secrets, *([path] if "/" in path else [])])


def _pause_asked(reply: httpx.Response) -> float | None:
    """The seconds for which a rate limit asks us to keep away."""
    from email.utils import mktime_tz, parsedate_tz

    if reply.status_code not in (403, 429, 503):
        return None
    after, reset = reply.headers.get("retry-after", "").strip(), reply.headers.get("x-ratelimit-reset", "")
    if re.fullmatch(r"\d+(\.\d+)?", after):
        return float(after)
    if moment := parsedate_tz(after):
        return max(0.0, mktime_tz(moment) - time.time())
    if reply.headers.get("x-ratelimit-remaining") == "0" and reset.isdecimal():
        return max(1.0, int(reset) - time.time())
    if reply.status_code == 429 and (reset := reply.headers.get("ratelimit-reset", "")).isdecimal():  # GitLab's.
        return max(1.0, int(reset) - time.time())
    return _UNSTATED_LIMIT_SECONDS if reply.status_code != 503 and "rate limit" in reply.text.lower() else None


def transport(is_secure: bool, is_local: bool) -> dict[str, Any]:
    """Arguments for an httpx client."""
    # Loading certificates takes longer than a request, and plain HTTP follows no redirect to need them.
    return {"verify": is_secure, "trust_env": is_secure or not is_local}


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return False


def without_secrets(text: str, keys: Iterable[str] = ()) -> str:
    for key in sorted(keys, key=len, reverse=True):
        text = re.sub(rf"(?<![^\W_]){re.escape(key)}(?![^\W_])", "***", text)
    return _URL_PASSWORD.sub(r"\1***@", text)


def within(seconds: float, work: Callable[[], _Result]) -> _Result:
    """Socket timeouts bound neither a name lookup nor a reply that comes a byte at a time."""
    done: Future[_Result] = Future()

    def run() -> None:
        try:
            done.set_result(work())
        except Exception as error:
            done.set_exception(error)

    try:
        threading.Thread(target=run, name="foreshock-request", daemon=True).start()
    except RuntimeError:  # No thread can start once the interpreter is exiting.
        run()
    return done.result(seconds)
