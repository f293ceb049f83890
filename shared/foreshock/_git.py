"""Questions to git that may go unanswered. `_project/git.py` has those whose failure the user must hear of."""

from __future__ import annotations

import os
import subprocess
from pathlib import Path


def git_says(folder: Path, *arguments: str, seconds: float = 10) -> str:
    """Empty when git is missing, fails or takes too long. It never asks for a password."""
    env = {**os.environ, "GIT_TERMINAL_PROMPT": "0"}
    try:
        done = subprocess.run(["git", *arguments], cwd=folder, env=env, capture_output=True, timeout=seconds)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return "" if done.returncode else done.stdout.decode(errors="replace").strip()
