"""A seeded dbt project of any size, shaped like the ones that teams write."""

from bench.generator.layers import Layout, generate

__all__ = ["Layout", "generate"]
