"""`foreshock completion`."""

from __future__ import annotations

import click

from foreshock._cli import options, output
from foreshock._cli.groups import COMPLETE_VARIABLE


@click.command(short_help="Print the script that completes commands, tables and columns in a shell.")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"], case_sensitive=False))
@options.as_json
@options.project_dir
def completion(shell: str, as_json: bool, project_dir: str) -> None:
    """Print the script that makes Tab complete commands, options, tables and columns.

    Put your shell's line below in its start-up file. Names come from the project that you are in when you press Tab.

    \b
    Examples:
      eval "$(foreshock completion bash)"    # ~/.bashrc, for bash 4.4 or later
      eval "$(foreshock completion zsh)"     # ~/.zshrc, after compinit
      foreshock completion fish | source     # ~/.config/fish/config.fish
    """
    from click.shell_completion import get_completion_class

    completer = get_completion_class(shell)
    assert completer
    script = completer(click.get_current_context().find_root().command, {}, "foreshock", COMPLETE_VARIABLE).source()
    if as_json:
        output.print_data({"shell": shell, "script": script})
    else:
        click.echo(script)
