"""Foreshock as a stranger gets it: built from a repository of its own, and installed by pip into a new virtualenv."""

import shutil
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from stack.processes import StackError, clean_environment, run
from support.dbt import REPO
from support.programs import require_program

EXCLUDES = REPO / ".ci" / "dbt-excludes.txt"


def uv(*arguments, cwd):
    return run([require_program(Path(sys.executable).with_name("uv")), "--quiet", *arguments], clean_environment(), cwd)


@dataclass
class Release:
    repository: Path
    sdist: Path
    wheel: Path

    @property
    def git_url(self):
        return f"git+{self.repository.as_uri()}"


def release(tmp_path_factory):
    """Of the files that git does not ignore, as they are now, built once. The wheel is built from the sdist."""
    return _built_in(tmp_path_factory.getbasetemp())


@cache
def _built_in(folder):
    root, dist, env = folder / "repository", folder / "dist", clean_environment()
    for name in run(["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"], env, REPO).split("\0"):
        if (REPO / name).is_file():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(REPO / name, root / name)
    git = ["git", "-c", "user.name=Platform", "-c", "user.email=platform@example.com", "-c", "commit.gpgsign=false"]
    for step in (["init", "--initial-branch", "main"], ["add", "--all"], ["commit", "--message", "Release"]):
        run([*git, *step], env, root)
    left_by_npm = root / "shared/foreshock/_explorer/web/node_modules/left/index.js"
    left_by_npm.parent.mkdir(parents=True)
    left_by_npm.touch()
    uv("build", "--out-dir", dist, cwd=root)
    return Release(root, *dist.glob("*.tar.gz"), *dist.glob("*.whl"))


class Virtualenv:
    def __init__(self, root, *hosts):
        """uv installs the hosts, which is much faster than pip."""
        self.root = root
        uv("venv", "--python", sys.executable, root, cwd=root.parent)
        uv("pip", "install", "--python", root, "--excludes", EXCLUDES, "pip", *hosts, cwd=root)

    def program(self, name):
        return self.root / "bin" / name

    def pip(self, *arguments):
        return run([self.program("pip"), "--disable-pip-version-check", *arguments], clean_environment(), self.root)

    def pins(self):
        return set(self.pip("freeze").splitlines())

    def conflicts(self):
        """What `pip check` says, but for what was left out on purpose."""
        try:
            self.pip("check")
        except StackError as error:
            return [line for line in str(error).splitlines() if "require" in line and "experimental-parser" not in line]
        return []

    def add(self, foreshock):
        """Installs with plain pip, which must leave the hosts as they are."""
        before = self.pins()
        self.pip("install", "--no-compile", foreshock)
        assert before < self.pins(), "a pin moved"
        assert self.conflicts() == []
        return self
