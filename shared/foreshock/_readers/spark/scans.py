"""The columns that one scan fetches, and those by which its source filters."""

from __future__ import annotations

import re

from foreshock._readers.spark.plans import Operator
from foreshock._readers.spark.tables import Table, scanned
from foreshock._readers.spark.text import is_cut, length, listed, struct_fields
from foreshock._readers.stated import Read

_WORKED_OUT_BY_SOURCE = re.compile(r"(agg_func|group_col)_\d+|_metadata|_tmp_metadata_row_index")
_PUSHED = re.compile(r"\b(?:Is(?:Not)?Null|Equal\w+|(?:Greater|Less)Than\w*|In|(?:Collated)?String\w+)\(`?([^,()`.]+)")
_WORD = re.compile(r"'(?:[^']|'')*'|`([^`]+)`|(?<![\w.])([^\W\d]\w*)(?![\w(])")
_KEYWORDS = re.compile(
    r"IS|NOT|NULL|AND|OR|IN|LIKE|ESCAPE|CASE|WHEN|THEN|ELSE|END|AS|ASC|DESC|NULLS|FIRST|LAST|DISTINCT|ORDER|BY|LIMIT"
    r"|TRUE|FALSE|true|false|null"
)


class Scan:
    def __init__(self, operator: Operator) -> None:
        fields = operator.fields
        is_bookkeeping = "_delta_log" in fields.get("Location", "")
        self.table = Table() if is_bookkeeping else scanned(operator)
        self.names = tuple(filter(None, (self.table.name, *self.table.others)))
        lists = [fields["Output"]] if "Output" in fields else operator.arguments
        self.shown = [item for each in lists for item in listed(each) if "#" in item or is_cut(item)]
        self.partition_filters = _partition_filters(operator)

        schema = struct_fields(fields.get("ReadSchema", ""))
        self.fetched = self.reads(*schema or ())
        # A file scan's filters are repeated by the operator above it.
        pushed, are_cut = ([], False) if "Location" in fields else _pushed_columns(operator)
        self.rows = self.reads(*pushed) | {Read(name, ()) for name in self.names}

        # The schema leaves out partition columns, so it must be as long as the list that it stands in for.
        hides_columns = any(map(is_cut, self.shown)) and (schema is None or len(schema) < length(self.shown))
        gaps = {
            "location": self.table.is_cut,
            "source": not (self.names or self.table.is_cut),
            "fields": are_cut or hides_columns,
        }
        self.gaps = {gap for gap, applies in gaps.items() if applies and not is_bookkeeping}

    def reads(self, *columns: str) -> frozenset[Read]:
        stored = (each for each in columns if each and not _WORKED_OUT_BY_SOURCE.fullmatch(each))
        return frozenset(Read(table, (column,)) for column in stored for table in self.names)


def _partition_filters(scan: Operator) -> str:
    if scan.name.startswith("Scan hive"):
        return " ".join(each for each in scan.arguments[1:] if each.startswith("["))
    return scan.fields.get("PartitionFilters", "")


def _pushed_columns(scan: Operator) -> tuple[list[str], bool]:
    """The columns by which the source itself filters, groups or sorts, and whether their list is cut."""
    texts = [text for label, text in scan.fields.items() if label.startswith("Pushed")]
    texts += re.findall(r"\[filters=(.*?)(?:, groupedBy=|\])", scan.text)
    names = []
    for text in texts:
        words = (quoted or bare for quoted, bare in _WORD.findall(text))
        names += _PUSHED.findall(text) or [word for word in words if word and not _KEYWORDS.fullmatch(word)]
    return names, any(text.endswith("...") for text in texts)
