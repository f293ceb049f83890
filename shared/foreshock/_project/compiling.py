"""Having dbt compile a project, without touching the user's own artifacts."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path

from foreshock.errors import ForeshockError

_LINES_OF_LOG = 12
_QUIETLY = ("--quiet", "--no-use-colors", "--no-send-anonymous-usage-stats")  # The last would write .user.yml.
_EMPTY_DUCKDB_BYTES = 3 * 4096
_COMPILE_YOURSELF = "Run `dbt compile`, then check again."


@dataclass(frozen=True)
class Compiling:
    """How to have dbt compile, when the artifacts will not do."""

    allowed: bool = True
    arguments: Sequence[str] = ()
    waiting: Callable[[str], AbstractContextManager[object]] = nullcontext


@dataclass(frozen=True)
class Dbt:
    """dbt, started in `home`, where it looks for profiles.yml and for files that a profile names by relative path.

    An error says `why` it ran and gives the `advice`.
    """

    home: Path
    why: str
    advice: str = _COMPILE_YOURSELF

    @contextmanager
    def compiled(self, root: Path, arguments: Sequence[str], parsed: Path | None = None) -> Iterator[Path]:
        """The path of a fresh manifest, which lasts as long as the context. `parsed` is a target to start from."""
        with tempfile.TemporaryDirectory(prefix="foreshock-") as folder:
            if parsed:
                with suppress(OSError):
                    shutil.copy(parsed / "partial_parse.msgpack", folder)
            places = ["--target-path", folder, "--log-path", folder]
            with _leaving_no_empty_database(self.home):
                self.run(root, ["compile", "--write-json", *places, *arguments], "compile the project")
            yield Path(folder) / "manifest.json"

    def run(self, root: Path, arguments: Sequence[str], task: str) -> None:
        dbt = shutil.which("dbt") or shutil.which("dbt", path=os.path.dirname(sys.executable))
        if not dbt:
            raise ForeshockError(f"{self.why}, and dbt is not on PATH. {self.advice}")
        try:
            done = subprocess.run(
                [os.path.abspath(dbt), *arguments, *_QUIETLY, "--project-dir", str(root)],
                cwd=self.home,
                env=_environment(),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                errors="replace",
                check=False,
            )
        except OSError as error:
            raise ForeshockError(f"{self.why}, and {dbt} does not start ({error.strerror}). {self.advice}") from None
        if done.returncode:
            log = "".join(f"\n    {line}" for line in done.stdout.strip().splitlines()[-_LINES_OF_LOG:])
            raise ForeshockError(f"{self.why}, and dbt could not {task}. {self.advice} dbt said:{log}")


def _environment() -> dict[str, str]:
    """dbt starts in another folder than we did, where a relative path to the profiles would mean something else."""
    given = {name: os.environ.get(name, "") for name in ("DBT_PROFILES_DIR", "DBT_ENGINE_PROFILES_DIR")}
    found = {
        name: os.path.abspath(path) for name, path in given.items() if path and Path(path, "profiles.yml").exists()
    }
    return {**os.environ, **found, "FORESHOCK_ON_BREAK": "off"}


@contextmanager
def _leaving_no_empty_database(home: Path) -> Iterator[None]:
    """DuckDB creates the file that it is asked to open. One that is new and holds only its headers is ours."""
    before = set(home.iterdir())
    try:
        yield
    finally:
        for new in set(home.iterdir()) - before:
            with suppress(OSError):
                is_empty = new.stat().st_size == _EMPTY_DUCKDB_BYTES and not Path(f"{new}.wal").exists()
                if is_empty and new.read_bytes()[8:12] == b"DUCK":
                    new.unlink()


def private_compile(root: Path, target: Path, why: str, arguments: Sequence[str]) -> AbstractContextManager[Path]:
    """The path of a fresh manifest, which lasts as long as the context."""
    return Dbt(root, why).compiled(root, arguments, target)
