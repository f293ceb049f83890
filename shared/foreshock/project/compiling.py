"""Having dbt compile a project, without touching the user's own artifacts."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from foreshock.errors import ForeshockError

_LINES_OF_LOG = 12


@contextmanager
def private_compile(root: Path, target: Path, why: str, arguments: Sequence[str]) -> Iterator[Path]:
    """The path of a fresh manifest, which lasts as long as the context."""
    advice = "Run `dbt compile`, then check again."
    dbt = shutil.which("dbt") or shutil.which("dbt", path=os.path.dirname(sys.executable))
    if not dbt:
        raise ForeshockError(f"{why}, and dbt is not on PATH. {advice}")
    with tempfile.TemporaryDirectory(prefix="foreshock-") as folder:
        with suppress(OSError):
            shutil.copy(target / "partial_parse.msgpack", folder)
        places = ["--project-dir", str(root), "--target-path", folder, "--log-path", folder]
        try:
            done = subprocess.run(
                [dbt, "compile", "--quiet", "--no-use-colors", "--write-json", *places, *arguments],
                cwd=root,
                env={**os.environ, "FORESHOCK_ON_BREAK": "off"},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                errors="replace",
                check=False,
            )
        except OSError as error:
            raise ForeshockError(f"{why}, and {dbt} does not start ({error.strerror}). {advice}") from None
        if done.returncode:
            log = "".join(f"\n    {line}" for line in done.stdout.strip().splitlines()[-_LINES_OF_LOG:])
            raise ForeshockError(f"{why}, and dbt could not compile the project. {advice} dbt said:{log}")
        yield Path(folder) / "manifest.json"
