"""What the user wants done about a break."""

from __future__ import annotations

import os

_MODES = ("fail", "warn", "off")


def read_mode(from_command_line: object, from_project: object) -> tuple[str, str]:
    """The mode, and a complaint if the value is not one. A bad value means `fail`: a typo never opens the gate."""
    settings = (
        ("--vars foreshock_on_break", from_command_line),
        ("FORESHOCK_ON_BREAK", os.environ.get("FORESHOCK_ON_BREAK", "").strip() or None),
        ("the var foreshock_on_break", from_project),
    )
    for name, value in settings:
        if value is None:
            continue
        # YAML reads a bare `off` as false.
        mode = "off" if value is False else str(value).strip().lower()
        if mode in _MODES:
            return mode, ""
        return "fail", f"Foreshock: {name} is `{value}`, but must be fail, warn or off. Using fail."
    return "fail", ""
