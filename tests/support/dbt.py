"""dbt projects on disk, run by real dbt in a process of its own."""

import json
import os
import re
import shutil
import subprocess
import sys
import textwrap
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import yaml

from stack.outfitter import LEFT_BY_RUNS
from stack.processes import clean_environment
from support.programs import require_program
from support.warehouses import DuckDB

REPO = Path(__file__).resolve().parents[2]
PACKAGE = REPO / "dbt_package"


def dbt_executable():
    chosen = os.environ.get("FORESHOCK_TEST_DBT") or Path(sys.executable).with_name("dbt")
    if "FORESHOCK_TEST_DBT" not in os.environ and not chosen.exists():
        chosen = REPO / ".venv" / "bin" / "dbt"  # Airflow's virtualenvs hold no dbt.
    return require_program(os.path.abspath(chosen))


@cache
def dbt_version():
    """(major, minor) of the dbt under test. `dbt --version` would ask the network for the latest."""
    ask = "from importlib.metadata import version; print(version('dbt-core'))"
    text = subprocess.check_output([dbt_executable().with_name("python"), "-c", ask], text=True)
    return tuple(int(part) for part in text.split(".")[:2])


def environment(extra=None):
    return {**clean_environment(), **(extra or {})}


@dataclass
class Run:
    code: int
    output: str
    """stdout and stderr together."""
    statuses: dict = field(default_factory=dict)
    """By unique id, for the nodes that this very run reached. Hooks are left out."""

    def names(self, *statuses):
        """Names of the nodes that ended in one of these statuses: "success", "error", "skipped", "pass", "fail"."""
        return {_name(node) for node, status in self.statuses.items() if status in statuses}

    @property
    def stopped(self):
        """dbt gave up before any node. A project that does not parse does so too, so check the output as well."""
        return self.code == 2 and not self.statuses

    @property
    def judged(self):
        """The hook reached a decision. When it fails instead, it lets dbt run, which looks like a pass."""
        return bool(re.search(r"Foreshock( stopped this run|: checked|: \d+ selected|: this run will)", self.output))

    def ok(self):
        assert self.code == 0, self.output
        return self


