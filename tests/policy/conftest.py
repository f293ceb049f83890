import json
from datetime import timedelta

import pytest
from click.testing import CliRunner

from foreshock._cli import main
from foreshock._policy.acceptance import ACCEPTED_FILE, today
from readers.handmade import model, put, write

MODELS = {
    "stg": "select 1 as id, 'paid' as status, 5 as amount",
    "wide": "select * from {{ ref('stg') }}",
    "paid": "select id from {{ ref('wide') }} where status = 'paid'",
    "below": "select id from {{ ref('paid') }}",
    "totals": "select sum(amount) as total from {{ ref('stg') }}",
}
OWNERS = {"paid": "sales", "totals": "finance"}


class Shop:
    """A project whose artifacts are written without dbt. Its earlier state is in `state/`."""

    soon = today() + timedelta(days=30)

    def __init__(self, root):
        self.root, self.file, self.facts = root, root / ACCEPTED_FILE, {}
        self.deployed()

    def deployed(self, **edits):
        self.edited(target="state", **edits)

    def edited(self, target="target", **edits):
        for old in self.root.glob("models/*.sql"):
            old.unlink()
        write(self.root, *(self._model(n, sql) for n, sql in {**MODELS, **edits}.items() if sql), target=target)

    def _model(self, name, sql):
        meta = {"meta": {"owner": OWNERS[name]}} if name in OWNERS else {}
        entry, facts = model(name, sql), meta | self.facts.get(name, {})
        return entry | facts | {"config": entry["config"] | facts}

    def settings(self, text):
        put(self.root / "foreshock.yml", text)

    def run(self, command, *arguments, code=0):
        result = CliRunner().invoke(main, [command, "--project-dir", str(self.root), "--no-compile", *arguments])
        assert code is None or result.exit_code == code, result.output
        return result

    def accept(self, *arguments, code=0, reason="Retired", found=True):
        state = ["--state", str(self.root / "state")] if found else []
        return self.run("accept", "--reason", reason, "--until", str(self.soon), *state, *arguments, code=code).output

    def check(self, *arguments, code):
        return self.run("check", "--state", str(self.root / "state"), *arguments, code=code).output

    def failing(self, *arguments):
        result = self.run("check", "--state", str(self.root / "state"), "--json", *arguments, code=None)
        assert result.exit_code in (0, 1), result.output
        return sorted(each.split(".", 2)[-1] for each in json.loads(result.stdout)["failing"])

    def to_migrate(self):
        rows = json.loads(self.run("status", "--json").stdout)["to_migrate"]
        return [(row["owner_team"], row["name"], row["change"]["column"], row["verdict"]) for row in rows]


@pytest.fixture
def shop(tmp_path):
    return Shop(tmp_path)
