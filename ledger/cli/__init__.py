"""The command line. Each command is a thin shell over a public function, and loads on demand."""

import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

import click

from ledger.cli import streams
from ledger.disk import encoding
from ledger.errors import LedgerError
from ledger.output.text import for_terminal
from ledger.runtime import shadowing
from ledger.versions import PACKAGE

# Under each heading of the help, the modules of this package and the commands that each defines.
COMMANDS = {
    "Record": {"record": "init add import retract", "command": "exec", "steps": "status"},
    "Inspect": {"inspect": "log show why diff", "sql": "sql", "get": "get"},
    "Release": {"freeze": "freeze", "publish": "archive deposit dashboard push pull"},
    "Audit": {"audit": "verify reproduce prove cosign"},
    "This machine": {"machine": "keys doctor"},
    "Quantum chemistry": {
        "chemistry.run": "run",
        "chemistry.exchange": "export submit",
        "chemistry.ranking": "score leaderboard",
    },
    "Programs that models wrote": {"programs": "run-model replay evaluate compare"},
}
_MODULES = {
    name: module
    for section in COMMANDS.values()
    for module, names in section.items()
    for name in names.split()
}
_INTERRUPTED = 130


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _MODULES:
            return None
        defined = vars(import_module(f"ledger.cli.{_MODULES[cmd_name]}")).values()
        return next(c for c in defined if isinstance(c, click.Command) and c.name == cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, section in COMMANDS.items():
            found = [(n, self.get_command(ctx, n)) for n in _MODULES if _MODULES[n] in section]
            with formatter.section(heading):
                formatter.write_dl([(n.ljust(11), c.get_short_help_str(64)) for n, c in found if c])


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(PACKAGE, "--version", prog_name="ledger")
def group() -> None:
    """Record scientific results so that each carries its own proof.

    A command exits with 0 if all holds, with 1 if a check failed or the data is bad, with 2 for bad
    usage, and with 3 if nothing failed but a check could not be made.
    """


def execute(arguments: Sequence[str] | None = None) -> int:
    """Run one command line, and return its exit code. A fault is printed as one line on stderr."""
    try:
        encoding.require_utf8_arguments(sys.argv[1:] if arguments is None else arguments)
        with shadowing.explained():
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
        message = str(error.strerror or error)
        if isinstance(error.filename, str | os.PathLike):
            message += f": {os.fsdecode(error.filename)}"
        return _fail(message, 1)


def main() -> NoReturn:
    streams.prepare()
    code = execute()
    if fault := streams.output_fault():
        code = _fail(fault, code or 1)
    gc.freeze()  # The process is ending, so a last collection would only cost time.
    sys.exit(code)


def _fail(message: str, code: int) -> int:
    click.echo(f"ledger: {for_terminal(message)}", err=True)
    return code