@dataclass
class DbtProject:
    """A project with the targets `dev` (the default) and `prod`, each in the schema of its name."""

    root: Path
    warehouse: object

    @classmethod
    def create(cls, root, files, *, name="shop", config=None, warehouse=None, package=True):
        """`config` adds keys to dbt_project.yml. `files` are as for `write`, and may replace any default file."""
        settings = {"name": name, "version": "1.0.0", "config-version": 2, "profile": name, **(config or {})}
        project = cls(Path(root), warehouse or DuckDB()).write({"dbt_project.yml": settings})
        project._write_profile()
        if package:
            project.install_package()
        return project.write(files)

    @classmethod
    def from_example(cls, name, root, *, warehouse=None):
        """An unbuilt copy of a project under examples/."""
        shutil.copytree(REPO / "examples" / name, root, ignore=shutil.ignore_patterns(*LEFT_BY_RUNS))
        project = cls(Path(root), warehouse or DuckDB())
        project._write_profile()
        project.install_package()
        return project

    def install_package(self):
        """Leaves what `dbt deps` would, without the seconds that it takes."""
        self.write({"packages.yml": {"packages": [{"local": str(PACKAGE)}]}})
        (self.root / "dbt_packages").mkdir(exist_ok=True)
        (self.root / "dbt_packages" / "foreshock").symlink_to(PACKAGE)

    def write(self, files):
        """By relative path: text is dedented, bytes are kept as they are, a dict becomes YAML, None deletes."""
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                path.unlink()
            elif isinstance(content, bytes):
                path.write_bytes(content)
            elif isinstance(content, dict):
                path.write_text(yaml.safe_dump(content, sort_keys=False), encoding="utf-8")
            else:
                path.write_text(textwrap.dedent(content).lstrip("\n"), encoding="utf-8")
        return self

    def read(self, name):
        return (self.root / name).read_text(encoding="utf-8")

    def edit(self, name, old, new):
        """Replaces every `old`, of which there must be one at least."""
        text = self.read(name)
        assert old in text, f"{old!r} is not in {name}"
        return self.write({name: text.replace(old, new).encode()})

    def dbt(self, *arguments, on_break=None, env=None):
        """Runs dbt here. `on_break` is "fail", "warn" or "off"."""
        results = self.root / "target" / "run_results.json"
        before = _written_at(results)
        mode = {"FORESHOCK_ON_BREAK": on_break} if on_break else {}
        run = self._run([dbt_executable(), *arguments], {**mode, **(env or {})})
        if _written_at(results) != before:
            reached = json.loads(results.read_bytes())["results"]
            run.statuses = {r["unique_id"]: r["status"] for r in reached if not r["unique_id"].startswith("operation.")}
        return run

    def foreshock(self, *arguments, env=None):
        """Runs the installed `foreshock` command here."""
        return self._run([Path(sys.executable).with_name("foreshock"), *arguments], env)

    def sql(self, statement):
        """Runs SQL straight on the warehouse, and gives the rows."""
        return self.warehouse.sql(self.root, statement)

    def columns(self, table, schema="dev"):
        """The live column names, in order. Empty when the table is absent."""
        where = f"table_schema = '{schema}' and table_name = '{table}'"
        rows = self.sql(f"select column_name from information_schema.columns where {where} order by ordinal_position")
        return [name for (name,) in rows]

    def save_state(self, folder="state"):
        """Keeps the last run's artifacts, for `--state`."""
        (self.root / folder).mkdir(parents=True, exist_ok=True)
        for artifact in (self.root / "target").glob("*.json"):
            shutil.copy(artifact, self.root / folder)
        return self.root / folder

    def copy(self, root):
        """An independent twin, with the warehouse, the baseline and dbt's parse cache."""
        shutil.copytree(self.root, root, symlinks=True, ignore=shutil.ignore_patterns("logs"), dirs_exist_ok=True)
        twin = DbtProject(Path(root), self.warehouse.copy())
        if twin.warehouse is not self.warehouse:
            twin._write_profile()
        twin._adopt_parse_cache(self.root)
        return twin

    def _adopt_parse_cache(self, old_root):
        """dbt's cache names seeds by absolute path, so a copy would go on loading the original's."""
        import msgpack

        path = self.root / "target" / "partial_parse.msgpack"
        if not path.exists():
            return
        parsed = msgpack.unpackb(path.read_bytes(), strict_map_key=False)
        for node in parsed["nodes"].values():
            if node.get("root_path"):
                node["root_path"] = node["root_path"].replace(str(old_root), str(self.root), 1)
        path.write_bytes(msgpack.packb(parsed))

    def _write_profile(self):
        name = yaml.safe_load(self.read("dbt_project.yml"))["profile"]
        outputs = {target: {**self.warehouse.output(), "schema": target, "threads": 1} for target in ("dev", "prod")}
        self.write({"profiles.yml": {name: {"target": "dev", "outputs": outputs}}})

    def _run(self, command, env):
        done = subprocess.run(
            [str(word) for word in command],
            cwd=self.root,
            env=environment({"DBT_PROFILES_DIR": str(self.root), **(env or {})}),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=600,
        )
        # pytest shows this when the test fails.
        print("$", Path(command[0]).name, *command[1:], f"\n{done.stdout}[exit {done.returncode}]")
        return Run(done.returncode, done.stdout)


def _written_at(path):
    return path.stat().st_mtime_ns if path.exists() else None


def _name(unique_id):
    """`orders` for model.shop.orders, `orders.v2` for a version of it. A test's id ends in a hash, which is cut."""
    kind, _package, name = unique_id.split(".", 2)
    return name.split(".")[0] if kind == "test" else name
