"""A digest of what the user wrote for a node, which is the same in every target and after every dbt command."""

from __future__ import annotations

from typing import Any

import msgspec

from foreshock._cache import digest
from foreshock._readers.dbt.config import hooks
from foreshock._readers.dbt.macros import Reach
from foreshock._readers.dbt.template import Scope

NOT_LOGIC = frozenset(
    {
        "access", "alias", "database", "docs", "enabled", "grants", "group", "meta", "persist_docs", "schema", "tags",
        "target_database", "target_schema", "pre-hook", "pre_hook", "post-hook", "post_hook", "contract",
    }
)  # fmt: skip


def logic_digest(scope: Scope, code: str, reach: Reach, *more: Any) -> str:
    resource = scope.resource
    settings = resource.settings
    written = {key: value for key, value in (resource.unrendered_config or {}).items() if key not in NOT_LOGIC}
    hook_code = [sql for _, sql in hooks(settings)]
    facts = [
        written,
        settings.get("materialized"),
        settings.get("meta") if "config.meta" in code or "config.get" in code else None,
        [*hook_code, scope.reach("\n".join(hook_code)).digest] if hook_code else None,
        [scope.files.var(resource.package_name, name) for name in reach.vars],
        sorted(set(resource.parents)),  # a new latest version moves a `ref` without any edit here
        more,
    ]
    try:
        text = msgspec.json.encode(facts, enc_hook=str, order="deterministic").decode()
    except TypeError:  # YAML allows keys that JSON does not
        text = repr(facts)
    return digest(code, reach.digest, text)
