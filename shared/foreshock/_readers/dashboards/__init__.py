"""What all dashboard tools have in common: datasets, fields and charts, and the nodes that they become."""

from foreshock._readers.dashboards.model import (
    Alias,
    Chart,
    ColumnOf,
    Dataset,
    Field,
    FieldRef,
    Part,
    Place,
    Rows,
    call,
)
from foreshock._readers.dashboards.nodes import nodes_of

__all__ = ["Alias", "Chart", "ColumnOf", "Dataset", "Field", "FieldRef", "Part", "Place", "Rows", "call", "nodes_of"]
