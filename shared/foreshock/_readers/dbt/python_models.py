"""What a Python model reads."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from foreshock._estate import Doubt, Query
from foreshock._readers.dbt.config import Reads
from foreshock._readers.dbt.template import Scope, sql_name

if TYPE_CHECKING:
    from foreshock._readers.frames import Call, Given, Kind, Program, Value

_REMEDY = "check its code for the column"
_KINDS: dict[str, Kind] = {"duckdb": "duckdb", "snowflake": "snowpark", "postgres": "pandas", "redshift": "pandas"}


def read_python_model(scope: Scope, code: str, reads: Reads) -> None:
    from foreshock._readers.frames import Unreadable

    model = _Model(scope, code.removeprefix("\ufeff"))
    try:
        queries = [model.query(incremental=False)]
        if scope.resource.settings.get("materialized") == "incremental" and "is_incremental" in code:
            queries.append(replace(model.query(incremental=True), role="increment"))
        if unread := [key for key in scope.resource.parents if key in scope.tables and key not in model.read]:
            raise Unreadable(f"reads {scope.tables[unread[0]].name} where Foreshock cannot follow")
        reads.queries += queries
    except Unreadable as error:
        reads.doubt = Doubt(f"its Python code {error}", _REMEDY)
    except Exception as error:  # One odd model must not hide the verdicts on all the others.
        reads.doubt = Doubt(f"its Python code could not be read ({type(error).__name__})", _REMEDY)


class _Model:
    def __init__(self, scope: Scope, code: str) -> None:
        self._scope, self._code = scope, code
        resource = scope.resource
        self._start = scope.files.text_holding(
            scope.files.path(resource.package_name, resource.original_file_path), code
        ).find(code)
        is_bigframes = resource.settings.get("submission_method") == "bigframes"
        self._kind: Kind = "pandas" if is_bigframes else _KINDS.get(scope.adapter, "spark")
        self.read: set[str] = set()

    def query(self, incremental: bool) -> Query:
        from foreshock._readers.frames import Call, Program, Unreadable, session

        program = Program(self._code, self._scope.adapter, self._start)
        program.variables["spark"] = connection = session(program, self._kind)
        program.run()
        if "model" not in program.variables:
            raise Unreadable("defines no function `model`")
        call = Call("model", self._start, [self._dbt(program, incremental), connection])
        return program.result(program.invoke(program.variables["model"], call))

    def _dbt(self, program: Program, incremental: bool) -> Given:
        from foreshock._readers.frames import Const, Given, Unreadable, unknown

        scope, settings = self._scope, self._scope.resource.settings

        def table(call: Call) -> Value:
            given = [*(("", each) for each in call.args), *((f"{name}=", each) for name, each in call.kwargs.items())]
            written = ", ".join(f"{name}{getattr(each, 'value', None)!r}" for name, each in given)
            if not (key := scope.table(f"{call.name}({written})")):
                raise Unreadable(f"has a `{call.name}` that Foreshock cannot match to a table")
            self.read.add(key)
            return program.table(sql_name(scope.tables[key]), self._kind, call.at)

        def setting(among: Any) -> Given:
            def get(call: Call) -> Value:
                name = str(call.constant(0, "key"))
                value = among.get(name) if isinstance(among, dict) else None
                # What YAML works out from the target or the environment may differ in production.
                is_fixed = "{" not in str((scope.resource.unrendered_config or {}).get(name, ""))
                return Const(value, call.at) if is_fixed and isinstance(value, str | int | float) else unknown(name)

            return Given("get", call=get)

        config = {"get": setting(settings), "meta_get": setting(settings.get("meta"))}
        members: dict[str, Value] = {
            "ref": Given("ref", call=table),
            "source": Given("source", call=table),
            "config": Given("config", config, lambda _: Const(None)),
            "this": Const(sql_name(scope.resource)),
            "is_incremental": Const(incremental),
        }
        return Given("dbt", members)
