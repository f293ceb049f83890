"""Which files a scan takes, and what it does when they or their readers fail."""

import os
import sys
from types import SimpleNamespace

import pytest

from foreshock import _cache as caching
from foreshock._cache import Cache
from foreshock._config.scan import ScanEntry
from foreshock._estate import Node
from foreshock._project.scanning import Scan
from foreshock._readers.scanning import Context, Reader
from foreshock._readers.scanning.files import library
from foreshock._readers.scanning.scan import scan
from readers.handmade import put

SQL = "select id from dev.orders"


class Lists(Reader[str]):
    """`job TABLE`, with words that make it fail at each of its steps."""

    facts = str

    def __init__(self):
        self.opened = []

    def recognises(self, file):
        assert "trip" not in file.head, "tripped"
        return file.head.startswith("job")

    def read(self, file):
        self.opened.append(file.name)
        if "library" in file.head:
            library("no_such_parser", "lists")
        return file.text().split()[1]

    def nodes(self, found, context):
        for each in found:
            assert each.facts != "poison", "poisoned"
            yield Node(
                id=f"lists.{each.file[-1]}", name="", tool="lists", type="job", file=each.file, parents=(each.facts,)
            )


@pytest.fixture
def reader(monkeypatch):
    module = SimpleNamespace(READER=Lists())
    monkeypatch.setitem(sys.modules, "foreshock._readers.lists", module)
    return module.READER


def again(root, **files):
    """As a new process would."""
    for name, text in files.items():
        put(root / name, text)
    cache = Cache(root)
    found = scan(root, [ScanEntry(".")], Context(), ["lists"], cache)
    cache.save()
    return found


def reads(found):
    return {node.file: (node.parents[0], "stale" in node.attributes) for node in found.nodes}


def listed(root, *entries):
    entries = [ScanEntry(each) if isinstance(each, str) else each for each in entries]
    return Scan(root, entries, Cache()).read("shop", "duckdb")


def files(root, *entries):
    found = listed(root, *entries)
    return sorted([*(node.file for node in found.nodes), *found.unknown])


def write(root, *names):
    for name in names:
        put(root / name, SQL)


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ("bi", "bi/a.sql bi/old/b.sql bi/old/c1.sql"),
        ("./bi/a.sql", "bi/a.sql"),
        ("bi\\old", "bi/old/b.sql bi/old/c1.sql"),
        ("bi/*.sql", "bi/a.sql"),
        ("**/c[0-9].sql", "bi/old/c1.sql"),
        ("*/old", "bi/old/b.sql bi/old/c1.sql"),
        ("[draft]", "[draft]/d.sql"),
        ("../beside", "../beside/e.sql"),
        (ScanEntry("bi", exclude=("old/",)), "bi/a.sql"),
        (ScanEntry("bi", exclude=("c*.sql", "bi/a.sql")), "bi/old/b.sql"),
        (ScanEntry("bi", exclude=("old/b.sql",)), "bi/a.sql bi/old/c1.sql"),
    ],
)
def test_files_folders_and_globs(tmp_path, entry, expected):
    write(tmp_path / "shop", "bi/a.sql", "bi/old/b.sql", "bi/old/c1.sql", "[draft]/d.sql", "../beside/e.sql")
    assert files(tmp_path / "shop", entry) == expected.split()


def test_what_tools_keep_for_themselves_is_passed_over(tmp_path):
    root = tmp_path / "shop"
    put(root / "dbt_project.yml", "name: shop\nmodel-paths: [sql]\ntarget-path: out")
    put(tmp_path / "finance/dbt_project.yml", "name: finance")
    write(root, "sql/m.sql", "out/compiled/m.sql", "out/manifest.json", "dbt_packages/p/m.sql", "models/mine.sql")
    write(tmp_path, ".git/a.sql", "env/pyvenv.cfg", "env/a.sql", "node_modules/a.sql", "bi/.#a.sql")
    write(tmp_path / "finance", "models/m.sql", "target/run/m.sql", "target/manifest.json", "target/graph.json")
    found = [name for name in files(root, "..") if not name.endswith("dbt_project.yml")]
    assert found == ["../finance/target/manifest.json", "models/mine.sql"]
    assert files(root, "sql", "../finance/models/m.sql") == []
    assert files(root, "../.git") == ["../.git/a.sql"]


