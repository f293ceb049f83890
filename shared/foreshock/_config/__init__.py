"""`foreshock.yml`, the optional settings beside `dbt_project.yml`."""

from __future__ import annotations

from pathlib import Path
from typing import ClassVar

import msgspec

from foreshock._config.alerts import Alerts
from foreshock._config.aliases import Aliases
from foreshock._config.contracts import ContractEntry
from foreshock._config.owners import Contact
from foreshock._config.policy import Policy
from foreshock._config.scan import ScanEntry

CONFIG_FILE = "foreshock.yml"


class Production(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Which dbt target is production. With a schema, that target counts only when it writes there."""

    shorthand: ClassVar[str] = "target"

    target: str = "prod"
    """The name of a target in profiles.yml."""
    schema: str | None = None
    """The target counts as production only when it writes to this schema."""

    def includes(self, target: str, schema: str) -> bool:
        return target == self.target and (self.schema is None or self.schema.lower() == schema.lower())


class Config(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    production: Production = Production()
    policy: Policy = Policy()
    """What fails `foreshock check`."""
    owners: dict[str, Contact] = {}
    """How to reach each owner, by the name that reports give them."""
    scan: tuple[ScanEntry, ...] = ()
    """Files and folders of outside consumers, which then count in every answer."""
    aliases: Aliases = {}
    """Each table, with the other names that consumers give it."""
    alerts: Alerts = Alerts()
    """Where owners are told of breaks. Secrets come from the environment."""
    contracts: tuple[ContractEntry, ...] = ()
    """Which contract's data lands in which dbt source or model."""


def read_config(root: Path) -> Config:
    """The project's settings, or the defaults when it has none."""
    path = root / CONFIG_FILE
    if not path.exists():
        return Config()
    from foreshock._config.reading import read_yaml

    return read_yaml(path, Config)
