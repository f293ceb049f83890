"""Which store is meant."""

from __future__ import annotations

import os
from pathlib import Path

from foreshock._store.interface import Store
from foreshock._store.records import StoreSetupError


def open_store(
    root: Path | None = None,
    *,
    url: str | None = None,
    server_url: str | None = None,
    api_key: str | None = None,
    wait_seconds: float = 5,
    direct: bool = False,
) -> Store:
    """The store in the arguments, else at FORESHOCK_URL or FORESHOCK_STORE, else in `root`. It connects later.

    `direct` passes over FORESHOCK_URL, for a server, which may itself be what that names.
    """
    if not (url or server_url):
        server_url, url = None if direct else setting("FORESHOCK_URL"), setting("FORESHOCK_STORE")
    if server_url:
        from foreshock._store.remote import RemoteStore

        return RemoteStore(server_url, api_key or setting("FORESHOCK_API_KEY") or None, wait_seconds)
    from foreshock._store.sql_store import SqlStore

    if url:
        return SqlStore(url, wait_seconds)
    if root is None:
        raise StoreSetupError(
            "No store is named. Set FORESHOCK_STORE to a database's URL, or FORESHOCK_URL to a server's."
        )
    return SqlStore.under(root, wait_seconds)


def is_store_named() -> bool:
    """Whether the environment names a store, which then stands in for any project's own."""
    return bool(setting("FORESHOCK_URL") or setting("FORESHOCK_STORE"))


def setting(name: str) -> str:
    return os.environ.get(name, "").strip()
