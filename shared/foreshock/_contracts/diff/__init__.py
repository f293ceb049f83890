"""How two versions of a contract differ."""

from __future__ import annotations

from foreshock._contracts.diff.comparison import compare

__all__ = ["compare"]