def test_links_are_followed_once(tmp_path):
    write(tmp_path, "bi/a.sql", "far/b.sql", "other.sql")
    for name, to in {"loop": ".", "up": "..", "far": "../far", "copy.sql": "a.sql", "gone.sql": "none"}.items():
        (tmp_path / "bi" / name).symlink_to(to)
    (tmp_path / "far/back").symlink_to("../bi")
    os.mkfifo(tmp_path / "bi/pipe.sql")
    assert files(tmp_path, "bi") == ["bi/a.sql", "bi/far/b.sql"]
    assert listed(tmp_path, "bi").notes == ["bi/gone.sql cannot be read: No such file or directory"]


def test_paths_that_lead_nowhere_are_named(tmp_path):
    write(tmp_path, "bi/a.sql")
    found = listed(tmp_path, "bi", "bi/*.twb", "notebook")
    assert (len(found.nodes), sorted(found.missing)) == (1, ["bi/*.twb", "notebook"])


def test_an_entry_that_gives_nothing_or_mistypes_its_dialect_is_pointed_out(tmp_path):
    write(tmp_path, "bi/a.sql", "poem.txt")
    nothing, dialect = listed(tmp_path, "poem.txt", ".", ScanEntry("bi", dialect="snowflak")).notes
    assert ("poem.txt" in nothing, "snowflake" in dialect) == (True, True)


def test_the_owner_is_the_narrowest_entrys_else_that_of_the_files_own_repository(tmp_path):
    write(tmp_path, "shop/bi/a.sql", "shop/bi/tax/b.sql", "app/c.sql")
    put(tmp_path / "app/.git/HEAD", "")
    put(tmp_path / "app/.github/CODEOWNERS", "*.sql @shop/app")
    entries = ScanEntry("bi", owner="BI"), ScanEntry("bi/tax", owner="Tax"), "../app"
    owners = {node.name: (node.owner, node.owner_handles) for node in listed(tmp_path / "shop", *entries).nodes}
    assert owners == {"a.sql": ("BI", ()), "b.sql": ("Tax", ()), "c.sql": ("@shop/app", ("@shop/app",))}


def test_only_changed_files_are_read_again(tmp_path, reader):
    again(tmp_path, a="job one", b="job two", c="job three", d="a poem")
    (tmp_path / "c").unlink()
    reader.opened.clear()
    found = again(tmp_path, b="job other")
    assert reader.opened == ["b"]
    assert (reads(found), found.unknown) == ({"a": ("one", False), "b": ("other", False)}, ["d"])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("job", "IndexError"),
        ("job trip", "tripped"),
        ("job poison", "poisoned"),
        ("job library", "`no_such_parser`"),
        ("", "it is empty"),
        (b"\x1f\x8b\x08", "ended before"),
    ],
)
def test_a_file_that_fails_is_named_and_what_it_said_is_kept(tmp_path, reader, text, cause):
    again(tmp_path, a="job one", b="job two")
    for found in again(tmp_path, a=text), again(tmp_path):
        assert reads(found) == {"a": ("one", True), "b": ("two", False)}
        [note] = found.notes
        assert note.startswith("a cannot be read") and cause in note and "stale" in note
    assert reads(again(tmp_path, a="job mended"))["a"] == ("mended", False)


def test_stale_facts_outlast_an_upgrade(tmp_path, reader, monkeypatch):
    again(tmp_path, a="job one")
    monkeypatch.setattr(caching, "_code_version", lambda: "next")
    assert reads(again(tmp_path, a="job")) == {"a": ("one", True)}


def test_a_folder_that_cannot_be_listed_keeps_its_consumers(tmp_path, reader, monkeypatch):
    again(tmp_path, **{"bi/a": "job one"})
    scandir = os.scandir

    def refusing(path):
        if str(path).endswith("bi"):
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refusing)
    found = again(tmp_path)
    assert (list(reads(found)), found.notes) == (["bi/a"], ["bi cannot be read: Permission denied"])


def test_a_file_that_is_edited_to_read_nothing_is_no_fault(tmp_path, reader):
    again(tmp_path, **{"a.py": "job one"})
    found = again(tmp_path, **{"a.py": "print()"})
    assert (found.nodes, found.unreadable) == ([], [])


def test_two_consumers_with_one_id_both_count_and_a_copy_once(tmp_path, reader):
    found = again(tmp_path, ax="job one", bx="job two", cx="job one")
    assert {node.id: node.parents for node in found.nodes} == {"lists.x": ("one",), "lists.x@bx": ("two",)}
