"""What several commands share: their common options, and the printing of a result."""

import functools
import json
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ledger.output.progress import note
from ledger.output.text import for_markdown, for_terminal

if TYPE_CHECKING:
    from ledger.results import Result

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

FORMATS = ("text", "json", "markdown", "csv")
ABOUT_IDS = (
    "ID is a result's id or a digest, whole or as a unique prefix. It can also be a file's name, "
    "or @ and the number of a record."
)


def command(
    name: str | None = None, *, formats: Sequence[str] = (), **settings: Any
) -> Callable[[Callable[..., Any]], click.Command]:
    """Make a command that prints the result of a function, and takes --format and --output.

    Each of the further `formats` needs a method `to_NAME` on the result. `settings` go to click.
    """

    def decorate(function: Callable[..., "Result"]) -> click.Command:
        @functools.wraps(function)
        def run(form: str, output: str | None, **given: Any) -> None:
            report(function(**given), form, output)

        made: click.Command = click.command(name, **settings)(run)
        format_option(*formats)(made)
        click.option("--output", metavar="FILE", help="Also write the report to this file.")(made)
        return made

    return decorate


def report(result: "Result", form: str, output: str | None = None) -> None:
    """Print a result, and end the command with its exit code."""
    text = str(result) if form == "text" else getattr(result, f"to_{form}")()
    click.echo(text)
    is_one_stream = _is_one_stream()
    for line in result.asides(form):
        if not (is_one_stream and _holds(text, line.removeprefix("warning: "))):
            note(line)
    if output:
        from ledger.disk import files

        files.write(Path(output), f"{text}\n".encode())
    click.get_current_context().exit(result.exit_code)


def _is_one_stream() -> bool:
    """Tell whether stdout and stderr end in the same terminal, pipe or file."""
    if sys.stdout.isatty() and sys.stderr.isatty():
        return True
    try:
        first, second = os.fstat(sys.stdout.fileno()), os.fstat(sys.stderr.fileno())
    except OSError:  # A program has put buffers in their place.
        return False
    return bool(first.st_ino) and os.path.samestat(first, second)  # Windows numbers no pipe.


def _holds(report: str, message: str) -> bool:
    """Tell whether a report already says this, as text, Markdown or JSON would spell it."""
    spellings = (for_terminal(message), for_markdown(message), json.dumps(message)[1:-1])
    return any(spelling in report for spelling in spellings)


def flag(name: str, help: str) -> Decorator:
    """Make an option that takes no value."""
    return click.option(name, is_flag=True, help=help)


def number(name: str, default: float, help: str, type: type | None = None) -> Decorator:
    """Make an option that takes a number, by default of the same type as its default value."""
    return click.option(name, type=type, default=default, show_default=True, help=help)


def together(*decorators: Decorator) -> Decorator:
    """Combine options, which the help then lists in this order."""
    return lambda function: functools.reduce(lambda f, d: d(f), reversed(decorators), function)


def format_option(*more: str) -> Decorator:
    return click.option(
        "--format",
        "form",
        type=click.Choice([*FORMATS, *more]),
        default="text",
        envvar="LEDGER_FORMAT",
        help="Print the report in this format. [default: LEDGER_FORMAT, or text]",
    )


ledger: Decorator = click.option(
    "--ledger", metavar="DIR", help="Use this ledger. [default: LEDGER_DIR, or the nearest .ledger]"
)
key: Decorator = click.option(
    "--key", metavar="NAME|FILE", help="Sign with this key. [default: LEDGER_KEY, or your own key]"
)
release: Decorator = click.option(
    "--release-dir", metavar="PATH", help="Read this snapshot, archive or release, not the ledger."
)
reading = together(release, ledger)
writing = together(ledger, key)
trust: Decorator = click.option(
    "--trust",
    metavar="FILE",
    multiple=True,
    callback=lambda context, parameter, value: value or None,
    help="Accept only the signers in this public key or allowed_signers file.",
)
manifest: Decorator = click.option(
    "--manifest", metavar="FILE", help="Check the release's files against this list, not its own."
)
cosignature: Decorator = click.option(
    "--cosignature", "cosignatures", metavar="FILE", multiple=True, help="Check this co-signature."
)
acknowledge = flag("--acknowledge-code-execution", "Allow stored code to run, in the sandbox.")
workers = together(
    click.option(
        "--jobs", "-j", type=click.IntRange(1), help="Use this many processes. [default: all cores]"
    ),
    click.option("--scheduler", metavar="ADDRESS", help="Do the work on this Dask cluster."),
)
