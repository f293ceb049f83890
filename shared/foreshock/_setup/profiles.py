"""A project's targets, with their adapter and schemas. Nothing else is taken from profiles.yml, which holds secrets."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Any, NamedTuple

from foreshock._config import Production
from foreshock._readers.dbt import read_settings
from foreshock.errors import ForeshockError

_PRODUCTION = re.compile(r"(?<![a-z])(?<!pre[-_])(?<!non[-_])(?:prod|production|prd|live)(?![a-z])", re.IGNORECASE)


class Targets(NamedTuple):
    schemas: dict[str, str | None]
    """By target. None where Jinja decides."""
    adapter: str | None

    def production(self) -> Production | None:
        """With its schema if another target has another, since that is how consumers name production's tables."""
        default = Production().target
        likely = [default] if default in self.schemas else list(filter(_PRODUCTION.search, self.schemas))
        if len(likely) != 1:
            return None
        return Production(likely[0], self.schemas[likely[0]] if len(set(self.schemas.values())) > 1 else None)


def targets_of(root: Path, profile: str) -> Targets:
    """From the file that dbt would choose."""
    named = os.environ.get("DBT_ENGINE_PROFILES_DIR") or os.environ.get("DBT_PROFILES_DIR")
    paths = [
        Path(os.path.expanduser(folder), "profiles.yml") for folder in ([named] if named else [str(root), "~/.dbt"])
    ]
    try:
        outputs = read_settings(next(path for path in paths if path.is_file()))[profile]["outputs"]
        schemas = {str(name): _literal(each.get("schema") or each.get("dataset")) for name, each in outputs.items()}
        return Targets(schemas, next((_literal(each.get("type")) for each in outputs.values()), None))
    except (StopIteration, ForeshockError, OSError, LookupError, TypeError, AttributeError):
        return Targets({}, None)  # A YAML error may quote a password, and dbt reports it anyway.


def _literal(value: Any) -> str | None:
    return value if isinstance(value, str) and "{" not in value else None
