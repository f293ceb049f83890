"""Puts the same questions to an offline file and to the engine."""

import json
import subprocess
import sys

import msgspec

from foreshock._impact import what_if
from foreshock._refresh import report_with_plan
from foreshock.models import ChangeKind
from support.browser import READY
from support.demo import browser_environment

_ASK = """async ([method, calls]) => {
  const answers = [];
  for (const call of JSON.parse(calls)) answers.push(await window.foreshock.source[method](...call));
  return JSON.stringify(answers);
}"""


def build_app(*arguments, cwd, env=None):
    command = [sys.executable, "-m", "foreshock", "build-app", *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, env=browser_environment() | (env or {}), capture_output=True, text=True)


def opened(page, file, query=""):
    page.goto(file.as_uri() + query)
    page.wait_for_selector(READY)
    return page


def ask(page, method, calls):
    return json.loads(page.evaluate(_ASK, [method, json.dumps(calls)]))


def every_question(world, changes):
    """Each change to each column of each table, and to each table as a whole."""
    return [
        {"node": node.id, "column": column, "change": change, "to": "brand_new" if change == "rename" else None}
        for node in world.estate.nodes.values()
        if not node.is_test
        for column in (None, *(each.name for each in world.table(node.id).columns))
        for change in (None, *changes)
    ]


def engine_answer(world, question):
    kind = question["change"] and ChangeKind(question["change"])
    return report_with_plan(what_if(world, question["node"], question["column"], kind, question["to"]))


def differences(page, world, questions):
    """Where ids, verdicts, depths, their order or the plans differ, or a break has none of the engine's evidence."""
    found = []
    for question, answer in zip(questions, ask(page, "impact", [[each] for each in questions]), strict=True):
        nodes = answer["affected_nodes"]
        report = engine_answer(world, question)
        expected, plan = report.affected_nodes, msgspec.to_builtins(report.refresh)
        if answer["refresh"] != plan:
            found.append(
                (question, {k: (answer["refresh"].get(k), v) for k, v in plan.items() if answer["refresh"].get(k) != v})
            )
        ours = [(node["id"], node["verdict"], node["depth"], node["is_advisory"]) for node in nodes]
        theirs = [(node.id, node.verdict.value, node.depth, node.is_advisory) for node in expected]
        if ours != theirs:
            found.append((question, sorted(set(ours) - set(theirs)), sorted(set(theirs) - set(ours))))
            continue
        for node, twin in zip(nodes, expected, strict=True):
            cited = {(each["file"], each["line"], each["message"]) for each in node["evidence"]}
            proof = {(each.file, each.line, each.message) for each in twin.evidence}
            if not cited or (twin.verdict == "breaks" and not cited & proof):
                found.append((question, cited, proof))
    return found
