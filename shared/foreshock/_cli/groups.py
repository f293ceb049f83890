"""A group whose commands each live in the module of their name, which loads only when it is used."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any

import click

COMPLETE_VARIABLE = "_FORESHOCK_COMPLETE"
"""click's name for it, given that the program is `foreshock`."""


class LazyGroup(click.Group):
    """`sections` are the commands under each heading of the help. `prefix` starts their modules' names."""

    def __init__(self, *args: Any, sections: Mapping[str, Sequence[str]], prefix: str = "", **settings: Any) -> None:
        super().__init__(*args, **settings)
        self._sections, self._prefix = sections, prefix

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for names in self._sections.values() for name in names]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        name = self._prefix + cmd_name.replace("-", "_")
        command: click.Command = getattr(import_module(f"foreshock._cli.{name}"), name)
        if ctx.resilient_parsing:
            from foreshock._cli.completing import teach

            for each in (command, *getattr(command, "commands", {}).values()):
                teach(each)
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        known = self.list_commands(ctx)
        if args[0] not in known and not args[0].startswith("-") and not ctx.resilient_parsing:
            from difflib import get_close_matches

            close = get_close_matches(args[0].lower(), known, 1)
            hint = f" Did you mean `{ctx.command_path} {close[0]}`?" if close else ""
            ctx.fail(f"No such command {args[0]!r}.{hint}")
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        room = max(map(len, self.list_commands(ctx)))
        for heading, names in self._sections.items():
            commands = ((name, self.get_command(ctx, name)) for name in names)
            with formatter.section(heading):
                formatter.write_dl(
                    [(name.ljust(room), each.get_short_help_str(120)) for name, each in commands if each]
                )
