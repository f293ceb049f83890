"""The names of a project's targets. Nothing else is taken from profiles.yml, which holds secrets."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import NamedTuple

from foreshock._readers.dbt import read_settings
from foreshock.errors import ForeshockError

_PRODUCTION = re.compile(r"(?<![a-z])(?<!pre[-_])(?<!non[-_])(?:prod|production|prd|live)(?![a-z])", re.IGNORECASE)


class Targets(NamedTuple):
    names: list[str]
    adapter: str

    @property
    def like_production(self) -> list[str]:
        return [name for name in self.names if _PRODUCTION.search(name)]


def targets_of(root: Path, profile: str) -> Targets:
    """From the file that dbt would choose."""
    named = os.environ.get("DBT_ENGINE_PROFILES_DIR") or os.environ.get("DBT_PROFILES_DIR")
    paths = [Path(os.path.expanduser(folder), "profiles.yml") for folder in ([named] if named else [root, "~/.dbt"])]
    try:
        outputs = read_settings(next(path for path in paths if path.is_file()))[profile]["outputs"]
        adapters = (str(each.get("type", "")) for each in outputs.values() if isinstance(each, dict))
        return Targets(list(map(str, outputs)), next(filter(str.isidentifier, adapters), ""))
    except (StopIteration, ForeshockError, OSError, LookupError, TypeError, AttributeError):
        return Targets([], "")  # A YAML error may quote a password, and dbt reports it anyway.
