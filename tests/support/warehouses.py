"""A warehouse gives dbt its profile, answers SQL, and copies itself. `root` is the dbt project's folder."""

from contextlib import closing


class DuckDB:
    """One file inside the project, so that copying the project copies it."""

    def __init__(self, file="warehouse.duckdb"):
        self.file = file

    def output(self):
        return {"type": "duckdb", "path": self.file}

    def sql(self, root, statement):
        import duckdb

        with duckdb.connect(str(root / self.file)) as connection:
            return connection.execute(statement).fetchall()

    def copy(self):
        return self


class PostgresDatabase:
    def __init__(self, server, name):
        self.server = server
        self.name = name

    @property
    def url(self):
        return f"postgresql://{self.server.user}@{self.server.host}:{self.server.port}/{self.name}"

    def output(self):
        server = self.server
        where = {"host": server.host, "port": server.port, "dbname": self.name}
        return {"type": "postgres", "user": server.user, "password": "", **where}

    def sql(self, root, statement):
        import psycopg2

        with closing(psycopg2.connect(self.url)) as connection:
            connection.autocommit = True
            cursor = connection.cursor()
            cursor.execute(statement)
            return cursor.fetchall() if cursor.description else []

    def copy(self):
        """The copy has another name, so Foreshock takes it for another environment."""
        return self.server.database(template=self.name)
