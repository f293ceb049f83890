"""A node's compiled SQL, less what dbt and the moment of compiling added."""

from __future__ import annotations

import re
from collections.abc import Iterator

from foreshock._estate import Doubt
from foreshock._readers.dbt.artifacts import Manifest, Metadata, Resource

NOT_COMPILED = Doubt("the manifest holds no compiled SQL for it", "run `dbt compile`")
_STILL_TIME = "2000-01-01"


def own_sql(resource: Resource) -> str:
    """Without the ephemeral parents that dbt injected: those are nodes of their own."""
    sql = resource.compiled_code or ""
    injected = ", ".join(cte.sql for cte in resource.extra_ctes or () if cte.sql)
    before, found, after = sql.partition(injected) if injected else (sql, "", "")
    if not found:
        return sql
    if after.startswith(", "):
        return before + after[2:]
    return before[:-4] + after[1:] if before.endswith("with") else sql


def likely_sql(manifest: Manifest) -> Iterator[tuple[str, str]]:
    """What the models' queries will be, with their dialect, as far as can be told before their templates are read."""
    mask, adapter = RunMask(manifest.metadata), manifest.metadata.adapter_type or ""
    for key, resource in manifest.nodes.items():
        if key.startswith("model.") and resource.compiled_code and resource.language != "python":
            yield mask(own_sql(resource), resource.raw_code or ""), adapter


class RunMask:
    """Blanks the time and id of the invocation, keeping every position, so that equal SQL stays equal."""

    def __init__(self, metadata: Metadata) -> None:
        self._invocation = metadata.invocation_id if len(metadata.invocation_id or "") >= 32 else None
        self._now = re.compile(rf"'(?:{'|'.join(metadata.days_around())})([ T][\d:.]+)?")

    def __call__(self, sql: str, source_code: str = "") -> str:
        def still(match: re.Match[str]) -> str:
            written_by_user = match[0][1:] in source_code
            return match[0] if written_by_user else f"'{_STILL_TIME}{_zeroed(match[1] or '')}"

        if self._invocation and self._invocation in sql:
            sql = sql.replace(self._invocation, _zeroed(self._invocation))
        return self._now.sub(still, sql)


def _zeroed(text: str) -> str:
    return re.sub(r"[0-9a-f]", "0", text)
