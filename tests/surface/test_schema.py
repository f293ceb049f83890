"""The JSON Schema of foreshock.yml says what the loader does."""

import json
import re

import msgspec
import pytest
import yaml
from click.testing import CliRunner
from jsonschema import Draft7Validator

from foreshock import ForeshockError
from foreshock._cli import main
from foreshock._config import Config
from foreshock._config.reading import parse_yaml
from support.dbt import REPO
from surface.config_schema import SCHEMA, schema_text

GOOD = """
production:
production: live
production: {target: live, schema: 2024}
policy: {fail_on: drifts, review_above: 0, advisory: fail, rules: }
policy: {rules: {tag: pii, fail_on: reads}}
policy: {rules: [{access: [public], group: [a, b], applies_to: consumer, fail_on: drifts}, null]}
owners: {Finance: {reviewers: "@org/finance", slack: "#finance", jira: NO}, Growth: }
scan: ../looker
scan: {path: bi, exclude: old/*}
scan: [bi, {path: logs, blocks: false, expire_days: 30}]
aliases: {orders: s3://lake/orders, users: [a, b], none: }
alerts: {slack: "#data", jira: {project: DATA, risk: low}, verdict: drifts}
alerts: {slack: {}}
contracts: {file: api.yml, source: shop.orders, model: , columns: {a.b: c}, import_paths: protos}
"""
BAD = """
[scan]
scans: bi
production: [live]
production: {name: live}
policy: drifts
policy: {fail_on: never}
policy: {review_above: -1}
policy: {review_above: 1.5}
policy: {rules: [{tag: pii}]}
policy: {rules: [{fail_on: drifts}]}
policy: {rules: [{tag: [], fail_on: drifts}]}
policy: {rules: [{access: open, fail_on: drifts}]}
owners: [Finance]
owners: {Finance: "#finance"}
owners: {Finance: {reviewers: [two words]}}
scan: [{owner: Growth}]
scan: [{path: }]
scan: [[bi]]
scan: [{path: bi, blocks: sometimes}]
aliases: {orders: [""]}
aliases: {"": orders}
alerts: {verdict: reads}
alerts: {slack: {token: secret}}
contracts: [api.yml]
contracts: [{file: api.yml}]
contracts: [{file: api.yml, source: shop, model: orders}]
contracts: [{file: api.yml, source: shop, columns: {a: [b]}}]
"""


@pytest.fixture(scope="module")
def judged():
    """Whether the schema accepts a text, and whether the loader does."""
    validator = Draft7Validator(json.loads(SCHEMA.read_text()))
    validator.check_schema(validator.schema)

    def loads(text):
        try:
            return bool(parse_yaml(text.encode(), Config, "foreshock.yml"))
        except ForeshockError:
            return False

    return lambda text: (validator.is_valid(yaml.safe_load(text)), loads(text))


def test_the_schema_is_current_and_the_command_prints_it():
    assert SCHEMA.read_text() == schema_text(), "Run `python tests/surface/rewrite.py`."
    assert json.loads(CliRunner().invoke(main, ["schema"]).stdout) == json.loads(schema_text())


@pytest.mark.parametrize(("texts", "is_good"), [(GOOD, True), (BAD, False)], ids=["good", "bad"])
def test_the_schema_and_the_loader_agree(judged, texts, is_good):
    assert {text: both for text in texts.strip().splitlines() if (both := judged(text)) != (is_good, is_good)} == {}


def test_an_empty_file_is_good(judged):
    assert judged("# Nothing yet.") == (True, True)


def test_only_the_loader_forgives_other_spellings(judged):
    assert judged("policy: {Fail-On: drifts}") == judged("policy: {fail_on: DRIFTS}") == (False, True)


def test_every_foreshock_yml_in_the_docs_and_examples_is_good(judged):
    sections = "|".join(field.name for field in msgspec.structs.fields(Config))
    pages = "\n".join(page.read_text() for page in (REPO / "README.md", *(REPO / "docs").rglob("*.md")))
    blocks = re.findall(r"^```ya?ml.*\n((?s:.*?))^```", pages, re.MULTILINE)
    shown = [block for block in blocks if re.search(rf"^({sections}):", block, re.MULTILINE)]
    examples = [file.read_text() for file in REPO.glob("examples/*/foreshock.yml")]
    assert len(shown) > 2 and examples
    assert [text for text in (*shown, *examples) if judged(text) != (True, True)] == []
