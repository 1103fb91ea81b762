"""Options that several commands share, and the printing of a result."""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from ledger.results import Result

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

FORMATS = ("text", "json", "markdown", "csv")
ABOUT_IDS = (
    "ID is a result's id or a digest, whole or as a unique prefix; a file's name; "
    "or @ and the number of a record."
)


def together(*decorators: Decorator) -> Decorator:
    return lambda function: functools.reduce(lambda f, d: d(f), reversed(decorators), function)


ledger_option: Decorator = click.option(
    "--ledger", metavar="DIR", help="The ledger. [default: LEDGER_DIR, or .ledger here or above]"
)
key_option: Decorator = click.option(
    "--key", metavar="NAME|FILE", help="The signing key. [default: LEDGER_KEY, or your stored key]"
)
release_option: Decorator = click.option(
    "--release-dir", metavar="PATH", help="Read this snapshot, archive or release, not the ledger."
)
trust_option: Decorator = click.option(
    "--trust",
    metavar="FILE",
    multiple=True,
    callback=lambda context, parameter, value: value or None,
    help="A public key or allowed_signers file. Any other signer fails.",
)
manifest_option: Decorator = click.option(
    "--manifest", metavar="FILE", help="Use another manifest."
)
cosignature_option: Decorator = click.option(
    "--cosignature", "cosignatures", metavar="FILE", multiple=True, help="An auditor's statement."
)
acknowledge_option: Decorator = click.option(
    "--acknowledge-code-execution",
    is_flag=True,
    help="Let a replay run archived programs and commands, in the sandbox.",
)
worker_options: Decorator = together(
    click.option("--jobs", "-j", type=click.IntRange(1), help="Processes. [default: every core]"),
    click.option("--scheduler", metavar="ADDRESS", help="Work on this Dask cluster."),
)
depth_options: Decorator = together(
    click.option("--full", is_flag=True, help="Also check each result, table and frozen number."),
    click.option(
        "--mode",
        type=click.Choice(["strict", "certification"]),
        help="Also run the steps again: to the same bytes, or to the same tier.",
    ),
    click.option(
        "--tolerance",
        type=float,
        default=1e-6,
        show_default=True,
        help="In Ha, where a strict replay cannot give the same bytes.",
    ),
    click.option("--cross-check", is_flag=True, help="Also ask OpenFermion and PennyLane."),
    acknowledge_option,
    worker_options,
)


def format_option(*more: str) -> Decorator:
    return click.option(
        "--format",
        "form",
        type=click.Choice([*FORMATS, *more]),
        default="text",
        envvar="LEDGER_FORMAT",
        help="[default: LEDGER_FORMAT, or text]",
    )


def prints_result_in(*more: str) -> Decorator:
    """As `prints_result`, with further formats: NAME is the result's method `to_NAME`."""

    def decorate(function: Callable[..., "Result"]) -> Callable[..., Any]:
        @format_option(*more)
        @click.option("--output", metavar="FILE", help="Also write what is printed to a file.")
        @functools.wraps(function)
        def command(*arguments: Any, form: str, output: str | None, **options: Any) -> None:
            report(function(*arguments, **options), form, output)

        return command

    return decorate


prints_result: Decorator = prints_result_in()


def report(result: "Result", form: str, output: str | None = None) -> None:
    """Print a result, and end the command with its exit code."""
    text = str(result) if form == "text" else getattr(result, f"to_{form}")()
    click.echo(text)
    if output:
        from ledger.disk import files

        files.write(Path(output), f"{text}\n".encode())
    click.get_current_context().exit(result.exit_code)
