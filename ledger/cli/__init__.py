"""The command line. Each command is a thin shell over a public function, and loads on demand."""

import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

import click

from ledger.errors import LedgerError
from ledger.output.text import for_terminal
from ledger.versions import PACKAGE

# A command is `command` in the module of its name, with _ for -, and `import_` for `import`.
COMMANDS = {
    "Record": [
        "init",
        "keys",
        "add",
        "get",
        "run",
        "exec",
        "submit",
        "import",
        "retract",
        "run-model",
        "replay",
    ],
    "Inspect": [
        "log",
        "show",
        "why",
        "diff",
        "sql",
        "score",
        "leaderboard",
        "export",
        "dashboard",
        "evaluate",
        "compare",
        "doctor",
    ],
    "Release": [
        "freeze",
        "archive",
        "deposit",
        "push",
        "pull",
    ],
    "Audit": [
        "verify",
        "reproduce",
        "prove",
        "cosign",
    ],
}
_INTERRUPTED = 130


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for names in COMMANDS.values() for name in names]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        module = "import_" if cmd_name == "import" else cmd_name.replace("-", "_")
        command: click.Command = import_module(f"ledger.cli.{module}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, names in COMMANDS.items():
            found = [(name, self.get_command(ctx, name)) for name in names]
            with formatter.section(heading):
                formatter.write_dl([(n.ljust(11), c.get_short_help_str(64)) for n, c in found if c])


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(PACKAGE, "--version", prog_name="ledger")
def group() -> None:
    """Record scientific results so that each carries its own proof.

    Exit codes: 0, all holds; 1, a check failed or the data is bad; 2, bad usage; 3, nothing
    failed, but a check could not be made.
    """


def execute(arguments: Sequence[str] | None = None) -> int:
    """Run one command line, and give its exit code. A fault is one line on stderr."""
    try:
        return int(group.main(arguments, "ledger", standalone_mode=False) or 0)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message(), err=True)
        return error.exit_code
    except click.ClickException as error:
        return _fail(" ".join(error.format_message().split()), error.exit_code)
    except LedgerError as error:
        return _fail(str(error), error.exit_code)
    except (click.Abort, KeyboardInterrupt):
        return _fail("interrupted", _INTERRUPTED)
    except MemoryError:
        return _fail("out of memory", 1)
    except OSError as error:
        place = (
            f": {os.fsdecode(error.filename)}"
            if isinstance(error.filename, str | os.PathLike)
            else ""
        )
        return _fail(f"{error.strerror or error}{place}", 1)


def main() -> NoReturn:
    sys.exit(execute())


def _fail(message: str, code: int) -> int:
    click.echo(f"ledger: {for_terminal(message)}", err=True)
    return code
