"""What to rebuild after a change, and the commands that do it. Nothing here runs them."""

from foreshock._refresh.planning import is_additive, plan_for, report_with_plan

__all__ = ["is_additive", "plan_for", "report_with_plan"]
