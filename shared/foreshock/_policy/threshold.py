"""The one threshold that every gate shares."""

from __future__ import annotations

from foreshock.errors import ForeshockError
from foreshock.models import Verdict

THRESHOLDS = tuple(verdict.value for verdict in Verdict)


def fails(verdict: Verdict | str, fail_on: Verdict | str = Verdict.BREAKS) -> bool:
    """Whether `verdict` is `fail_on` or graver."""
    if str(fail_on).lower() not in THRESHOLDS:
        raise ForeshockError(f"`{fail_on}` is not a verdict. Fail on one of: {', '.join(THRESHOLDS)}.")
    return Verdict(verdict).gravity >= Verdict(str(fail_on).lower()).gravity
