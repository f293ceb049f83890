"""Pull requests on GitHub and merge requests on GitLab: one comment, the approvals and the reviewers."""

from __future__ import annotations

from collections.abc import Mapping

from foreshock._codehosts.github import GitHubPull
from foreshock._codehosts.gitlab import GitLabMerge
from foreshock._codehosts.pull import TOKEN, PullRequest
from foreshock.errors import ForeshockError

__all__ = ["TOKEN", "PullRequest", "current_pull_request"]


def current_pull_request(env: Mapping[str, str]) -> PullRequest:
    """The one that this CI job runs for."""
    if env.get("GITHUB_ACTIONS"):
        return GitHubPull(env)
    if env.get("GITLAB_CI"):
        return GitLabMerge(env)
    raise ForeshockError("`foreshock comment` runs in GitHub Actions or GitLab CI. Elsewhere, run `foreshock check`.")
