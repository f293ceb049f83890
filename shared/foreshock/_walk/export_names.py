"""What OpenLineage calls our tables."""

from __future__ import annotations

from foreshock._estate import Node, split_name
from foreshock._estate.names import is_location
from foreshock.errors import ForeshockError

_PORTS = {"postgres": 5432, "redshift": 5439, "mysql": 3306, "trino": 8080, "mssql": 1433, "clickhouse": 8123}
_SCHEMES = {"athena": "awsathena", "sqlserver": "mssql"}


class DatasetNames:
    """`host` is where the warehouse is, which no artifact says: `host[:port]`, an account, or a whole namespace."""

    def __init__(self, adapter: str, host: str | None) -> None:
        scheme = _SCHEMES.get(adapter, adapter) or "table"
        self.lacks_host = not host and scheme != "bigquery"
        host = (host or "localhost").strip().rstrip("/")
        if "@" in host or not host:
            raise ForeshockError("Give --host as `host`, `host:port` or an account, with no user or password.")
        port = f":{_PORTS[scheme]}" if scheme in _PORTS and not host.rpartition(":")[2].isdigit() else ""
        self.namespace = host if "://" in host else scheme if scheme == "bigquery" else f"{scheme}://{host}{port}"

    def of(self, table: Node) -> dict[str, str]:
        namespace, name = self._of(table)
        return {"namespace": namespace, "name": name}

    def _of(self, table: Node) -> tuple[str, str]:
        if not table.relation:
            return table.tool, table.id
        if is_location(table.relation):
            scheme, _, rest = table.relation[0].partition("://")
            host, _, path = rest.partition("/")
            if scheme in ("file", "dbfs") and host in ("", "."):
                return scheme, path if host else f"/{path}"
            return (scheme, rest) if scheme == "kafka" else (f"{scheme}://{host}", path or "/")
        name = ".".join(table.relation)
        if self.namespace.startswith("snowflake"):
            return self.namespace, name.upper()
        written = ".".join(split_name(table.building.sql_name))
        return self.namespace, written if written.lower() == name else name
