"""Prints docs/commands.md from the commands' own help."""

from collections.abc import Iterator

import click

from ledger.cli import group

HEADING = """# Command reference

Each command's `--help`. [Python and scripts](api.md) gives the exit codes and JSON keys.
"""


def sections(command: click.Command, context: click.Context) -> Iterator[str]:
    yield f"## {context.command_path}\n\n```text\n{command.get_help(context)}\n```\n"
    if isinstance(command, click.Group):
        for name in command.list_commands(context):
            if child := command.get_command(context, name):
                yield from sections(child, click.Context(child, context, name))


if __name__ == "__main__":
    top = click.Context(group, info_name="ledger", terminal_width=96)
    print("\n".join([HEADING, *sections(group, top)]), end="")
