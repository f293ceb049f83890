"""Which pull request or branch a check is of. Only that one's later checks can take back what it saw."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path

from foreshock._git import git_says

_NUMBERS = (
    *("FORESHOCK_PULL_REQUEST", "CI_MERGE_REQUEST_IID", "BITBUCKET_PR_ID", "CHANGE_ID"),
    *("SYSTEM_PULLREQUEST_PULLREQUESTID", "BUILDKITE_PULL_REQUEST"),
)
_IN_CI = ("CI", "TF_BUILD", "JENKINS_URL")
_PLAIN_URL = re.compile(r"https?://[\w.:-]+/[\w./%-]{1,500}", re.ASCII)


@dataclass(frozen=True)
class Origin:
    name: str
    sees_mending: bool
    """A merged change leaves the diff of the branch that it went into, without being mended."""
    link: str = ""


def origin_of(root: Path) -> Origin:
    if number := _pull_request():
        return Origin(f"pull request {number}", True, _link())
    branch = (
        os.environ.get("GITHUB_REF_NAME")
        or os.environ.get("CI_COMMIT_BRANCH")
        or git_says(root, "branch", "--show-current", seconds=5)
    )
    if any(os.environ.get(name, "").lower() not in ("", "false", "0") for name in _IN_CI):
        return Origin(f"branch {branch}" if branch else "a commit", False, _link())
    return Origin(f"a working copy{f' of {branch}' if branch else ''}", True)


def _pull_request() -> str:
    numbers = (os.environ.get(name, "").strip() for name in _NUMBERS)
    on_github = re.match(r"refs/pull/(\d+)/", os.environ.get("GITHUB_REF", ""))
    return next((each for each in numbers if each not in ("", "false")), on_github[1] if on_github else "")


def _link() -> str:
    server, repository, run = (os.environ.get(f"GITHUB_{name}") for name in ("SERVER_URL", "REPOSITORY", "RUN_ID"))
    link = f"{server}/{repository}/actions/runs/{run}" if run else os.environ.get("CI_JOB_URL", "")
    return link if _PLAIN_URL.fullmatch(link) else ""
