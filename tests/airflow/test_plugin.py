"""The plugin as Airflow loads it."""

import os
import subprocess
import sys
from importlib.metadata import entry_points

import pytest

from foreshock.errors import ForeshockError
from foreshock_airflow import _watching as watching
from foreshock_airflow._compat import AIRFLOW_3, from_airflow
from foreshock_airflow._discovery import Discovery, Outcome
from foreshock_airflow._settings import Settings


@pytest.fixture
def configure(monkeypatch):
    monkeypatch.setattr(os, "environ", {key: value for key, value in os.environ.items() if "FORESHOCK" not in key})
    return lambda **options: os.environ.update({f"AIRFLOW__FORESHOCK__{k.upper()}": v for k, v in options.items()})


def plugin():
    [entry] = entry_points(group="airflow.plugins", name="foreshock")
    return entry.load()()


@pytest.mark.parametrize(
    ("options", "listens"),
    [
        ({}, False),
        ({"listener": "True"}, True),
        ({"store": "sqlite:////data/store.db"}, True),
        ({"store": "sqlite:////data/store.db", "listener": "false"}, False),
        ({"listener": "perhaps"}, False),
    ],
)
def test_the_listener_registers_only_once_configured(configure, options, listens):
    configure(**options)
    assert bool(plugin().listeners) == listens


def test_dbt_finds_the_store_without_the_listener(configure):
    configure(store="sqlite:////data/store.db", listener="false")
    plugin()
    assert os.environ["FORESHOCK_STORE"] == "sqlite:////data/store.db"


def test_a_bad_option_is_named(configure):
    configure(discovery_interval="often")
    with pytest.raises(ForeshockError, match=r"\[foreshock\] discovery_interval .* `often`"):
        _ = Settings.load().discovery_interval


def test_airflow_hides_the_sensitive_options(configure):
    configure(store="postgresql://me:hunter2@db/store", api_key="hunter2", api_keys="read:hunter2", environment="qa")
    from airflow.configuration import conf
    from airflow.providers_manager import ProvidersManager

    ProvidersManager().initialize_providers_configuration()
    shown = conf.as_dict(display_sensitive=False)["foreshock"]
    assert {("foreshock", name) for name in ("store", "api_key", "api_keys")} <= conf.sensitive_config_values
    assert "hunter2" not in repr(shown)
    assert from_airflow("conf").get("foreshock", "environment") == "qa"


def test_a_configuration_file_is_enough_and_nothing_heavy_is_imported(fresh_airflow_env):
    with open(f"{fresh_airflow_env['AIRFLOW_HOME']}/airflow.cfg", "w") as file:
        file.write("[foreshock]\nlistener = true\n")
    code = """
import sys, airflow.plugins_manager, airflow.listeners
before = set(sys.modules)
from foreshock_airflow.plugin import ForeshockPlugin
assert ForeshockPlugin().listeners
heavy = {"sqlglot", "fastapi", "sqlalchemy", "httpx", "foreshock._store"} & (set(sys.modules) - before)
assert not heavy, heavy
"""
    done = subprocess.run([sys.executable, "-c", code], env=fresh_airflow_env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_discovery_outlives_a_failed_pass(configure, monkeypatch, tmp_path):
    configure(store=f"sqlite:///{tmp_path}/store.db", discovery_interval="7")
    results, waits = [OSError("disk full"), Outcome()], []

    def run(_):
        if isinstance(result := results.pop(0), Exception):
            raise result
        return result

    monkeypatch.setattr(Discovery, "run", run)
    watching.watch(lambda seconds: waits.append(seconds) or not results, direct=True)
    assert waits == [7, 7]


@pytest.mark.skipif(not AIRFLOW_3, reason="Airflow 2 has no API server")
def test_the_api_server_gets_the_routes_and_discovery():
    assert [app["url_prefix"] for app in plugin().fastapi_apps] == ["/foreshock", "/foreshock-discovery"]


@pytest.mark.skipif(not AIRFLOW_3, reason="Airflow 2 has no external views")
def test_airflow_keeps_every_tab():
    from airflow.api_fastapi.core_api.datamodels.plugins import ExternalViewResponse
    from airflow.plugins_manager import get_plugin_info

    [ours] = [info for info in get_plugin_info() if info["name"] == "foreshock"]
    views = [ExternalViewResponse(**view) for view in ours["external_views"]]
    assert [view.destination for view in views] == ["nav", "dag", "task", "task_instance"]


@pytest.mark.skipif(AIRFLOW_3, reason="Airflow 3 discovers in its API server")
@pytest.mark.parametrize(("command", "started"), [("scheduler", ["discovery"]), ("triggerer", [])])
def test_airflow_2_discovers_beside_the_scheduler(monkeypatch, command, started):
    from airflow.jobs.job import Job

    from foreshock_airflow import _listener as listener

    job = Job()
    monkeypatch.setattr(sys, "argv", ["airflow", command])
    monkeypatch.setattr(listener, "_discovery", [])
    monkeypatch.setattr(watching, "start_beside_scheduler", lambda: "discovery")
    for _ in range(2):
        listener.on_starting(job)
    assert listener._discovery == started
