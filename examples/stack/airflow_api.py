"""The little of Airflow's own REST API that it takes to run DAGs and watch them."""

from __future__ import annotations

import uuid
from functools import cached_property
from typing import Any

import httpx

from stack.processes import StackError


class AirflowApi:
    def __init__(self, url: str, user: str, password: str, *, is_3: bool) -> None:
        self._url = url
        self._login = (user, password)
        self._is_3 = is_3

    @cached_property
    def http(self) -> httpx.Client:
        """Logged in, with Airflow's address as its base."""
        limits = httpx.Limits(max_keepalive_connections=0)  # The server drops idle connections.
        client = httpx.Client(base_url=self._url, timeout=60, trust_env=False, limits=limits)
        if self._is_3:
            reply = client.post("/auth/token", json=dict(zip(("username", "password"), self._login, strict=True)))
            client.headers["Authorization"] = f"Bearer {reply.raise_for_status().json()['access_token']}"
        else:
            client.auth = self._login
        return client

    def is_healthy(self) -> bool:
        path = "/api/v2/monitor/health" if self._is_3 else "/health"
        try:
            health = httpx.get(self._url + path, trust_env=False).raise_for_status().json()
        except httpx.HTTPError:
            return False
        return all(health[part]["status"] == "healthy" for part in ("metadatabase", "scheduler", "triggerer"))

    def dag_ids(self) -> set[str]:
        """Of the DAGs that have been parsed. A file that cannot be imported is an error."""
        for error in self._call("GET", "/importErrors")["import_errors"]:
            raise StackError(f"Airflow cannot import {error['filename']}:\n{error['stack_trace']}")
        return {dag["dag_id"] for dag in self._call("GET", "/dags")["dags"]}

    def trigger(self, dag_id: str, **params: object) -> str:
        """Starts a run, and gives its id."""
        body = {"dag_run_id": f"run_{uuid.uuid4().hex[:8]}", "conf": params}
        undated = {"logical_date": None} if self._is_3 else {}
        return str(self._call("POST", f"/dags/{dag_id}/dagRuns", json={**body, **undated})["dag_run_id"])

    def run_states(self, dag_id: str) -> dict[str, str]:
        return {run["dag_run_id"]: run["state"] for run in self._call("GET", f"/dags/{dag_id}/dagRuns")["dag_runs"]}

    def task_states(self, dag_id: str, run_id: str) -> dict[str, str | None]:
        tasks = self._call("GET", f"/dags/{dag_id}/dagRuns/{run_id}/taskInstances")["task_instances"]
        return {task["task_id"]: task["state"] for task in tasks}

    def _call(self, method: str, path: str, **options: Any) -> Any:
        reply = self.http.request(method, f"/api/v{2 if self._is_3 else 1}{path}", **options)
        if reply.is_error:
            raise StackError(f"Airflow answered {method} {path} with {reply.status_code}: {reply.text}")
        return reply.json()
