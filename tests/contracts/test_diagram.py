"""The diagram of a change to a contract."""

import re

import pytest
from click.testing import CliRunner

from foreshock._cli import main
from readers.handmade import put
from support.tied import ORDER, TEXT, schema, tied_project


@pytest.fixture
def drawn(tmp_path):
    def drawn(file, properties, form="mermaid"):
        root = tied_project(tmp_path)
        old = put(root / "old" / file, (root / "api" / file).read_text())
        new = put(root / "api" / file, schema(file.partition(".")[0].title(), properties))
        arguments = ["contract", "diff", str(old), str(new), f"--project-dir={root}", f"--format={form}"]
        result = CliRunner().invoke(main, arguments)
        assert result.exit_code in (0, 1), result.output
        return result.stdout

    return drawn


def parts(text):
    """The frames with their boxes' lines, and the arrows between boxes' first two lines."""
    text = re.sub(r"#(\d+);", lambda found: chr(int(found[1])), text)
    boxes = {name: label.split("<br>") for name, label in re.findall(r'(n\d+)\["(.*)"\]', text)}
    frames = re.findall(r'subgraph g\d+\["(.*?)"\](.*?)\n *end', text, re.DOTALL)
    arrows = re.findall(r"(n\d+) -\.?-> (n\d+)", text)
    return (
        {title: [boxes[name] for name in re.findall(r"(n\d+)\[", inner)] for title, inner in frames},
        {tuple(" ".join(boxes[name][:2]) for name in arrow) for arrow in arrows},
    )


def without(*names):
    return {name: shape for name, shape in ORDER.items() if name not in (*names, "parent")} | {"parent": {"$ref": "#"}}


def test_each_changed_field_leads_to_its_own_readers_from_left_to_right(drawn):
    edited = without("orderStatus") | {"address": {"type": "object", "properties": {"city": TEXT}}}
    frames, arrows = parts(drawn("order.json", edited, "markdown"))
    assert list(frames) == ["Contract api/order.json", "Sources and staging", "Models and consumers"]
    assert frames["Models and consumers"] == [["paid", "blocked"]]
    assert arrows == {
        ("orderStatus was removed", "raw.orders order_status"),
        ("raw.orders order_status", "stg_orders breaks"),
        ("stg_orders breaks", "paid blocked"),
        ("address.zip was removed", "raw.orders address__zip"),
        ("raw.orders address__zip", "zips breaks"),
    }


def test_a_payloads_field_passes_staging_on_its_way_to_those_who_take_it_out(drawn):
    frames, arrows = parts(drawn("event.json", {"device": TEXT}))
    assert [box[:2] for box in frames["Sources and staging"] if box[0] != "stg_events"] == [
        ["raw.events", "body.email"]
    ]
    assert frames["Models and consumers"] == [["emails", "drifts"]]
    assert len(arrows) == 3


@pytest.mark.parametrize(("form", "forbidden"), [("mermaid", '"] x'), ("dot", ' "] x')])
def test_a_value_from_the_contract_stays_text(drawn, form, forbidden):
    text = drawn("order.json", ORDER | {"orderStatus": {"enum": ["open", "paid", ' "] x']}}, form)
    assert "gained the value" in text
    assert forbidden not in text
