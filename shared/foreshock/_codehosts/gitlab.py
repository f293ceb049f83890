"""A merge request, from inside GitLab CI."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from urllib.parse import quote

import msgspec

from foreshock._codehosts.pull import TOKEN, Api, PullRequest
from foreshock.errors import ForeshockError

_MOST_MEMBERS = 10


class _User(msgspec.Struct):
    id: int
    username: str
    state: str = "active"


class _Merge(msgspec.Struct):
    author: _User
    sha: str | None = None
    draft: bool = False
    reviewers: list[_User] | None = None


class _Note(msgspec.Struct):
    id: int
    author: _User
    body: str = ""
    system: bool = False


class _Approval(msgspec.Struct):
    user: _User


class _Approvals(msgspec.Struct):
    approved_by: list[_Approval] = []


class GitLabMerge(PullRequest):
    write_advice = f"{TOKEN} must be an access token with the `api` scope. CI_JOB_TOKEN cannot write comments."

    def __init__(self, env: Mapping[str, str]) -> None:
        try:
            project, number = env["CI_MERGE_REQUEST_PROJECT_ID"], env["CI_MERGE_REQUEST_IID"]
            # The first is set only in a merged results pipeline, where HEAD already holds the target's commits.
            self.base = env.get("CI_MERGE_REQUEST_TARGET_BRANCH_SHA") or env["CI_MERGE_REQUEST_DIFF_BASE_SHA"]
            self.api = Api("GitLab", env["CI_API_V4_URL"], env, {})
        except KeyError:
            raise ForeshockError(
                'This job is not for a merge request. Give it the rule `$CI_PIPELINE_SOURCE == "merge_request_event"`.'
            ) from None
        self._path = f"/projects/{project}/merge_requests/{number}"
        self._head = env.get("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA") or env.get("CI_COMMIT_SHA")

    def approvers(self) -> list[str]:
        return [f"@{user.username}" for user in self._approvers if user.id != self._merge.author.id]

    def has_member(self, team: str, users: Sequence[str]) -> bool:
        ids = (user.id for user in self._approvers if f"@{user.username}" in users)
        found = (self.api.find(f"{_group(team)}/members/all/{user}", _User) for user in ids)
        return any(member and member.state == "active" for member in found)

    def is_draft(self) -> bool:
        return self._merge.draft

    def has_moved_on(self) -> bool:
        self.__dict__.pop("_merge", None)  # It was read before the check, which takes a while.
        return bool(self._head and self._merge.sha and self._merge.sha != self._head)

    def request_review(self, handle: str) -> bool:
        """A group cannot be a reviewer, so its direct members are asked."""
        users = [user for user in self._users(handle) if user.id != self._merge.author.id]
        if not users or any(user.username.lower() in self._involved for user in users):
            return False
        if len(users) > _MOST_MEMBERS:
            raise ForeshockError(f"The group has over {_MOST_MEMBERS} members. Name its reviewers under `owners:`.")
        # The list replaces the old one. Where GitLab's plan allows one reviewer, it keeps the first.
        ids = [user.id for user in (*(self._merge.reviewers or ()), *users)]
        self._merge = self.api.ask("PUT", self._path, _Merge, json={"reviewer_ids": ids})
        if not (added := [user for user in self._merge.reviewers or () if user.id in {each.id for each in users}]):
            raise ForeshockError(
                "GitLab did not add them: they lack access, or its plan allows only one reviewer. Ask them yourself."
            )
        self._involved.update(user.username.lower() for user in added)
        return True

    def _users(self, handle: str) -> list[_User]:
        if "/" not in handle and (users := list(self.api.pages("/users", _User, username=handle.lstrip("@")))):
            return users
        members = self.api.find(f"{_group(handle)}/members?per_page=100", list[_User])
        if not (active := [member for member in members or () if member.state == "active"]):
            raise ForeshockError("GitLab shows this token no such user, nor a group with members. Check the handle.")
        return active

    def _own_comments(self) -> Iterator[tuple[int, str]]:
        us = self.api.ask("GET", "/user", _User)
        return ((note.id, note.body) for note in self._notes if note.author.id == us.id and not note.system)

    def _add_comment(self, body: str) -> None:
        self.api.send("POST", f"{self._path}/notes", json={"body": body})

    def _edit_comment(self, comment_id: int, body: str) -> None:
        self.api.send("PUT", f"{self._path}/notes/{comment_id}", json={"body": body})

    @cached_property
    def _merge(self) -> _Merge:
        return self.api.ask("GET", self._path, _Merge)

    @cached_property
    def _notes(self) -> list[_Note]:
        return list(self.api.pages(f"{self._path}/notes", _Note, sort="asc", order_by="created_at"))

    @cached_property
    def _approvers(self) -> list[_User]:
        return [approval.user for approval in self.api.ask("GET", f"{self._path}/approvals", _Approvals).approved_by]

    @cached_property
    def _involved(self) -> set[str]:
        """A request that was withdrawn shows only among the system's notes."""
        requests = (note.body for note in self._notes if note.system and "requested review from" in note.body)
        asked = {name.lower() for body in requests for name in re.findall(r"@([\w.-]+)", body)}
        return asked | {user.username.lower() for user in (*(self._merge.reviewers or ()), *self._approvers)}


def _group(handle: str) -> str:
    return f"/groups/{quote(handle.lstrip('@'), safe='')}"
