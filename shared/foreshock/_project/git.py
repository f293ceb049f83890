"""Reading a git repository. Nothing here writes to it, nor to its index or working tree."""

from __future__ import annotations

import os
import subprocess
import tempfile
from pathlib import Path

from foreshock.errors import ForeshockError

_DEEPEN = "The clone is shallow: run `git fetch --unshallow`, or check out with `fetch-depth: 0` in GitHub Actions."
_DIFF = ("diff", "--name-only", "--no-renames", "-z")
_SUBMODULE = "160000"


def repository_root(folder: Path) -> Path | None:
    """The nearest folder that holds `.git`. It needs no git program, which CI images may lack."""
    folder = folder.resolve()
    return next((each for each in (folder, *folder.parents) if (each / ".git").exists()), None)


def merge_base(folder: Path, ref: str) -> str:
    """The commit at which this branch left `ref`. What `ref` has gained since is not this branch's change."""
    if not ref.strip() or ref.startswith("-"):
        raise ForeshockError(f"`{ref}` is not a git ref. Give `--base` a branch, tag or commit, such as origin/main.")
    shallow = _git(folder, "rev-parse", "--is-shallow-repository")
    if shallow.returncode:
        raise ForeshockError(
            f"`--base` needs a git repository, and git cannot read one at {folder}. "
            f"Run this in a clone, or compare with `--state DIR`. git said: {_said(shallow)}"
        )
    is_shallow = shallow.stdout.strip() == "true"
    if not (commit := _commit(folder, ref)):
        branch = ref.removeprefix("origin/")
        fetch = f"If it is a branch, run `git fetch origin {branch}:refs/remotes/origin/{branch}`."
        advice = f"Did you mean `origin/{ref}`?" if _commit(folder, f"origin/{ref}") else fetch
        raise ForeshockError(f"git knows no commit `{ref}`. {advice}" + f" {_DEEPEN}" * is_shallow)
    # In the middle of a merge, the working tree already holds the other side's commits.
    heads = ["HEAD", *filter(None, [_commit(folder, "MERGE_HEAD")])]
    if not (found := _git(folder, "merge-base", commit, *heads).stdout.strip()):
        advice = _DEEPEN if is_shallow else "Give `--base` the branch that this one started from."
        raise ForeshockError(f"`{ref}` and HEAD have no commit in common. {advice}")
    return found


def tracked_files(repository: Path) -> list[str]:
    """Empty where there is no repository or no git."""
    try:
        return _git(repository, "ls-files", "-z").stdout.split("\0")[:-1]
    except ForeshockError:
        return []


def changed_since(folder: Path, commit: str) -> set[str]:
    """The real paths of the files that differ from the commit's, with new ones that git does not ignore."""
    repository = repository_root(folder) or folder
    names = _checked(repository, "--no-optional-locks", "-c", "diff.autoRefreshIndex=false", *_DIFF, commit, "--")
    names += _checked(repository, "ls-files", "-z", "--others", "--exclude-standard")
    return {os.path.realpath(repository / name) for name in names.split("\0") if name}


def export(repository: Path, commit: str, into: Path) -> None:
    """Writes the commit's files to `into`, with those of submodules.

    It goes through an index of its own. `git archive` would leave out what is marked `export-ignore`.
    """
    listing = _checked(repository, "ls-tree", "-r", "-z", commit)
    into.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="foreshock-") as folder:
        index = os.path.join(folder, "index")
        whole = ["-c", "core.sparseCheckout=false", "-c", "core.splitIndex=false", "-c", "core.fsmonitor=false"]
        whole += ["-c", f"core.hooksPath={folder}"]
        _checked(repository, *whole, "update-index", "-z", "--index-info", index=index, given=listing)
        _checked(repository, *whole, "checkout-index", "--all", "--force", f"--prefix={into}/", index=index)
    for entry in (each for each in listing.split("\0") if each.startswith(_SUBMODULE)):
        facts, name = entry.split("\t", 1)
        if (repository / name / ".git").exists() and _commit(repository / name, pinned := facts.split()[2]):
            export(repository / name, pinned, into / name)


def _commit(folder: Path, ref: str) -> str:
    done = _git(folder, "rev-parse", "--verify", "--quiet", f"{ref}^{{commit}}")
    return "" if done.returncode else done.stdout.strip()


def _checked(folder: Path, *arguments: str, index: str = "", given: str = "") -> str:
    done = _git(folder, *arguments, index=index, given=given)
    if done.returncode:
        raise ForeshockError(
            f"git could not read the base commit's files in {folder}. Fetch or clone again. git said: {_said(done)}"
        )
    return done.stdout


def _said(done: subprocess.CompletedProcess[str]) -> str:
    return " ".join(done.stderr.split())


def _git(folder: Path, *arguments: str, index: str = "", given: str = "") -> subprocess.CompletedProcess[str]:
    # A git hook that runs us sets these, for another folder than ours.
    env = {name: value for name, value in os.environ.items() if name not in ("GIT_DIR", "GIT_INDEX_FILE")}
    env |= {"GIT_INDEX_FILE": index} if index else {}
    try:
        return subprocess.run(
            ["git", *arguments],
            cwd=folder,
            env=env,
            input=given,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            check=False,
        )
    except OSError as error:
        raise ForeshockError(f"`--base` needs git, which does not start ({error.strerror}). Install it.") from None
