"""The base of a pull request, in a CI job's checkout, which often holds a single commit."""

from __future__ import annotations

import os
import subprocess
from contextlib import suppress
from pathlib import Path

from foreshock._project.git import merge_base
from foreshock.errors import ForeshockError

_DEPTHS = ("--depth=50", "--depth=1000", "--unshallow")
_FETCH_SECONDS = 600


def fetch_merge_base(folder: Path, base: str) -> str:
    """`base` is a commit or a branch of `origin`. No more history is fetched than it takes."""
    is_commit = len(base) in (40, 64) and all(digit in "0123456789abcdef" for digit in base)
    ref = base if is_commit else f"refs/remotes/origin/{base}"
    head = _git(folder, "rev-parse", "HEAD")
    for depth in _DEPTHS:
        is_shallow = _git(folder, "rev-parse", "--is-shallow-repository") == "true"
        wanted = [base if is_commit else f"+refs/heads/{base}:{ref}", *[head] * is_shallow]
        # A fetch that fails is no fault by itself: a full checkout without credentials has all that is needed.
        _git(
            folder, "fetch", "--quiet", "--no-tags", "--no-recurse-submodules", *[depth] * is_shallow, "origin", *wanted
        )
        with suppress(ForeshockError):
            merge_base(folder, ref)
            break
    if (found := merge_base(folder, ref)) == head:
        raise ForeshockError(
            f"The checkout holds no commit that `{base}` lacks. Check out the pull request, not its base."
        )
    return found


def _git(folder: Path, *arguments: str) -> str:
    env = {**os.environ, "GIT_TERMINAL_PROMPT": "0"}
    try:
        done = subprocess.run(["git", *arguments], cwd=folder, env=env, capture_output=True, timeout=_FETCH_SECONDS)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return "" if done.returncode else done.stdout.decode(errors="replace").strip()
