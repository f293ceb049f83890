"""The `policy:` section: what fails `foreshock check`."""

from __future__ import annotations

from typing import Annotated, Literal

import msgspec

from foreshock.models import Verdict


class Rule(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """A stricter threshold for the nodes that have one of the values of each key that is given."""

    tag: tuple[str, ...] = ()
    """dbt tags."""
    group: tuple[str, ...] = ()
    """dbt groups."""
    access: tuple[Literal["public", "protected", "private"], ...] = ()
    """Access levels of dbt models."""
    applies_to: Literal["either", "changed", "consumer"] = "either"
    """Which node must match: the changed one, the consumer, or either."""
    fail_on: Verdict
    """The mildest verdict that fails under this rule."""

    def __post_init__(self) -> None:
        if not (self.tag or self.group or self.access):
            raise ValueError("a rule needs a `tag`, a `group` or an `access`.")


class Policy(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    fail_on: Verdict = Verdict.BREAKS
    """The mildest verdict that fails."""
    rules: tuple[Rule, ...] = ()
    """Stricter thresholds by tag, group or access."""
    review_above: Annotated[int, msgspec.Meta(ge=0)] | None = None
    """With more consumers affected than this, their owners must approve."""
    advisory: Literal["warn", "fail"] = "warn"
    """For consumers that only warn elsewhere: logged queries, and fields that are shown nowhere."""
