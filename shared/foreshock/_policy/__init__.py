"""What to do about verdicts. The engine states facts; this layer decides which of them matter."""

from foreshock._policy.threshold import THRESHOLDS, fails

__all__ = ["THRESHOLDS", "fails"]
