"""The public surface as the code has it: for each section, pairs of a subject and one thing that it promises."""

import ast
import inspect
import re

import click
import msgspec
import yaml

from foreshock._agents.tools import Tools
from foreshock._cli import main
from foreshock._config import Config
from foreshock._policy.acceptance import Acceptance
from foreshock._readers.declared.form import _Form
from foreshock._server import OwnAccess, Service, create_app
from foreshock._server.problems import _CODES, Refusal
from foreshock._store.link import QUESTION_ERRORS
from foreshock_airflow._provider import OPTIONS
from support.dbt import REPO
from support.shapes import Shapes
from surface.outputs import LIKE_UPSTREAM, PRINT_OTHER_FORMATS, SPREAD, printed
from surface.python_names import PACKAGES, defined, python_names

# What cannot run here gives its fields as a literal in its source: the file, and one of the literal's keys.
_LITERALS = {
    "comment": ("shared/foreshock/_cli/comment.py", "requested"),
    "serve": ("shared/foreshock/_cli/serve.py", "url"),
    "the sensor's XCom": ("airflow_plugin/foreshock_airflow/_checks/finding.py", "status"),
}


def derived():
    return {
        "Python": set(python_names()),
        "Commands": set(_flags()),
        "JSON": _json(),
        "Configuration": {*_files(), *_settings()},
        "Routes": set(_routes()),
        "Tools of `foreshock mcp`": set(_tools()),
    }


def _commands(command=main, path="foreshock"):
    yield path, command
    for name in command.list_commands(click.Context(command)) if isinstance(command, click.Group) else ():
        yield from _commands(command.get_command(click.Context(command), name), f"{path} {name}")


def _flags():
    for path, command in _commands():
        yield path, "--help"
        arguments = [each for each in command.params if isinstance(each, click.Argument)]
        for each in command.params:
            names = [f"{arguments.index(each) + 1}.{each.name.upper()}"] if each in arguments else each.opts
            value = "=" * (each not in arguments and not each.is_flag) + "..." * (each.multiple or each.nargs < 0)
            yield from ((path, name + value) for name in (*names, *each.secondary_opts))
            yield from ((f"{path} {names[0]}", f'"{word}"') for word in getattr(each.type, "choices", ()))


def _is_model(cls):
    return cls.__module__ == "foreshock.models"


def _json():
    shapes, outputs = Shapes(_is_model), printed()
    for command, value in outputs:
        for field in msgspec.structs.fields(SPREAD[command]) if command in SPREAD else ():
            if field.name in value:
                del value[field.name]
                shapes.found.add((command, f"{field.name}:{shapes.of_type(field.type, f'{command}.{field.name}')}"))
        shapes.of_value(value, command)
    for subject, (file, key) in _LITERALS.items():
        literals = (each for each in ast.walk(ast.parse((REPO / file).read_text())) if isinstance(each, ast.Dict))
        keys = ([each.value for each in literal.keys if each] for literal in literals)
        shapes.found.update((subject, each) for each in next(names for names in keys if key in names))
    outcome = defined(PACKAGES[1] / "_discovery.py")["Outcome"]
    shapes.found.update(("airflow sync", each.target.id) for each in outcome.body if isinstance(each, ast.AnnAssign))
    shapes.found.update((command, "(as=upstream)") for command in LIKE_UPSTREAM)
    commands = {path.removeprefix("foreshock ") for path, it in _commands() if not isinstance(it, click.Group)}
    unseen = commands - {*dict(outputs), *(subject for subject, _ in shapes.found), *PRINT_OTHER_FORMATS}
    assert not unseen, f"Add a run of {unseen} to RUNS in tests/surface/outputs.py."
    return shapes.found


def _files():
    shapes = Shapes()
    for name, kind in (("foreshock.yml", Config), ("foreshock-accepted.yml", list[Acceptance]), ("consumers", _Form)):
        shapes.of_type(kind, f"<{name}>")
    return shapes.found


def _settings():
    yield from (("[foreshock] in Airflow", name) for name in OPTIONS)
    action = yaml.safe_load((REPO / "action.yml").read_text())
    yield from ((f"the Action's {part}", name) for part in ("inputs", "outputs") for name in action[part])
    files = [*(file for package in PACKAGES for file in package.rglob("*.py")), *REPO.glob("dbt_package/macros/*")]
    source = "\n".join(file.read_text() for file in files)
    yield from (("environment", name) for name in re.findall(r'"(FORESHOCK_\w*[A-Z])"', source))
    yield from (("dbt vars", name) for name in re.findall(r'\bvar(?:iable)?\([^"\n]*"(foreshock_\w+)"', source))


def _routes():
    document = create_app(Service(lambda: None), OwnAccess()).openapi()
    types, seen = document["components"]["schemas"], set()

    def named(schema):
        """The types that a schema refers to. Those of foreshock.models are listed under JSON."""
        return re.findall(r"'#/components/schemas/([^']+)'", str(schema))

    def fields(schema):
        for name in set(named(schema)) - seen - set(defined(PACKAGES[0] / "models.py")):
            seen.add(name)
            for field, inner in types[name].get("properties", {}).items():
                yield name, ":".join([field, *named(inner)])
            yield from fields(types[name])

    for path, verbs in document["paths"].items():
        for verb, operation in verbs.items():
            if not operation.get("x-internal"):
                route = f"{verb.upper()} {path}"
                yield from ((route, f"?{each['name']}") for each in operation.get("parameters", ()))
                yield from ((route, f"->{name}") for name in named(operation["responses"]["200"]))
                yield from fields(operation["responses"])
    yield from (("Problem.code", f'"{code}"') for code in (*_CODES.values(), *QUESTION_ERRORS, Refusal(500, "").code))


def _tools():
    for name, tool in vars(Tools).items():
        if not name.startswith("_"):
            yield from ((name, each) for each in list(inspect.signature(tool).parameters)[1:])
