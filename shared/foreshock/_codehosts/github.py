"""A pull request, from inside GitHub Actions."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from urllib.parse import quote
from uuid import uuid4

import msgspec

from foreshock._codehosts.pull import Api, PullRequest
from foreshock._http import HttpError
from foreshock.errors import ForeshockError

_HEADERS = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": "2022-11-28"}
_TEAM_ADVICE = "The workflow's own token cannot see teams: give `token:` one that can read the organization's members."


class _User(msgspec.Struct):
    login: str


class _Team(msgspec.Struct):
    slug: str


class _Repository(msgspec.Struct):
    private: bool = False


class _Branch(msgspec.Struct):
    ref: str
    sha: str
    repo: _Repository | None = None


class _Pull(msgspec.Struct):
    number: int
    user: _User
    base: _Branch
    head: _Branch
    draft: bool = False
    requested_reviewers: list[_User] | None = None
    requested_teams: list[_Team] | None = None


class _Trigger(msgspec.Struct):
    pull_request: _Pull


class _Comment(msgspec.Struct):
    id: int
    body: str | None = None
    user: _User | None = None


class _Review(msgspec.Struct):
    state: str
    user: _User | None = None
    author_association: str = ""


class _Access(msgspec.Struct):
    permission: str


class _Event(msgspec.Struct):
    requested_reviewer: _User | None = None
    requested_team: _Team | None = None


class _Membership(msgspec.Struct):
    state: str


class _Viewer(msgspec.Struct):
    data: dict[str, _User]


class GitHubPull(PullRequest):
    write_advice = "The job needs `pull-requests: write`, which a fork never gets. The report is in the job's summary."

    def __init__(self, env: Mapping[str, str]) -> None:
        try:
            event = Path(env["GITHUB_EVENT_PATH"]).read_bytes()
            self._trigger = msgspec.json.decode(event, type=_Trigger).pull_request
            repository, url = env["GITHUB_REPOSITORY"], env["GITHUB_API_URL"].rstrip("/")
        except (KeyError, OSError, msgspec.DecodeError):
            raise ForeshockError(
                "This job is not for a pull request. Run it on `pull_request` and `pull_request_review`."
            ) from None
        self._env, self._organization = env, repository.partition("/")[0].lower()
        self._graphql = env.get("GITHUB_GRAPHQL_URL") or f"{url.removesuffix('/v3')}/graphql"
        self._repository = f"/repos/{repository}"
        self._pull_path = f"{self._repository}/pulls/{self._trigger.number}"
        self._issue_path = f"{self._repository}/issues/{self._trigger.number}"
        self.api, self.base = Api("GitHub", url, env, _HEADERS), self._trigger.base.ref

    def approvers(self) -> list[str]:
        # Reviews come oldest first, and a mere comment leaves an approval standing.
        last = {r.user.login: r for r in self._reviews if r.user and r.state not in ("COMMENTED", "PENDING")}
        last.pop(self._trigger.user.login, None)
        return [
            f"@{user}" for user, review in last.items() if review.state == "APPROVED" and self._belongs(user, review)
        ]

    def has_member(self, team: str, users: Sequence[str]) -> bool:
        organization, _, slug = team.lstrip("@").lower().partition("/")
        if not slug:
            return False
        path = f"/orgs/{quote(organization, safe='')}/teams/{quote(slug, safe='')}"
        found = (self.api.find(f"{path}/memberships/{quote(user.lstrip('@'))}", _Membership) for user in users)
        if any(membership and membership.state == "active" for membership in found):
            return True
        if not self.api.find(path, _Team):
            raise ForeshockError(f"GitHub shows no such team. {_TEAM_ADVICE}")
        return False

    def is_draft(self) -> bool:
        return self._pull.draft

    def has_moved_on(self) -> bool:
        return self._pull.head.sha != self._trigger.head.sha

    def request_review(self, handle: str) -> bool:
        """One at a time, since GitHub refuses a whole list for one name that is not a collaborator's."""
        name = handle.lstrip("@").lower()
        if name in self._involved:
            return False
        organization, _, slug = name.partition("/")
        if slug and organization != self._organization:
            raise ForeshockError("The team is of another organization than the repository. Ask it yourself.")
        wanted = {"team_reviewers": [slug]} if slug else {"reviewers": [name]}
        try:
            now = self.api.ask("POST", f"{self._pull_path}/requested_reviewers", _Pull, json=wanted, repeatable=True)
        except HttpError as error:
            if error.status != 422:
                raise
            now = self._pull
        if name not in self._names(now.requested_reviewers or (), now.requested_teams or ()):
            raise ForeshockError(f"GitHub asks only the repository's collaborators. {_TEAM_ADVICE if slug else ''}")
        self._involved.add(name)
        return True

    def summarize(self, markdown: str) -> None:
        self._append("GITHUB_STEP_SUMMARY", f"{markdown}\n")

    def set_outputs(self, values: Mapping[str, str]) -> None:
        end = uuid4().hex
        self._append("GITHUB_OUTPUT", "".join(f"{name}<<{end}\n{value}\n{end}\n" for name, value in values.items()))

    def warning(self, text: str) -> str:
        return f"::warning title=Foreshock::{text.replace('%', '%25')}"

    def _belongs(self, user: str, review: _Review) -> bool:
        """Anyone at all can approve in a public repository."""
        repository = self._trigger.base.repo
        if (repository and repository.private) or review.author_association in ("OWNER", "MEMBER", "COLLABORATOR"):
            return True
        # A member who keeps that private looks like a stranger in a review.
        access = self.api.find(f"{self._repository}/collaborators/{quote(user)}/permission", _Access)
        return bool(access and access.permission in ("admin", "write"))

    def _append(self, variable: str, text: str) -> None:
        if path := self._env.get(variable):
            with open(path, "a", encoding="utf-8") as file:
                file.write(text)

    def _own_comments(self) -> Iterator[tuple[int, str]]:
        for comment in self.api.pages(f"{self._issue_path}/comments", _Comment):
            if comment.user and (comment.body or "").lstrip().startswith("<!--") and comment.user.login == self._login:
                yield comment.id, comment.body or ""

    def _add_comment(self, body: str) -> None:
        self.api.send("POST", f"{self._issue_path}/comments", json={"body": body})

    def _edit_comment(self, comment_id: int, body: str) -> None:
        self.api.send("PATCH", f"{self._repository}/issues/comments/{comment_id}", json={"body": body})

    @cached_property
    def _login(self) -> str:
        """An app's token, as the workflow's own is, may not ask for /user."""
        if user := self.api.find("/user", _User):
            return user.login
        viewer = self.api.ask("POST", self._graphql, _Viewer, json={"query": "{viewer{login}}"}, repeatable=True)
        return f"{viewer.data['viewer'].login.removesuffix('[bot]')}[bot]"

    @cached_property
    def _pull(self) -> _Pull:
        return self.api.ask("GET", self._pull_path, _Pull)

    @cached_property
    def _reviews(self) -> list[_Review]:
        return list(self.api.pages(f"{self._pull_path}/reviews", _Review))

    @cached_property
    def _involved(self) -> set[str]:
        """A request that was answered or withdrawn shows only among the events."""
        pull, events = self._pull, list(self.api.pages(f"{self._issue_path}/events", _Event))
        users = [pull.user, *(pull.requested_reviewers or ()), *(review.user for review in self._reviews)]
        users += (event.requested_reviewer for event in events)
        return self._names(users, [*(pull.requested_teams or ()), *(event.requested_team for event in events)])

    def _names(self, users: Sequence[_User | None], teams: Sequence[_Team | None]) -> set[str]:
        slugs = {f"{self._organization}/{team.slug.lower()}" for team in teams if team}
        return slugs | {user.login.lower() for user in users if user}
