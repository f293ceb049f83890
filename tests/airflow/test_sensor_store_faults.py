"""The sensor stays shut while its store is out of reach, and recovers by itself."""

import sqlite3
from contextlib import closing
from types import SimpleNamespace

import pytest

from foreshock._store import open_store
from foreshock_airflow._settings import Settings
from foreshock_airflow.sensor import ImpactSensor
from support.served import fill


def status_of(sensor):
    pushed = {}
    is_open = sensor.poke({"ti": SimpleNamespace(xcom_push=lambda key, value: pushed.update(value))})
    assert bool(is_open) == (pushed["status"] == "safe")
    return pushed["status"]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (folder := tmp_path / "disk").mkdir()
    monkeypatch.setenv("AIRFLOW__FORESHOCK__STORE", f"sqlite:///{folder}/store.db")
    monkeypatch.setattr(Settings.open_store, "__defaults__", (False, 0.05))
    fill(open_store(url=f"sqlite:///{folder}/store.db"))
    return folder


@pytest.fixture
def sensor():
    return ImpactSensor(task_id="unused", table="orders", column="added", change="add")


def test_a_disk_that_is_gone(folder, sensor):
    elsewhere = folder.rename(folder.with_name("elsewhere"))
    assert status_of(sensor) == "unchecked"
    elsewhere.rename(folder)
    assert status_of(sensor) == "safe"


def test_a_lock(folder, sensor):
    with closing(sqlite3.connect(folder / "store.db")) as holder:
        holder.execute("begin exclusive")
        assert status_of(sensor) == "unchecked"
    assert status_of(sensor) == "safe"
