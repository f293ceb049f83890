import pytest

from foreshock.cache import Cache
from foreshock.impact import World
from foreshock.sql import Scopes, scopes
from support.estates import ask, estate, model, source, verdicts

ESTATE = estate(source("raw", "id, status"), model("m", "select status from raw"))


def answer(root):
    cache = Cache(root)
    said = verdicts(ask(World(ESTATE, Scopes(cache), cache=cache, stamp="one"), "drop raw.status"))
    cache.save()
    return said


def forbid_parsing(monkeypatch):
    monkeypatch.setattr(scopes, "_lower_packed", lambda text: pytest.fail("parsed again"))


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"not a database" * 100,
        lambda data: data[: len(data) // 2],
        lambda data: data.replace(b"status", b"statux"),
        lambda data: data,
    ],
    ids=["overwritten", "truncated", "flipped", "whole"],
)
def test_a_damaged_cache_is_rebuilt(tmp_path, monkeypatch, damage):
    assert answer(tmp_path) == {"m": "breaks"}
    file = tmp_path / ".foreshock" / "cache.db"
    file.write_bytes(damage(file.read_bytes()))
    assert answer(tmp_path) == {"m": "breaks"}
    forbid_parsing(monkeypatch)
    assert answer(tmp_path) == {"m": "breaks"}


def test_a_cache_that_cannot_be_written_is_done_without(tmp_path):
    (tmp_path / ".foreshock").write_text("a file where the folder would be")
    assert answer(tmp_path) == {"m": "breaks"}


def test_another_stamp_is_a_miss(tmp_path):
    cache = Cache(tmp_path)
    cache.put("key", b"value", "one")
    cache.save()
    assert (Cache(tmp_path).get("key", "one"), Cache(tmp_path).get("key", "two")) == (b"value", None)


def test_lowering_in_parallel_gives_the_same_scopes(monkeypatch):
    monkeypatch.setattr(scopes, "_BYTES_WORTH_A_PROCESS", 1)
    texts = [(f"select a + {n} as b from t", "duckdb") for n in range(50)]
    forked = Scopes(parallel=True)
    forked.load(texts)
    assert [forked.get(*text) for text in texts] == [Scopes().get(*text) for text in texts]
