"""Starts real Airflow, 3 or 2.11, one component at a time: `airflow standalone` would listen on every interface."""

from __future__ import annotations

import base64
import configparser
import json
import os
import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from stack.airflow_api import AirflowApi
from stack.processes import HOST, Processes, clean_environment, free_port, run

Sections = Mapping[str, Mapping[str, object]]


@dataclass
class Airflow:
    """One deployment. `home` holds its airflow.cfg and its `dags` folder."""

    venv: Path
    home: Path
    database_url: str
    processes: Processes
    port: int = field(default_factory=free_port)
    prefix: str = ""
    """A path such as "/airflow", under which all is served."""
    roles: Mapping[str, str] = field(default_factory=lambda: {"admin": "admin"})
    """Each user's role. All have the same password."""
    env: Mapping[str, str] = field(default_factory=dict)
    password: str = field(default_factory=lambda: secrets.token_hex(8))
    _secret: str = field(default_factory=lambda: secrets.token_hex(32))

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.port}{self.prefix}"

    @cached_property
    def is_3(self) -> bool:
        return any(self.venv.glob("lib/*/site-packages/apache_airflow_core-*"))

    @cached_property
    def api(self) -> AirflowApi:
        return self.api_as("admin")

    def api_as(self, user: str) -> AirflowApi:
        return AirflowApi(self.url, user, self.password, is_3=self.is_3)

    def configure(self, sections: Sections, home: Path | None = None) -> None:
        """Writes airflow.cfg, for this deployment's own home or for a worker's."""
        home = home or self.home
        (home / "dags").mkdir(parents=True, exist_ok=True)
        home.chmod(0o700)  # It holds passwords.
        config = configparser.ConfigParser(interpolation=None)
        for layer in (self._common(), self._for_3() if self.is_3 else self._for_2(), sections):
            config.read_dict({name: {key: str(value) for key, value in keys.items()} for name, keys in layer.items()})
        with (home / "airflow.cfg").open("w") as file:
            config.write(file)

    def command(self, *arguments: object) -> str:
        return run([self.venv / "bin" / "airflow", *arguments], self.environment(), self.home)

    def migrate(self) -> None:
        self.command("db", "migrate")
        if self.is_3:
            passwords = dict.fromkeys(self.roles, self.password)
            (self.home / "simple_auth_manager_passwords.json.generated").write_text(json.dumps(passwords))
            return
        for user, role in self.roles.items():
            names = ("--username", user, "--firstname", user, "--lastname", "-", "--email", f"{user}@example.com")
            self.command("users", "create", *names, "--role", role.title(), "--password", self.password)

    def start_api_server(self) -> None:
        self._start("api-server", "api-server" if self.is_3 else "webserver")

    def start(self) -> None:
        self.start_api_server()
        self._start("dag-processor", "dag-processor")
        self._start("scheduler", "scheduler", "--skip-serve-logs")
        self._start("triggerer", "triggerer", "--skip-serve-logs")

    def start_worker(self, home: Path, queue: str) -> None:
        """A Celery worker, for a home that has been configured."""
        options = ("--skip-serve-logs", "--without-gossip", "--without-mingle", "--concurrency", "1")
        command = [self.venv / "bin" / "airflow", "celery", "worker", *options, "--queues", queue, "-H", home.name]
        self.processes.start(home.name, command, self.environment(home), home)

    def wait_until_healthy(self) -> None:
        self.processes.wait_for("Airflow to start", self.api.is_healthy, seconds=300)

    def environment(self, home: Path | None = None) -> dict[str, str]:
        """As in a shell in which Airflow's virtualenv is active."""
        base = clean_environment()
        path = os.pathsep.join([str(self.venv / "bin"), base.get("PATH", os.defpath)])
        no_proxy = ",".join(filter(None, [HOST, base.get("no_proxy")]))
        return {**base, **self.env, "PATH": path, "no_proxy": no_proxy, "AIRFLOW_HOME": str(home or self.home)}

    def _start(self, name: str, *arguments: str) -> None:
        self.processes.start(name, [self.venv / "bin" / "airflow", *arguments], self.environment(), self.home)

    def _common(self) -> Sections:
        return {
            "core": {
                "executor": "LocalExecutor",
                "parallelism": 2,
                "load_examples": False,
                "dags_are_paused_at_creation": False,
                "fernet_key": base64.urlsafe_b64encode(bytes.fromhex(self._secret)).decode(),
                "hostname_callable": "socket.gethostname",
                "min_serialized_dag_update_interval": 0,
                "min_serialized_dag_fetch_interval": 0,
            },
            "database": {"sql_alchemy_conn": self.database_url},
            "usage_data_collection": {"enabled": False},
            "cosmos": {"enable_telemetry": False},
        }

    def _for_3(self) -> Sections:
        return {
            "core": {
                "simple_auth_manager_users": ",".join(f"{user}:{role}" for user, role in self.roles.items()),
                "execution_api_server_url": f"{self.url}/execution/",
            },
            "api": {"host": HOST, "port": self.port, "base_url": self.url, "workers": 1, "secret_key": self._secret},
            "api_auth": {"jwt_secret": self._secret},
            "dag_processor": {"parsing_processes": 1, "min_file_process_interval": 15, "refresh_interval": 15},
        }

    def _for_2(self) -> Sections:
        return {
            "core": {"fernet_key": ""},  # With a key, 2.11.2 cannot read a connection that has a password.
            "api": {"auth_backends": "airflow.api.auth.backend.basic_auth,airflow.api.auth.backend.session"},
            "webserver": {
                "web_server_host": HOST,
                "web_server_port": self.port,
                "base_url": self.url,
                "workers": 1,
                "secret_key": self._secret,
            },
            "scheduler": {
                "standalone_dag_processor": True,
                "parsing_processes": 1,
                "min_file_process_interval": 15,
                "dag_dir_list_interval": 15,
            },
        }
