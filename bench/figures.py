"""What a group of measurements is given, and what it gives back."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from bench.project import Project

MEMORY_LIMIT_MB = 500


@dataclass(frozen=True)
class Bench:
    project: Project
    repeats: int
    scratch: Path
    """An empty folder, removed afterwards."""


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    unit: str
    """Printed straight after the value."""
    limit: float | None
    """None for a figure that is reported without a target."""
    detail: str

    @property
    def missed(self) -> bool:
        return self.limit is not None and self.value > self.limit

    def __str__(self) -> str:
        value = f"{self.value:.{2 if self.unit == 'x' else 1}f}{self.unit}"
        target = "" if self.limit is None else f"<= {self.limit:g}{self.unit}"
        verdict = "" if self.limit is None else "MISSED" if self.missed else "met"
        return f"{self.name:<44}{value:>9}  {target:<10}{verdict:<8}{self.detail}"


def ratio(name: str, ours: float, theirs: float, limit: float | None = None) -> Figure:
    return Figure(name, ours / theirs, "x", limit, f"{ours:.2f} s against {theirs:.2f} s")


def memory(name: str, megabytes: float, detail: str = "") -> Figure:
    return Figure(name, megabytes, " MB", MEMORY_LIMIT_MB, detail)
