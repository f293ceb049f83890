"""The `aliases:` section: each table, with the other names that consumers give it."""

from __future__ import annotations

from typing import Annotated

import msgspec

_Name = Annotated[str, msgspec.Meta(min_length=1, description="a table's name, a URI or a path")]
Aliases = dict[_Name, tuple[_Name, ...]]
