"""The hook's decision on a run that never starts."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import msgspec

from dbt_foreshock._hook import Hook
from foreshock._config import read_config
from foreshock._policy.accepted_file import read_accepted
from foreshock.errors import ForeshockError

_BUILT_BY = {"run": ["model"], "seed": ["seed"], "snapshot": ["snapshot"]}
_BUILT_BY["build"] = ["model", "seed", "snapshot", "test", "unit_test"]


def preview(context: dict[str, Any], request: dict[str, Any]) -> None:
    """Writes `decision`, or else `error` or `store_fault`, to the request's `file`. foreshock_on_break has no say."""
    answer: dict[str, object]
    try:
        answer = _answer(context, request)
    except ForeshockError as error:
        answer = {"error": str(error)}
    Path(request["file"]).write_bytes(msgspec.json.encode(answer))


def _answer(context: dict[str, Any], request: dict[str, Any]) -> dict[str, object]:
    resolver = context["builtins"]["ref"]
    root = Path(resolver.config.project_root)
    read_config(root)  # The hook would go on without these two files.
    read_accepted(root)
    selected = _selected(resolver.config, resolver.manifest, request)
    if not selected:
        wanted = " ".join(request["select"])
        raise ForeshockError(
            f"select={wanted!r} matches nothing that `dbt {request['command']}` builds. Try it with `dbt ls`."
        )
    # `run-operation` has no such flag, and dbt's flags are frozen.
    object.__setattr__(resolver.config.args, "FULL_REFRESH", request["full_refresh"])
    hook = Hook({**context, "selected_resources": selected}, "fail")
    decision = hook.judge()[-1]
    return {"store_fault": hook.store_fault} if hook.store_fault else {"decision": decision}


def _selected(config: Any, manifest: Any, request: dict[str, Any]) -> set[str]:
    from dbt.compilation import Compiler
    from dbt.graph import ResourceTypeSelector, parse_difference
    from dbt.node_types import NodeType

    selector = ResourceTypeSelector(
        graph=Compiler(config).compile(manifest, write=False),
        manifest=manifest,
        previous_state=None,
        resource_types=[NodeType(kind) for kind in _BUILT_BY[request["command"]]],
    )
    chosen = selector.get_selected(parse_difference(request["select"], request["exclude"] or None))
    return {key for key in chosen if not getattr(manifest.nodes.get(key), "is_ephemeral_model", False)}
