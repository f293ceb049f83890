"""Python models over two small tables, as the dbt reader gives them."""

import textwrap
from pathlib import Path

from msgspec.structs import replace

from foreshock._estate import Column, Estate
from foreshock._impact import World
from foreshock._readers.dbt import dbt_nodes, load_manifest
from foreshock._sql import Scopes
from readers import handmade

TABLES = {
    "orders": {
        "id": [1, 2, 3],
        "customer_id": [1, 1, 2],
        "status": ["paid", "open", "paid"],
        "amount": [10, 20, 30],
        "note": ["a", "b", "c"],
    },
    "customers": {"customer_id": [1, 2], "name": ["x", "y"], "region": ["n", "s"], "note": ["d", "e"]},
}
IMPORTS = {
    "pandas": "import copy, os\nimport numpy as np\nimport pandas as pd",
    "spark": "from pyspark.sql import Window, functions as F",
    "snowpark": "import snowflake.snowpark.functions as F",
    "duckdb": "",
}


def model_code(body, library, convert=".df()"):
    convert = convert if library == "pandas" else ""
    reads = "".join(f'{name} = dbt.ref("{name}"){convert}\n' for name in TABLES)
    return f"{IMPORTS[library]}\n\ndef model(dbt, session):\n{textwrap.indent(reads + body, '    ')}\n"


def python_world(root, code, adapter="duckdb", *, known=True, below=None, **config):
    """The model is `subject`, and `below` is the SQL of a reader. Without `known`, the tables' columns are not."""
    subject = handmade.model("subject", code.strip(), compiled=None, **config)
    subject |= {"language": "python", "original_file_path": "models/subject.py"}
    subject["depends_on"]["nodes"] = [f"seed.shop.{name}" for name in TABLES]
    entries = [*map(handmade.seed, TABLES), subject, *([handmade.model("below", below)] if below else [])]
    for entry in entries if adapter in ("spark", "bigquery", "databricks") else ():
        entry["relation_name"] = entry["relation_name"].replace('"', "`")
    manifest = handmade.write(root, *entries, adapter_type=adapter)
    handmade.put(Path(root) / "models/subject.py", code)
    stored = str.upper if adapter == "snowflake" else str
    nodes = [
        replace(node, columns=tuple(Column(stored(name)) for name in TABLES[node.name]))
        if known and node.name in TABLES
        else node
        for node in dbt_nodes(load_manifest(manifest), Path(root))
    ]
    return World(Estate(nodes, str(root)), Scopes())
