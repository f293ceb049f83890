"""The base of a pull request, in a CI job's checkout, which often holds a single commit."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from foreshock._git import git_says
from foreshock._project.git import merge_base
from foreshock.errors import ForeshockError

_DEPTHS = ("--depth=50", "--depth=1000", "--unshallow")
_FETCH_SECONDS = 600


def fetch_merge_base(folder: Path, base: str) -> str:
    """`base` is a commit or a branch of `origin`. No more history is fetched than it takes."""
    is_commit = len(base) in (40, 64) and all(digit in "0123456789abcdef" for digit in base)
    ref = base if is_commit else f"refs/remotes/origin/{base}"
    head = git_says(folder, "rev-parse", "HEAD")
    for depth in _DEPTHS:
        is_shallow = git_says(folder, "rev-parse", "--is-shallow-repository") == "true"
        wanted = [base if is_commit else f"+refs/heads/{base}:{ref}", *[head] * is_shallow]
        # A fetch that fails is no fault by itself: a full checkout without credentials has all that is needed.
        options = ["--quiet", "--no-tags", "--no-recurse-submodules", *[depth] * is_shallow]
        git_says(folder, "fetch", *options, "origin", *wanted, seconds=_FETCH_SECONDS)
        with suppress(ForeshockError):
            merge_base(folder, ref)
            break
    if (found := merge_base(folder, ref)) == head:
        raise ForeshockError(
            f"The checkout holds no commit that `{base}` lacks. Check out the pull request, not its base."
        )
    return found
