"""Foreshock beside other column lineage tools, on a copy of any built dbt project"""

from __future__ import annotations

import json
import shutil
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from math import inf
from pathlib import Path
from typing import Any

from bench import cold
from bench.copying import copy_project
from bench.figures import Bench, Figure, Note, ratio, speed_up
from bench.peers import COLIBRI, DLIN, PEERS, SQLGLOT, Peer, Question
from bench.processes import BenchError, Cost, interleave, progress, run
from foreshock import ForeshockError
from foreshock._cache import STATE_FOLDER
from foreshock._readers.dbt import Manifest, load_manifest
from foreshock._sql.dialects import rules_for

_SLOW_SECONDS = 15


def measure(bench: Bench) -> Iterator[Figure | Note]:
    original = bench.options.project or bench.project.root
    root = copy_project(original, bench.scratch / "project")
    try:
        manifest = load_manifest(root / "target" / "manifest.json")
    except ForeshockError as error:
        raise BenchError(str(error)) from None
    survey = cold.facts(cold.whole_process(root, tests=True, details=True))
    if not (widest := survey["widest"]):
        raise BenchError(f"no model of {original} names a column of another")
    question = _question(root, manifest, bench.options.column or f"{widest['model']}.{widest['column']}", widest["id"])
    why = "as asked" if bench.options.column else f"which {widest['readers']} models name"
    yield Note(f"{original}: {survey['models']:,} models, {survey['columns']:,} columns")
    yield Note(f"The column is {question.model}.{question.column}, {why}")
    programs: dict[Peer, Path] = {}
    yield from _find_peers(dict(bench.options.peer), programs)
    yield from _race(bench, question, manifest, programs)
    yield _after_an_edit(root, widest, bench.options.dbt)


def _question(root: Path, manifest: Manifest, column: str, likeliest: str) -> Question:
    model, _, column = column.partition(".")
    ids = [key for key, node in manifest.nodes.items() if key.startswith("model.") and node.name == model]
    if not (ids and column):
        raise BenchError(f"--column needs MODEL.COLUMN, and `{model}.{column}` is not that of a model")
    dialect = rules_for(manifest.metadata.adapter_type or "").parser
    return Question(root, dialect, likeliest if likeliest in ids else ids[0], model, column)


def _find_peers(given: dict[str, Path], programs: dict[Peer, Path]) -> Iterator[Note]:
    yield Note(f"foreshock {version('foreshock')}")
    for peer in PEERS:
        try:
            if not (program := peer.find(given.get(peer.name))):
                raise BenchError(f"`{peer.program}` is not on PATH. Name it with --peer {peer.name}=PROGRAM.")
            yield Note(peer.version(program))
            programs[peer] = program
        except BenchError as error:
            yield Note(f"SKIPPED {peer.name}, which is not installed: {_last_line(error)}")


def _race(bench: Bench, question: Question, manifest: Manifest, programs: dict[Peer, Path]) -> Iterator[Figure | Note]:
    root, analysed = question.root, bench.scratch / "analysed"
    shutil.copytree(root / STATE_FOLDER, analysed)
    texts = [node.compiled_code for key, node in manifest.nodes.items() if key.startswith("model.")]
    texts = list(dict.fromkeys(filter(None, texts)))
    (sql := bench.scratch / "sql.json").write_text(json.dumps(texts))
    peers = {peer.name: _unfailing(partial(peer.ask, program, question)) for peer, program in programs.items()}
    if DLIN in programs:
        peers[DLIN.name]()  # It alone keeps a cache.
    ours = {
        "parse": partial(_parse, sql, question.dialect),
        "one core": partial(cold.after_imports, root),
        "with tests": partial(cold.whole_process, root, parallel=True, tests=True),
        "all cores": partial(cold.whole_process, root, parallel=True),
        "warm": partial(_ask, question, analysed),
    }
    costs = interleave(bench.repeats, ours | peers, slow=_SLOW_SECONDS)
    reading = cold.facts(costs["one core"])["reading_share"]
    size = f"; {sum(map(len, texts)) / 1e6:.1f} MB of SQL; {reading:.0%} of ours is reading artifacts and files"
    yield ratio("cold, one core, over the bare parse", costs["one core"].seconds, costs["parse"].seconds, 2, size)
    yield Note(f"Foreshock names {_affected_models(costs['warm'])} downstream models")
    for peer in programs:
        yield from _against(peer, costs, question)


