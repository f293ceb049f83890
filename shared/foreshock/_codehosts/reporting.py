"""A check's dealings with its pull request. A host that fails earns a warning, and never changes the result."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from foreshock._codehosts.pull import PullRequest
from foreshock._http import HttpError
from foreshock.errors import ForeshockError

_NOT_CHECKED = "**Foreshock could not check the latest commit.** The job's log says why."


class Reporter:
    def __init__(self, pull: PullRequest, warn: Callable[[str], None]) -> None:
        self._pull, self._warn = pull, warn
        self._is_unusable = False
        self.comment: str | None = None
        """created, updated, unchanged or outdated. None when there is none."""
        self.requested: list[str] = []

    def approvers(self) -> list[str]:
        with self._trying("Approvals could not be read, so none counts."):
            return self._pull.approvers()
        return []

    def teams_of(self, approvers: Sequence[str], wanted: Sequence[str]) -> list[str]:
        """Those of the `wanted` handles that are teams for which a member has approved."""
        teams = []
        for handle in wanted if approvers else ():
            with self._trying(f"No approval counts for {handle}."):
                if handle not in approvers and self._pull.has_member(handle, approvers):
                    teams.append(handle)
        return teams

    def publish(self, markdown: str, reviewers: Sequence[str]) -> None:
        with self._trying("The job's summary was not written."):
            self._pull.summarize(markdown)
        self._keep(markdown.partition("\n")[0].strip(), markdown, create=True)
        for handle in reviewers:
            if self._is_unusable or self.comment == "outdated":
                return
            with self._trying(f"{handle} was not asked to review."):
                if not self._pull.is_draft() and self._pull.request_review(handle):
                    self.requested.append(handle)

    def withdraw(self, marker: str) -> None:
        """An earlier commit's verdict must not stand for one that could not be checked."""
        self._keep(marker, f"{marker}\n{_NOT_CHECKED}", create=False)

    def _keep(self, marker: str, body: str, create: bool) -> None:
        self._is_unusable = True
        with self._trying("The comment was not written."):
            is_outdated = self._pull.has_moved_on()
            self.comment = "outdated" if is_outdated else self._pull.keep_comment(marker, body, create=create)
            self._is_unusable = False

    @contextmanager
    def _trying(self, loss: str) -> Iterator[None]:
        try:
            yield
        except HttpError as error:
            self._is_unusable |= error.is_temporary
            is_denied = error.status in (401, 403, 404) and not error.is_temporary
            self._warn(f"{loss} {error} {self._pull.write_advice if is_denied else ''}".strip())
        except (ForeshockError, OSError) as error:
            self._warn(f"{loss} {error}".strip())
