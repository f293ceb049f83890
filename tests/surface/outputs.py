"""The fields that each command prints with --json, from real runs over a small project."""

import json
import os
import shutil
import tempfile
from pathlib import Path
from unittest.mock import patch

import msgspec
from click.testing import CliRunner

from foreshock._cli import main
from foreshock._policy.audit import Audit
from foreshock._policy.ruling import Ruling
from foreshock._store import open_store
from foreshock.models import ImpactReport
from readers.handmade import put
from support.stores import AIRFLOW, TASK, broken, task
from support.tied import ORDER, TIES, schema, tied_project

# The words in capitals are the command. A list of plain dicts must come out filled.
RUNS = """
IMPACT stg_orders --column status --change drop
CHECK --state state --no-compile
CONTRACT SHOW api/order.json
CONTRACT DIFF untied/old.json untied/new.json
CONTRACT DIFF untied/old.json untied/new.json --source raw.orders
CONTRACT MAP
ACCEPT stg_orders --column status --change drop --reason Unused --until 2999-01-01 --no-compile
STATUS --no-compile
AUDIT stg_orders --column status --no-compile
ALERTS --dry-run
UPSTREAM paid
GRAPH paid --format dot --out -
DIFF --state state
UNUSED
DOCTOR
SCAN bi --publish --name bi
BUILD-APP --out page.html
FORGET airflow.finance
DB UPGRADE
INIT --dry-run
COMPLETION zsh
"""
# Types whose fields stand among a command's own, where an empty list would hide what it holds.
SPREAD = {"impact": ImpactReport, "check": Ruling, "audit": Audit}
LIKE_UPSTREAM = ("downstream", "col-upstream", "col-downstream")
PRINT_OTHER_FORMATS = ("mcp", "schema", "export")  # An export is held by tests/store/test_kept.py.


def printed():
    """Pairs of a command and what it printed, with the types that it had before it was encoded."""
    clean = {name: value for name, value in os.environ.items() if not name.startswith(("FORESHOCK_", "DBT_"))}
    before = Path.cwd()
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, clean, clear=True):
        os.chdir(_project(Path(folder)))
        try:
            return [_run(line.split()) for line in RUNS.strip().splitlines()]
        finally:
            os.chdir(before)


def _project(root):
    tied_project(root)
    shutil.copytree(root / "target", root / "state")
    earlier = root / "state/manifest.json"
    put(earlier, earlier.read_text().replace("select address__zip from", "select address__zip, id from"))
    put(root / "untied/old.json", schema("Order", ORDER))
    put(root / "untied/new.json", schema("Order", {key: it for key, it in ORDER.items() if key != "coupon"}))
    put(root / "foreshock.yml", f"{TIES}scan: bi\nalerts: {{slack: '#data'}}\n")
    put(root / "bi/zips.sql", "select id from dev.zips; select x from dev.zip")
    put(root / "bi/binary.sql", b"\0")
    store = open_store(root)
    store.publish(AIRFLOW, "airflow.finance", [task()])
    store.update_breaks(AIRFLOW, [broken(TASK)], [], "run")
    notice = {"service": "slack", "address": "#data", "about": {"id": "a", "consumer": "a"}, "witnesses": ["a"]}
    store.swap_notices(store.notices().version, {"a": json.dumps(notice)})
    return root


def _run(words):
    command = " ".join(word.lower() for word in words if word.isupper())
    arguments = [word.lower() if word.isupper() else word for word in words]
    with patch("msgspec.json.encode", wraps=msgspec.json.encode) as encode:
        result = CliRunner().invoke(main, [*arguments, "--json"])
    assert result.exit_code in (0, 1) and result.stdout, (words, result.output)
    said = json.loads(result.stdout)
    typed = (call.args[0] for call in encode.call_args_list)
    name = f"{command} (tied)" if "--source" in words else command
    return name, next((each for each in typed if json.loads(msgspec.json.encode(each)) == said), said)
