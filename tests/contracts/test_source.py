import json

import pytest

from foreshock._contracts.formats import read_contract, source
from foreshock._contracts.formats.source import Source
from foreshock._contracts.inventory import ContractError

BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))


def saved(folder, name, content):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return Source(folder / name, name)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_yaml_reads_as_its_json_would(tmp_path, encoding):
    text = "200: [on, no, 2030-01-31, 007, -1, 1e3, ~, true, é]\r\nb: &b {x: 1, y: 1}\r\nc: {<<: [*b], y: 2}\r\n"
    assert saved(tmp_path, "a.yml", text.encode(encoding)).document == {
        "200": ["on", "no", "2030-01-31", "007", -1, 1000, None, True, "é"],
        "b": {"x": 1, "y": 1},
        "c": {"x": 1, "y": 2},
    }


@pytest.mark.parametrize(
    "name, text",
    [("a.yml", "a:\n- '}'\n- b: 1\n  c: 1.10\n"), ("a.json", '{"a": [\n"\\"}",\n{"b": 1,\n"c": 1.10}]}')],
)
def test_lines_and_the_spelling_of_numbers_are_kept(tmp_path, name, text):
    file = saved(tmp_path, name, text)
    listed = file.document["a"]
    assert [file.line_of(listed, 0), file.line_of(listed[1]), file.line_of(listed[1], "c")] == [2, 3, 4]
    assert str(listed[1]["c"]) == "1.10"


FAULTS = {
    "empty.yml": (" \n", ":1: it is empty. The formats.*openapi"),
    "other.yml": ("colour: red", ":1: it is in no known format.*json-schema"),
    "twice.yml": ("type: object\n\ntype: string", ":3: the key `type` is already on line 1"),
    "twice.json": ('{"a": [{"b": 1,\n"b": 2}]}', ":2: the key `b` is already on line 1"),
    "cut.json": (json.dumps({"type": "object", "title": "Order"}, indent=1)[:-5], ":3: it is not valid JSON"),
    "alias.yml": ("type: object\nproperties: *gone", r":2: the alias `\*gone`"),
    "two.yml": ("type: object\n---\ntype: string", ":3: a second YAML document"),
    "bomb.yml": (BOMB, r":\d: its aliases stand for more than 1,000,000"),
    "deep.json": ("[" * 100_000, ":1: it is nested more than 200"),
    "deep.yml": ("a: " + "[" * 100_000, ":1: .*nest"),
    "latin.yml": ("type: object\ntitle: café".encode("latin-1"), ":2: it is not UTF-8"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_names_its_file_line_and_cause(tmp_path, name):
    content, expected = FAULTS[name]
    with pytest.raises(ContractError, match=name + expected):
        read_contract(saved(tmp_path, name, content))


def test_a_huge_file_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "MOST_MEGABYTES", 1)
    with pytest.raises(ContractError, match="larger than the limit of 1 MB"):
        read_contract(saved(tmp_path, "a.yml", "type: object\n" + "#" * 2**20))
