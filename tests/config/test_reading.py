from datetime import date
from typing import Annotated, Any, Literal

import msgspec
import pytest

from foreshock._config import Config, Production, read_config
from foreshock._config.owners import Contact
from foreshock._config.reading import parse_yaml, read_yaml
from foreshock.errors import ForeshockError
from foreshock.models import Verdict


class Rule(msgspec.Struct, frozen=True):
    name: str
    until: date | None = None

    def __post_init__(self):
        if self.name == "nobody":
            raise ValueError("name somebody.")


class Sample(msgspec.Struct, frozen=True):
    fail_on: Verdict = Verdict.BREAKS
    risk: Literal["high", "low", "off"] = "high"
    most: Annotated[int, msgspec.Meta(ge=0)] | None = None
    quiet: bool = False
    tags: tuple[str, ...] = ()
    rules: list[Rule] = []
    main: Rule | None = None
    extra: Any = None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("# nothing\n", Sample()),
        ("---\nFail-On: DRIFTS\nrisk: off\n---\n", Sample(Verdict.DRIFTS, "off")),
        ("most: '3'\nquiet: Yes\ntags:\n", Sample(most=3, quiet=True)),
        ("tags: finance", Sample(tags=("finance",))),
        ("tags: [no, 010, 1.10, 2030-01-01]", Sample(tags=("no", "010", "1.10", "2030-01-01"))),
        ("rules: {name: a, until: 2030-01-31}", Sample(rules=[Rule("a", date(2030, 1, 31))])),
        ("rules: [&a {name: a}, {<<: *a, NAME: b}, {<<: *a}]", Sample(rules=[Rule("a"), Rule("b"), Rule("a")])),
        ("extra: {A: [1, x]}", Sample(extra={"A": [1, "x"]})),
    ],
)
def test_values_are_read_as_their_type_asks(text, expected):
    assert parse_yaml(text.encode(), Sample, "f.yml") == expected


BOMB = "extra:\n- &a0 [x, x]\n" + "".join(f"- &a{n + 1} [*a{n}, *a{n}, *a{n}]\n" for n in range(30))


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("quiet: no\nfial_on: breaks", 2, "unknown key `fial_on`. Did you mean `fail_on`?"),
        ("rules:\n- name: a\n  untill: x", 3, "`untill` in `rules`. Did you mean `until`?"),
        ("main:\nname: a", 2, "Did you mean `main.name`? Check the indentation."),
        ("\nrisk: hihg", 2, "`risk` must be `high`, `low` or `off`, not `hihg`. Did you mean `high`?"),
        ("most: -1", 1, "`most` must be a whole number (at least 0), not `-1`."),
        ("quiet: [a]", 1, "must be true or false, not a list."),
        ("rules:\n- name: a\n  until: 2030-02-30", 3, "`rules.until` must be a date like"),
        ("rules:\n- name: a\n- until: 2030-02-03", 3, "`rules` needs `name`."),
        ("rules:\n- name: nobody", 2, "name somebody."),
        ("- a", 1, "the file must be keys with values"),
        ("fail_on: breaks\nFAIL-ON: drifts", 2, "`FAIL-ON` is already set on line 1."),
        ("tags:\n  - @org/team", 2, "in quotes"),
        ("tags: #alerts\n", 1, 'Write "#alerts", in quotes.'),
        ("main:\n\tname: a", 2, "spaces, not tabs"),
        ("quiet: no\n---\nquiet: yes", 3, "second YAML document"),
        ("quiet: no\n# caf\xe9\n", 2, "Save the file as UTF-8."),
        ("extra: !!python/name:os.system x", 1, "cannot be read"),
        ("extra: &a [*a]", 1, "too large"),
        pytest.param(BOMB, None, "too large", id="alias bomb"),
        pytest.param("extra: " + "[" * 600, 1, "nested too deeply", id="deep"),
    ],
)
def test_a_fault_names_its_file_and_line(text, line, words):
    with pytest.raises(ForeshockError) as raised:
        parse_yaml(text.encode("latin-1"), Sample, "f.yml")
    assert str(raised.value).startswith(f"f.yml, line {line}: " if line else "f.yml, line ")
    assert words in str(raised.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_owners_keep_their_names_however_the_file_is_saved(tmp_path, encoding):
    text = 'Production: live\r\nOwners:\r\n  Café-Ops:\r\n    Reviewers: "@org/Ops"\r\n    JIRA: NO\r\n'
    (tmp_path / "foreshock.yml").write_bytes(text.encode(encoding))
    owners = {"Café-Ops": Contact(reviewers=("@org/Ops",), jira="NO")}
    assert read_config(tmp_path) == Config(Production("live"), owners=owners)


def test_a_no_break_space_is_named():
    with pytest.raises(ForeshockError, match="Line 2 has a no-break space"):
        parse_yaml("main:\n  name:\xa0a\n  until: 2030-01-31".encode(), Sample, "f.yml")


def test_a_missing_file_is_empty_and_a_folder_is_an_error(tmp_path):
    assert read_yaml(tmp_path / "absent.yml", list[Rule]) == []
    with pytest.raises(ForeshockError, match="cannot be read"):
        read_yaml(tmp_path, Sample)
