"""What is the same on every code host."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec

from foreshock._http import HttpError, Sender
from foreshock.errors import ForeshockError

if TYPE_CHECKING:
    import httpx

TOKEN = "FORESHOCK_COMMENT_TOKEN"

_T = TypeVar("_T")
_MOST_PAGES = 100
_MOST_PAUSE_SECONDS = 60


class Api:
    def __init__(self, name: str, url: str, env: Mapping[str, str], headers: Mapping[str, str]) -> None:
        self._name, self._url, self._token = name, url.rstrip("/"), env.get(TOKEN, "").strip()
        headers = {**headers, "Authorization": f"Bearer {self._token}", "User-Agent": "foreshock"}
        self._sender = Sender(name, headers=headers, secrets=[self._token], most_pause_seconds=_MOST_PAUSE_SECONDS)

    def close(self) -> None:
        self._sender.close()

    def send(self, method: str, path: str, **request: Any) -> httpx.Response:
        if not self._token:
            raise ForeshockError(f"{TOKEN} is not set. Set it to a token that may comment.")
        return self._sender.send(method, f"{self._url}{path}" if path.startswith("/") else path, **request)

    def ask(self, method: str, path: str, kind: type[_T], **request: Any) -> _T:
        return self._decode(self.send(method, path, **request), kind)

    def find(self, path: str, kind: type[_T]) -> _T | None:
        """None for what does not exist, or is hidden from this token."""
        try:
            return self.ask("GET", path, kind)
        except HttpError as error:
            if error.status in (403, 404) and not error.is_temporary:
                return None
            raise

    def pages(self, path: str, kind: type[_T], **query: str) -> Iterator[_T]:
        """Pages are asked for by number: behind a proxy, a link may name a host that the token must not go to."""
        for page in range(1, _MOST_PAGES + 1):
            reply = self.send("GET", path, params={**query, "per_page": 100, "page": page})
            yield from (self._convert(item, kind) for item in self._decode(reply, list))
            if "next" not in reply.links and not reply.headers.get("x-next-page"):
                return
        raise ForeshockError(f"{self._name} gave more than {_MOST_PAGES} pages for {path}. Open a new pull request.")

    def _decode(self, reply: httpx.Response, kind: type[_T]) -> _T:
        try:
            return self._convert(reply.json(), kind)
        except ValueError:
            raise ForeshockError(f"{self._url} does not answer as {self._name}'s API does. Check that URL.") from None

    def _convert(self, value: object, kind: type[_T]) -> _T:
        try:
            return msgspec.convert(value, kind)
        except msgspec.ValidationError as error:
            raise ForeshockError(
                f"{self._name} gave an answer that cannot be read: {error}. Run the job again."
            ) from None


class PullRequest(ABC):
    """Handles are `@user` and `@org/team`. Methods that ask the host raise ForeshockError when it fails."""

    api: Api
    base: str
    """The branch or commit of `origin` that it is to be merged into."""
    write_advice: str
    """What to do when the token may not write."""

    def keep_comment(self, marker: str, body: str, *, create: bool = True) -> str | None:
        """Makes our one comment that starts with `marker` say `body`, and tells what that took."""
        for comment_id, text in self._own_comments():
            if text.lstrip().startswith(marker):
                if text.replace("\r\n", "\n").strip() == body.strip():
                    return "unchanged"
                self._edit_comment(comment_id, body)
                return "updated"
        if create:
            self._add_comment(body)
        return "created" if create else None

    @abstractmethod
    def approvers(self) -> list[str]:
        """The users whose approval stands. The author's own does not count."""

    @abstractmethod
    def has_member(self, team: str, users: Sequence[str]) -> bool:
        """Whether the handle is that of a team with one of these approvers in it."""

    @abstractmethod
    def is_draft(self) -> bool: ...

    @abstractmethod
    def has_moved_on(self) -> bool:
        """Whether a newer commit has been pushed, whose report this job must not overwrite."""

    @abstractmethod
    def request_review(self, handle: str) -> bool:
        """False for the author, and for whoever has been asked before or has reviewed."""

    def summarize(self, markdown: str) -> None:  # noqa: B027
        """Shows the report on the job's own page, where the host has one."""

    def set_outputs(self, values: Mapping[str, str]) -> None:  # noqa: B027
        """Hands values to the job's later steps, where the host can."""

    def warning(self, text: str) -> str:
        """A line for the job's log."""
        return f"warning: {text}"

    @abstractmethod
    def _own_comments(self) -> Iterator[tuple[int, str]]: ...

    @abstractmethod
    def _add_comment(self, body: str) -> None: ...

    @abstractmethod
    def _edit_comment(self, comment_id: int, body: str) -> None: ...
