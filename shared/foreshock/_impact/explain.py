"""The words of the evidence."""

from __future__ import annotations

from collections.abc import Mapping

from foreshock._estate import Doubt, Estate, Node
from foreshock._impact.locate import Remark
from foreshock._readers.stated import is_stated, role_at
from foreshock._sql.bind.frames import ESCAPE, is_python
from foreshock._sql.binding import ROWS, Fault, Reading, Table, split_origin

_UNDER_CONTRACT = {
    "removed": "its contract expects `{expected}`, and its query would not return that column",
    "added": "its query would return `{actual}`, which its contract does not list",
    "retyped": "its contract expects `{expected}`, and its query would return `{actual}`",
}
_INCREMENTAL = {
    "removed": "its table has `{}`, which its query would no longer return",
    "added": "its query would return `{}`, which its table does not have",
    "retyped": "`{}` would no longer have the type that it has in its table",
}
_ESCAPES = {
    "lost": "`{name}` would no longer exist in {source}, and ",
    "added": "{source} would gain `{name}`, and ",
    "retyped": "`{name}` would have another type in {source}, and ",
    "reshaped": "the columns of its frame would change, and ",
    "edited": "",
}


class Explainer:
    """`tables` are those that a change has reshaped."""

    def __init__(self, estate: Estate, tables: Mapping[str, Table] | None = None) -> None:
        self._estate = estate
        self._tables = {} if tables is None else tables

    def name(self, node_id: str) -> str:
        node = self._estate.nodes.get(node_id)
        return node.name if node else node_id

    def fault(self, node: Node, fault: Fault) -> Remark:
        shown = fault.name.lower() if fault.name.isupper() and fault.kind != "case" else fault.name
        if fault.clause == ESCAPE:
            return self._escape(node, fault, shown)
        message, advice = self._describe(node, fault, shown)
        if fault.unless:
            message, advice = f"{message}, unless {fault.unless}", _how_to_settle(node, fault)
        name = "" if fault.name == fault.clause else fault.name
        if fault.query < 0:
            return Remark(node, message, advice, name, near=fault.clause.split()[0])
        if fault.kind == "contract":
            return Remark(node, message, advice, name, is_output=not fault.detail.startswith("removed"))
        return Remark(node, message, advice, name, fault.query, fault.at)

    def _escape(self, node: Node, fault: Fault, name: str) -> Remark:
        source = " and ".join(map(self.name, fault.tables))
        message = _ESCAPES[fault.detail].format(name=name, source=source) + f"its Python code {fault.unless}"
        advice = "check that code, or select the columns that it needs by name before this line"
        return Remark(node, message, advice, "", fault.query, fault.at)

    def _describe(self, node: Node, fault: Fault, name: str) -> tuple[str, str]:
        place = f"`{name}` in {_clause(node, fault.clause, fault.query, fault.at)}"
        match fault.kind:
            case "missing":
                return self._missing(node, fault, name, place)
            case "case":
                return (
                    f"{place} differs in letter case from the column `{fault.detail}`",
                    "quote the name as it is stored",
                )
            case "ambiguous":
                gainers = [self.name(table) for table in fault.tables]
                cause = f", now that {' and '.join(gainers)} has it too" if gainers else ""
                return f"{place} is ambiguous{cause}", "qualify the name with its table"
            case "duplicate":
                return f"its query would return `{name}` twice", "list the columns in place of `*`, or rename one"
            case "width" | "grouping":
                subject = name.upper() if fault.name == fault.clause else place
                return f"{subject} {fault.detail}", "list the columns by name"
            case "type":
                return f"{place} would be {fault.detail}, for which there is no implicit cast", "cast it"
            case "contract":
                return _under_contract(node, fault, name), "keep to the contract, or publish a new version"
            case "schema":
                message = f"{_INCREMENTAL[fault.detail].format(name)} (on_schema_change: {node.on_schema_change})"
                return message, f"rebuild it with `dbt run --select {node.name} --full-refresh`"

    def _missing(self, node: Node, fault: Fault, name: str, place: str) -> tuple[str, str]:
        if fault.query < 0 and node.uses[-1 - fault.query].table == node.id:
            return (
                f"{place} is not among the columns that its query returns",
                f"change {fault.clause}, or keep `{name}`",
            )
        if not fault.tables:
            searched = " or ".join(map(self.name, fault.searched)) or "what it reads"
            return f"{place} is not a column of {searched}", "correct the name, or add the column"
        table = self._tables.get(fault.tables[0])
        source = self.name(fault.tables[0])
        renames = {old: new for new, old in table.renamed_from.items()} if table else {}
        advice = f"stop reading `{name}`, or keep it in {source}"
        if name.lower() in renames:
            advice = f"read `{renames[name.lower()]}` instead, or keep both names in {source} for a while"
        return ". ".join(filter(None, (f"{place} would no longer exist in {source}", fault.detail))), advice

    def reading(self, node: Node, reading: Reading, effect: str) -> Remark:
        """`effect` says what becomes of the column: "whose values can change"."""
        table, column = split_origin(reading.origin)
        if column == ROWS:
            message, name = f"it reads {self.name(table)}{effect}", self._written_name(node, table)
        else:
            clause = _clause(node, reading.clause, reading.query, reading.at)
            message, name = f"`{column}` in {clause} is a column of {self.name(table)}{effect}", column
        if reading.query < 0:
            return Remark(node, message, None, name.rpartition(".")[2], near=reading.clause.split()[0])
        return Remark(node, message, None, name.rpartition(".")[2], reading.query, reading.at)

    def about_input(self, node: Node, table: str, message: str, advice: str | None = None) -> Remark:
        """Points at where the node names that table."""
        return Remark(node, message, advice, self._written_name(node, table))

    def doubt(self, node: Node, table: str, doubt: Doubt) -> Remark:
        message = f"it depends on {self.name(table)}, and {doubt.reason}" if table else doubt.reason
        return self.about_input(node, table, message, doubt.remedy)

    def _written_name(self, node: Node, table: str) -> str:
        return self.name(table).rpartition(".")[2] if table != node.id else ""


def _under_contract(node: Node, fault: Fault, name: str) -> str:
    how, _, actual = fault.detail.partition(" ")
    expected = next((each.type for each in node.declared_columns if each.name.lower() == name.lower()), "")
    typed = (f"{name} {kind.lower()}".strip() for kind in (expected, actual))
    return _UNDER_CONTRACT[how].format_map(dict(zip(("expected", "actual"), typed, strict=True)))


def _clause(node: Node, clause: str, query: int, at: int) -> str:
    if query >= 0 and (defined := node.queries[query].excerpt_at(at)):
        return defined[0].what
    if query >= 0 and is_stated(node.queries[query]):
        return role_at(node.queries[query], at)
    if query >= 0 and is_python(node.queries[query].sql, at):
        return "its Python code"
    return "its hook or config" if query >= 0 and node.queries[query].role == "hook" else clause


def _how_to_settle(node: Node, fault: Fault) -> str:
    if fault.query >= 0 and is_python(node.queries[fault.query].sql, fault.at):
        return "check whether that code runs, and needs the column"
    if fault.detail and fault.kind == "missing":
        return "qualify the name with its table"
    if "CTE" in fault.unless:
        return "remove the CTE that nothing reads"
    catalog = "run `dbt docs generate`, so that every table's columns are known"
    return f"qualify the name with its table, or {catalog}" if "another table" in fault.unless else catalog
