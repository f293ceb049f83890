"""Accepted breaks in the hook's decision, and in the store."""

from datetime import date
from functools import partial

import pytest
from msgspec.structs import replace

from dbt_foreshock import _messages as messages
from foreshock._gate import Concern, decide
from foreshock._gate.accepted import publish_accepted, stored_accepted
from foreshock._policy.acceptance import Acceptance, Consumer
from foreshock._store import Environment, broken_now, open_store
from foreshock.models import ChangeKind
from hook.test_decision import NO_STATUS, RENAMED, Shop

DROP = Acceptance(
    table="model.shop.stg",
    column="status",
    change=ChangeKind.DROP,
    reason="Retired",
    until=date(2999, 1, 1),
    consumers=(Consumer("model.shop.mart"),),
)


@pytest.fixture(params=["first run", "with a baseline"])
def shop(request, monkeypatch):
    def make(acceptance=DROP, **sql):
        monkeypatch.setattr("hook.test_decision.decide", partial(decide, accepted=[acceptance]))
        models = {"wide": "select * from dev.stg", "mart": "select id from dev.wide where status = 'paid'", **sql}
        return Shop(**models) if request.param == "first run" else Shop(**models).recorded()

    return make


@pytest.mark.parametrize("select", ["stg", "stg wide", "stg wide mart"])
def test_an_accepted_break_is_a_warning(shop, select):
    project = shop(below="select id from dev.mart")
    assert project.run(select, stg=NO_STATUS) == {Concern.ACCEPTED: "mart"}
    assert "accepted: Retired (until 2999-01-01)" in messages.going_ahead(project.decision, "fail")
    assert not project.decision.blocked


def test_a_rename_is_known_without_a_baseline(shop):
    project = shop(replace(DROP, change=ChangeKind.RENAME, to="state"))
    assert project.run(stg=RENAMED) == {Concern.ACCEPTED: "mart"}
    assert project.run(stg=NO_STATUS) == {"stops": "mart"}


@pytest.mark.parametrize("rule", ["append_new_columns", "sync_all_columns"])
def test_a_rename_in_an_incremental_model_is_accepted_as_it_was_written(shop, rule):
    models = {"kinds": {"stg": rule, "mart": "fail"}, "mart": "select * from dev.wide"}
    project = shop(replace(DROP, change=ChangeKind.RENAME, to="state"), **models)
    assert project.run(stg=RENAMED)[Concern.ACCEPTED] == "mart" and not project.decision.stops
    assert project.run(stg=RENAMED.replace("state", "phase"))["stops"] == "mart"
    assert project.run(stg=RENAMED.replace("status as", "status, 1 as"))["stops"] == "mart"


def test_all_else_still_stops(shop):
    assert shop(late="select status from dev.stg").run(stg=NO_STATUS) == {"stops": "late", Concern.ACCEPTED: "mart"}
    assert shop(mart="select status, amount from dev.wide").run(stg="select id from dev.raw") == {"stops": "mart"}
    expired = shop(replace(DROP, until=date(2020, 1, 1)))
    assert expired.run(stg=NO_STATUS) == {"stops": "mart"}
    assert "accepted only until 2020-01-01" in messages.stopped(expired.decision)


def test_the_same_column_of_an_edited_model_below_still_stops(shop):
    assert shop().run("wide", wide="select id, amount from dev.stg") == {"stops": "mart"}


def test_a_later_run_may_pass_the_change_on(shop):
    project = shop()
    stg = project.live["model.shop.stg"]
    project.live["model.shop.stg"] = stg._replace(columns=tuple(each for each in stg.columns if each.name != "status"))
    assert project.run("wide", stg=NO_STATUS) == {Concern.ACCEPTED: "mart"}


def test_the_store_follows_the_file(tmp_path):
    store = open_store(url=f"sqlite:///{tmp_path}/store.db")
    publish_accepted(store, "production", "shop", [DROP])
    assert (stored_accepted(store, "production"), stored_accepted(store, "dev")) == ([DROP], [])
    assert not store.consumers(Environment.named()) + broken_now(store)
    publish_accepted(store, "production", "shop", [])
    assert stored_accepted(store, "production") == []
