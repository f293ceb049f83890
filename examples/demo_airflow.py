"""Starts real Airflow on this machine, with DAGs around the example dbt project. Run it with `make demo-airflow`."""

from __future__ import annotations

import argparse
import os
import shlex
import shutil
import signal
import sys
import time
from pathlib import Path

from stack.outfitter import EXAMPLES, Outfitter, outfitter
from stack.processes import StackError, free_port

REPO = EXAMPLES.parent

READY = """
Airflow is running, on this machine only.

  Address   {url}
  Login     admin
  Password  {password}

The DAG loyalty_points reads fct_orders.goods_amount, and the dbt project does not know. In another terminal:

  source {activate}
  foreshock impact fct_orders --column goods_amount --change drop
  # Remove `baskets.goods_amount,` from models/core/fct_orders.sql, and then:
  dbt run --target prod --select fct_orders

examples/README.md goes on from there. Ctrl-C stops everything."""


def play(company: Outfitter, folder: Path) -> None:
    say("Setting up the warehouse, the dbt project and Airflow's database")
    company.prepare()
    say("Starting Airflow's API server, DAG processor, scheduler and triggerer")
    company.start()
    say("Building the dbt project, with the DAG build_outfitter")
    _, state = company.run_dag("build_outfitter")
    if state != "success":
        raise StackError(f"build_outfitter failed. Its log is under {company.airflow.home / 'logs'}.")
    activate = shlex.quote(os.path.relpath(write_activate(company, folder)))
    say(READY.format(url=company.airflow.url, password=company.airflow.password, activate=activate))
    while True:
        company.airflow.processes.check()
        time.sleep(1)


def write_activate(company: Outfitter, folder: Path) -> Path:
    """A script that gives a terminal dbt, the shared store, and the warehouse for `psql`."""
    exports = {
        "FORESHOCK_STORE": company.store_url,
        "WAREHOUSE": company.postgres.url("warehouse"),
        "DO_NOT_TRACK": "1",
    }
    lines = [
        f". {shlex.quote(str(company.dbt_bin / 'activate'))}",
        *(f"export {name}={shlex.quote(value)}" for name, value in exports.items()),
        f"cd {shlex.quote(str(company.project))}",
    ]
    (folder / "activate").write_text("\n".join(lines) + "\n")
    return folder / "activate"


def say(text: str) -> None:
    print(text, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--airflow", type=Path, required=True, help="the virtualenv that holds Airflow and Foreshock")
    parser.add_argument("--under", type=Path, default=REPO / ".demo", help="where to put, or replace, `with-airflow`")
    parser.add_argument("--port", type=int, default=8080, help="another is chosen if this one is taken")
    options = parser.parse_args()
    if not (options.airflow / "bin" / "airflow").exists():
        parser.error(f"--airflow: {options.airflow} holds no Airflow")
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, signal.default_int_handler)
    folder = options.under.resolve() / "with-airflow"
    shutil.rmtree(folder, ignore_errors=True)
    try:
        with outfitter(folder, options.airflow, port=free_port(options.port)) as company:
            play(company, folder)
    except KeyboardInterrupt:
        say(f"\nEverything is stopped. The logs stay in {os.path.relpath(folder)}.")
    except StackError as error:
        sys.exit(f"\nThe demo went wrong. {error}")


if __name__ == "__main__":
    main()
