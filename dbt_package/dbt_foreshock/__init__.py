"""The bridge from dbt's macros to Foreshock. Every dbt command imports this, so it loads nothing else until a run."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from dbt_foreshock import _internals as internals

if TYPE_CHECKING:
    from dbt_foreshock._hook import Hook

__all__ = ["plugins"]


class _Bridge:
    """What macros see as `modules.foreshock`. No fault of Foreshock's own gets past it."""

    def __init__(self) -> None:
        self._hook: Hook | None = None

    def start(self, context: dict[str, Any]) -> str:
        """The report if the run must stop, and otherwise nothing."""
        self._hook = None
        try:
            from dbt_foreshock._setting import read_mode

            mode, complaint = read_mode(*internals.variable(context, "foreshock_on_break"))
            if complaint:
                internals.say(context, complaint, loudly=True)
            if mode == "off":
                return ""
            with internals.light_collector():
                from dbt_foreshock._hook import Hook

                self._hook = Hook(context, mode)
                return self._hook.start()
        except Exception as error:
            _confess(context, error, "NOTHING WAS CHECKED, and dbt goes on")
            return ""

    def preview(self, context: dict[str, Any], request: dict[str, Any]) -> None:
        """For the sensor, to which a fault must get through: it has no run to let go on."""
        from dbt_foreshock._preview import preview

        with internals.light_collector():
            preview(context, request)

    def end(self, context: dict[str, Any], results: Iterable[Any]) -> None:
        hook, self._hook = self._hook, None
        try:
            if hook:
                with internals.light_collector():
                    hook.end(results)
        except Exception as error:
            _confess(context, error, "this run was not recorded")


def _confess(context: dict[str, Any], error: Exception, consequence: str) -> None:
    import traceback

    context["log"](traceback.format_exc())
    cause = f"{type(error).__name__}: {error}"
    internals.say(context, f"FORESHOCK FAILED: {consequence}. {cause}\nThe traceback is in dbt.log.", loudly=True)


plugins = internals.plugins_offering("foreshock", _Bridge())
