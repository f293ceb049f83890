"""The public Python names, read from the source, since Airflow lives in another virtualenv."""

import ast

from support.dbt import REPO

PACKAGES = [REPO / "shared/foreshock", REPO / "airflow_plugin/foreshock_airflow", REPO / "dbt_package/dbt_foreshock"]


def public_modules():
    """By dotted name, each module that can be imported with no underscore in its path."""
    files = {
        ".".join(file.relative_to(package.parent).with_suffix("").parts).removesuffix(".__init__"): file
        for package in PACKAGES
        for file in package.rglob("*.py")
    }
    return {name: file for name, file in files.items() if "._" not in name}


def exported(file):
    return ast.literal_eval(defined(file)["__all__"].value)


def defined(file):
    return _definitions(ast.parse(file.read_text()).body)


def python_names():
    for module, file in public_modules().items():
        for name in exported(file):
            yield module, name
            yield from _described(name, _origin(file, name))


def _definitions(body):
    found = {}
    for node in body:
        match node:
            case ast.If():  # TYPE_CHECKING's side is what users see.
                found |= _definitions(node.orelse) | _definitions(node.body)
            case ast.FunctionDef(name) | ast.AsyncFunctionDef(name) | ast.ClassDef(name):
                found[name] = node
            case ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)):
                found[name] = node
    return found


def _origin(file, name):
    if node := defined(file).get(name):
        return node
    imports = (each for each in ast.walk(ast.parse(file.read_text())) if isinstance(each, ast.ImportFrom))
    package, *parts = next(each.module for each in imports if name in (a.name for a in each.names)).split(".")
    path = next(each for each in PACKAGES if each.name == package).joinpath(*parts)
    return _origin(path / "__init__.py" if path.is_dir() else path.with_suffix(".py"), name)


def _described(name, node):
    if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
        yield from ((f"{name}()", each) for each in _signature(node))
    if not isinstance(node, ast.ClassDef):
        return
    yield from ((name, f"({base})") for base in map(ast.unparse, node.bases) if not base.startswith(("_", "msgspec")))
    for member, definition in _definitions(node.body).items():
        if member == "__init__" and name != "Job":  # Only `job()` makes one.
            yield from _described(name, definition)
        elif not member.startswith("_") or member == "__enter__":
            kind = f":{_text(definition.annotation)}" if isinstance(definition, ast.AnnAssign) else ""
            yield name, member + kind
            yield from _described(f"{name}.{member}", definition)
    for each in ast.walk(node):
        match each:
            case ast.Attribute(ast.Name("self"), attribute, ast.Store()) if not attribute.startswith("_"):
                yield name, attribute


def _signature(function):
    """A number is a parameter's place. Those without one go by keyword."""
    given = function.args
    placed = [each for each in given.args if each.arg != "self"]
    defaults = [None] * (len(placed) - len(given.defaults)) + given.defaults
    yield from (f"{n}.{_parameter(*each)}" for n, each in enumerate(zip(placed, defaults, strict=True), 1))
    yield from map(_parameter, given.kwonlyargs, given.kw_defaults)
    yield from (stars + _parameter(each, None) for stars, each in (("*", given.vararg), ("**", given.kwarg)) if each)
    if function.name != "__init__":
        yield f"->{_text(function.returns)}"


def _parameter(parameter, default):
    return f"{parameter.arg}:{_text(parameter.annotation)}" + (f"={_text(default)}" if default else "")


def _text(node):
    return ast.unparse(node).replace(" ", "")
