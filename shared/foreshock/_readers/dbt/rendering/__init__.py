"""Renders a node's Jinja from the macros in a manifest, without dbt and without a warehouse. Imports jinja2."""

from foreshock._readers.dbt.rendering.templates import DbtTemplates

__all__ = ["DbtTemplates"]
