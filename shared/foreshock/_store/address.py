"""A database's URL, checked, and spoken of without its password."""

from __future__ import annotations

from importlib.util import find_spec
from urllib.parse import quote

from sqlalchemy.engine import URL, make_url
from sqlalchemy.exc import ArgumentError

from foreshock._store.records import StoreSetupError

_EXAMPLES = "such as sqlite:////data/foreshock.db or postgresql://user:password@host/database"


class Address:
    def __init__(self, given: str | URL) -> None:
        self.url = _parsed(given)
        self.is_sqlite = self.url.get_backend_name() == "sqlite"
        if self.is_sqlite and self.url.database in (None, "", ":memory:"):
            raise StoreSetupError(f"A store in memory would keep nothing. Give it a file or a server, {_EXAMPLES}.")
        if self.url.drivername in ("postgres", "postgresql"):
            # SQLAlchemy's default differs by version, and need not be the one that is installed.
            driver = "psycopg" if find_spec("psycopg") and not find_spec("psycopg2") else "psycopg2"
            self.url = self.url.set(drivername=f"postgresql+{driver}")
        elif self.url.drivername not in ("sqlite", "sqlite+pysqlite", "postgresql+psycopg", "postgresql+psycopg2"):
            raise StoreSetupError(f"The store cannot be {self.url.drivername}. Give a URL {_EXAMPLES}.")

    def __str__(self) -> str:
        if self.is_sqlite:
            return str(self.url.database)
        return self.url.set(drivername="postgresql", query={}).render_as_string(hide_password=True)

    def without_passwords(self, text: str) -> str:
        in_query = (each for key, values in self.url.normalized_query.items() if "pass" in key for each in values)
        for password in filter(None, (self.url.password, *in_query)):
            text = text.replace(str(password), "***").replace(quote(str(password), safe=""), "***")
        return text


def _parsed(given: str | URL) -> URL:
    """The text may hold a password, so no error repeats it."""
    try:
        url = make_url(given.strip() if isinstance(given, str) else given)
    except (ArgumentError, ValueError):
        raise StoreSetupError(f"The store (FORESHOCK_STORE) is not a SQLAlchemy URL, {_EXAMPLES}.") from None
    # Part of the password would be taken for the host, and shown as that.
    if url.get_backend_name() != "sqlite" and _has_stray_at(str(given), url):
        raise StoreSetupError("The store's URL has an @ too many. In a password, write it as %40.")
    return url


def _has_stray_at(text: str, url: URL) -> bool:
    in_values = sum(each.count("@") for values in url.normalized_query.values() for each in values)
    allowed = 1 + (url.username or "").count("@") + in_values
    return "@" in f"{url.host}{url.database}" or text.count("@") > allowed
