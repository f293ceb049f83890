"""What exists: tables, the jobs that read and write them, and their owners. Facts only, no judgement."""

from foreshock._estate.facts import Cell, Column, Doubt, Mention, Node, Query, Use
from foreshock._estate.graph import Estate
from foreshock._estate.names import TableName, split_name, table_name

__all__ = [
    "Cell",
    "Column",
    "Doubt",
    "Estate",
    "Mention",
    "Node",
    "Query",
    "TableName",
    "Use",
    "split_name",
    "table_name",
]
