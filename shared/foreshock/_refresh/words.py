"""The sentences of a plan that depend on the question. The offline page carries them ready-made."""

from __future__ import annotations

from foreshock._estate import Node
from foreshock._estate.names import short_name
from foreshock._refresh.steps import role_of

MOST_NAMED = 8
WORDS = {
    "unproven": "it is listed because it is unproven",
    "blocked": "it is listed because it is below a break: whether its rows change depends on the mending",
    "mend": "Mend {} first, or the commands will fail there.",
    "mend_later": "Mend {} first: a full refresh lets the change through, and the SQL there fails on it.",
    "absorbs": "Old rows of {} are not backfilled: the new column is null there.",
}
"""`{}` stands for names."""


def about(node: Node) -> dict[str, str]:
    """Those that can apply to this node, by occasion."""
    name, role, rule = short_name(node.id), role_of(node), node.on_schema_change
    said = {}
    if role == "drop":
        said["mended"] = f"an ordinary run of it would fail (on_schema_change: {rule}); the full refresh mends that"
    if rule == "sync_all_columns":
        said["synced"] = "with sync_all_columns, an ordinary run also drops the column, and keeps the rows"
    if role == "managed":
        kind = node.materialization.replace("_", " ")
        said["redefined"] = f"{name} is a {kind}: only `--full-refresh` gives it a new definition."
    if role == "job":
        said["crossed"] = (
            f"The change passes through the {node.tool} {node.type} {node.name}, which dbt does not run. "
            "Have it write its rows anew before the command that refreshes {}."
        )
    if node.id.startswith(("model.", "seed.", "snapshot.")):
        said["gone"] = f"dbt leaves the old table of {name} in the warehouse."
    return said
