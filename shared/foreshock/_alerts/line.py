"""Requests to one service, within the time that a sender has for it."""

from __future__ import annotations

import time
from functools import cached_property
from typing import TYPE_CHECKING, Any

from foreshock._http import HttpError, Sender
from foreshock.errors import ForeshockError

if TYPE_CHECKING:
    import httpx

_REQUEST_SECONDS = 5


class Line:
    """Each service has its own time, so that one which hangs does not silence the other."""

    def __init__(self, name: str, seconds: float) -> None:
        self._name, self._seconds = name, seconds

    @cached_property
    def _deadline(self) -> float:
        return time.monotonic() + self._seconds

    def pause(self, seconds: float) -> None:
        if time.monotonic() + seconds >= self._deadline:
            raise HttpError(f"There was no time left for {self._name}. `foreshock alerts` sends the rest.")
        time.sleep(seconds)

    def send(self, method: str, url: str, authorization: str = "", **request: Any) -> httpx.Response:
        self.pause(0)
        headers = {"Authorization": authorization} if authorization else {}
        if request.get("json"):
            headers["Content-Type"] = "application/json; charset=utf-8"
        with Sender(
            self._name,
            headers=headers,
            secrets=authorization.split()[1:],
            wait_seconds=min(_REQUEST_SECONDS, self._seconds),
            attempts=2,
            most_pause_seconds=self._deadline - time.monotonic(),
        ) as sender:
            return sender.send(method, url, **request)

    def ask(self, method: str, url: str, authorization: str, **request: Any) -> dict[str, Any]:
        """For an answer in JSON."""
        return self.read(self.send(method, url, authorization, **request))

    def read(self, reply: httpx.Response) -> dict[str, Any]:
        try:
            answer = reply.json()
        except ValueError:
            answer = None
        if not isinstance(answer, dict):
            raise ForeshockError(f"What answered is not {self._name}'s API. Check its URL.")
        return answer
