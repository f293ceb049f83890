import multiprocessing
import uuid

import pytest

from foreshock import LineageClient
from foreshock._cache import Cache
from foreshock._impact import World
from foreshock._sql import Scopes, scopes
from readers import handmade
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


def test_a_large_entry_is_checked_too(tmp_path):
    value = bytes(range(256)) * 4000 + b"the end"
    cache = Cache(tmp_path)
    cache.put("key", value, "one")
    cache.save()
    assert (Cache(tmp_path).get("key", "one"), Cache(tmp_path).get("key", "two")) == (value, None)
    file = tmp_path / ".foreshock" / "cache.db"
    file.write_bytes(file.read_bytes().replace(b"the end", b"the and"))
    assert Cache(tmp_path).get("key", "one") is None


def test_entries_do_not_pile_up_in_memory(tmp_path, monkeypatch):
    monkeypatch.setattr("foreshock._cache._MOST_UNSAVED_BYTES", 10)
    cache, entries = Cache(tmp_path), {"a": b"first ", "b": b"second", "c": b"third"}
    for key, value in entries.items():
        cache.put(key, value)
    assert list(Cache(tmp_path).get_many(entries)) == ["a", "b"]
    assert cache.get_many(entries) == entries


@pytest.mark.parametrize("parallel", [False, True])
def test_texts_can_be_used_in_any_order_while_they_load(monkeypatch, parallel):
    monkeypatch.setattr(scopes, "_BYTES_WORTH_A_PROCESS", 1)
    monkeypatch.setattr(scopes, "_BATCH_BYTES", 100)
    texts = [(f"select a + {n} as b from t", "duckdb") for n in range(50)]
    loader, others = Scopes(parallel=parallel), multiprocessing.active_children()
    with pytest.raises(KeyError), loader.loading(texts[:40]):
        loader.load(texts[30:45])
        early = [loader.get(*texts[n]) for n in (9, 2, 49)]
        raise KeyError
    assert multiprocessing.active_children() == others
    assert early == [Scopes().get(*texts[n]) for n in (9, 2, 49)]
    assert [loader.get(*text) for text in texts] == [Scopes().get(*text) for text in texts]


def test_only_the_edited_model_is_parsed_after_another_compile(tmp_path, monkeypatch):
    def parsed_after_compiling(moment, condition):
        run = str(uuid.uuid4())
        stamped = f"select status, '{moment}+00:00' as at, '{run}' as run from stg where "
        code = "select status, '{{ run_started_at }}' as at, '{{ invocation_id }}' as run from {{ ref('stg') }} where "
        readers = [
            handmade.model(name, code + where, compiled=stamped + where)
            for name, where in (("kept", "id > 0"), ("edited", condition))
        ]
        stg = handmade.model("stg", "select 1 as id, 'paid' as status")
        handmade.write(tmp_path, stg, *readers, generated_at=f"{moment}Z", invocation_id=run)
        parsed.clear()
        report = LineageClient(tmp_path).impact_analysis("stg", "status", change="drop")
        assert [node.verdict for node in report.affected_nodes] == ["breaks", "breaks"]
        return [sql.rpartition(" where ")[2] for sql in parsed]

    parsed, lower = [], scopes._lower_packed
    monkeypatch.setattr(scopes, "_lower_packed", lambda text: parsed.append(text[0]) or lower(text))
    assert {"id > 0", "id > 1"} <= set(parsed_after_compiling("2025-03-01 09:15:02.104377", "id > 1"))
    assert parsed_after_compiling("2025-04-17 23:59:40.990021", "id > 2") == ["id > 2"]
