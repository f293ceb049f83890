"""Walks over the graph, from table to table and from column to column, and how two graphs differ."""
