"""Calls a module's functions as asked on stdin, one JSON line each, and answers likewise."""

import json
import os
import sys
from importlib import import_module

answers = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)  # Airflow logs to stdout.
module = import_module(f"bench.in_airflow.{sys.argv[1]}")
for line in sys.stdin:
    name, *arguments = json.loads(line)
    print(json.dumps(getattr(module, name)(*arguments)), file=answers, flush=True)
