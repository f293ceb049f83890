"""A change goes in and verdicts come out. Lineage, what-if questions and real diffs are all one mechanism."""

from foreshock._impact.diff import compare
from foreshock._impact.outcome import Finding, Outcome
from foreshock._impact.what_if import what_if
from foreshock._impact.world import Prepare, World

__all__ = ["Finding", "Outcome", "Prepare", "World", "compare", "what_if"]