def _against(peer: Peer, costs: dict[str, Cost], question: Question) -> Iterator[Figure | Note]:
    theirs, warm = costs[peer.name], costs["warm"].seconds
    try:
        if theirs.seconds == inf:
            raise BenchError(theirs.output)
        if not (models := peer.answer(theirs, question)):
            raise BenchError(f"it took {theirs.seconds:.2f} s, and named no downstream model")
    except BenchError as error:
        yield Note(f"SKIPPED {peer.name}, which gave no answer: {_last_line(error)}")
        return
    named = f"; it names {len(models)} models"
    if peer is COLIBRI:
        yield speed_up("cold, all cores, faster than dbt-colibri", costs["all cores"].seconds, theirs.seconds, 5)
        yield speed_up("the same, with the tests that it leaves out", costs["with tests"].seconds, theirs.seconds)
    if peer is DLIN:
        yield ratio("warm, over dlin", warm, theirs.seconds, 2, named)
    else:
        name = "sqlglot.lineage()" if peer is SQLGLOT else peer.name
        yield speed_up(f"warm, faster than {name}", warm, theirs.seconds, 20, named)


def _unfailing(contender: Callable[[], Cost]) -> Callable[[], Cost]:
    """A peer that fails must not cost us the figures of the others."""

    def attempt() -> Cost:
        try:
            return contender()
        except BenchError as error:
            return Cost(inf, inf, 0, str(error))

    return attempt


def _parse(sql: Path, dialect: str) -> Cost:
    cost = run("python", "-m", "bench.contenders.parse", sql, dialect)
    return replace(cost, seconds=float(cost.output))


def _ask(question: Question, analysed: Path) -> Cost:
    """Each time with the cache as the analysis left it, which has never met a question."""
    shutil.rmtree(question.root / STATE_FOLDER)
    shutil.copytree(analysed, question.root / STATE_FOLDER)
    arguments = ("impact", question.id, "--column", question.column, "--change", "drop", "--json")
    cost = run("foreshock", *arguments, cwd=question.root)
    if not _affected_models(cost):
        raise BenchError(f"dropping {question.model}.{question.column} was found to affect no model")
    return cost


def _affected_models(cost: Cost) -> int:
    return sum(node["type"] == "model" for node in json.loads(cost.output)["affected_nodes"])


def _after_an_edit(root: Path, model: dict[str, Any], dbt: str) -> Figure:
    program = Path(shutil.which(dbt) or dbt).absolute() if dbt != "dbt" else dbt
    file, parsed = root / model["file"], []
    cold.whole_process(root, keep_cache=True, tests=True)
    # The artifacts may come of other vars or another state of the warehouse. Then a second edit is the fair one.
    for column in ("first_edit", "second_edit"):
        progress(f"Adding a column to {model['model']} in the copy, and running `dbt compile`")
        file.write_text(f"select *, 1 as {column} from (\n{file.read_text('utf-8-sig')}\n) as edited\n", "utf-8")
        run(program, "compile", "--quiet", "--log-level-file=none", cwd=root)
        parsed = cold.facts(cold.whole_process(root, keep_cache=True, tests=True, details=True))["parsed"]
        if model["id"] not in parsed:
            raise BenchError(f"the edit of {model['model']} was not noticed")
        if len(parsed) == 1:
            break
    names = ", ".join(key.split(".")[2] for key in parsed[:4]) + ", ..." * (len(parsed) > 4)
    return Figure("nodes parsed after an edit and `dbt compile`", len(parsed), "", 1, names)


def _last_line(error: BenchError) -> str:
    return str(error).strip().splitlines()[-1]
