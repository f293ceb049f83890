"""`foreshock serve`."""

from __future__ import annotations

import gc
import json
import socket
from contextlib import suppress
from pathlib import Path

import click
from click.core import ParameterSource

from foreshock._cli import options
from foreshock.errors import ForeshockError

_STOP_SECONDS = 8  # Longer than a write waits for the store, and shorter than Docker waits for us.


@click.command(short_help="Serve the lineage page and the REST API.")
@click.option("--host", default="127.0.0.1", show_default=True, help="Any address but loopback needs a key.")
@click.option("--port", default=8765, show_default=True, type=click.IntRange(0, 65535), help="0 picks a free one.")
@click.option(
    "--api-key", "publish_keys", multiple=True, envvar="FORESHOCK_API_KEY", show_envvar=True, help="May also publish."
)
@click.option("--read-key", "read_keys", multiple=True, envvar="FORESHOCK_READ_KEY", show_envvar=True, help="May read.")
@click.option("--store-only", is_flag=True, help="Answer from production's record in the store, even in a project.")
@options.as_json
@options.project_dir
def serve(
    host: str,
    port: int,
    publish_keys: tuple[str, ...],
    read_keys: tuple[str, ...],
    store_only: bool,
    as_json: bool,
    project_dir: str,
) -> None:
    """Serve the lineage page, impact, lineage, search, open breaks and the store over HTTP, until interrupted.

    It answers from the dbt project and its store, or outside a project from the store at FORESHOCK_STORE alone.

    \b
    Example:
      foreshock serve --port 8400
    """
    try:
        import uvicorn

        from foreshock._server import Keys, OwnAccess, Service, create_app
    except ModuleNotFoundError as error:
        raise ForeshockError(f"The server needs {error.name}. Install Foreshock with its `server` extra.") from None
    from foreshock._http import is_loopback
    from foreshock._store import open_store

    keys = Keys(read_keys, publish_keys)
    if not (keys.secrets or is_loopback(host)):
        raise ForeshockError(f"Other machines could reach `{host}`. Set FORESHOCK_API_KEY, or pass --api-key.")
    root = _project_root(project_dir, store_only)
    store = open_store(root, direct=True)
    app = create_app(Service(lambda: store, None if store_only else root), OwnAccess(keys))
    with _listening(host, port) as listener:
        address, port = listener.getsockname()[:2]
        url = f"http://{f'[{address}]' if ':' in address else address}:{port}"
        subject = "the store" if store_only or root is None else root
        said = f"Serving {subject}\nThe lineage page: {url}/\nThe routes:       {url}/docs"
        click.echo(json.dumps({"url": url}) if as_json else said)
        gc.freeze()
        gc.enable()  # Other commands are short, and run without it.
        with suppress(KeyboardInterrupt):
            # No access log: a caller may put a key into a URL by mistake.
            config = uvicorn.Config(app, log_level="warning", access_log=False, timeout_graceful_shutdown=_STOP_SECONDS)
            uvicorn.Server(config).run([listener])


def _project_root(folder: str, store_only: bool) -> Path | None:
    from foreshock._project.layout import find_root
    from foreshock._store.opening import setting

    was_named = click.get_current_context().get_parameter_source("project_dir") is not ParameterSource.DEFAULT
    try:
        return find_root(folder)
    except ForeshockError as error:
        if setting("FORESHOCK_STORE") and (store_only or not was_named):
            return None
        raise ForeshockError(f"{error} To serve a store alone, set FORESHOCK_STORE and give no project.") from None


def _listening(host: str, port: int) -> socket.socket:
    address = "127.0.0.1" if host.lower() == "localhost" else host.strip("[]")
    try:
        listener = socket.create_server((address, port), family=socket.AF_INET6 if ":" in address else socket.AF_INET)
    except (OSError, UnicodeError) as error:
        raise ForeshockError(f"Cannot listen on {host}, port {port}: {error}. Try another --host or --port.") from None
    # Connections inherit this. Without it, each reply's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
