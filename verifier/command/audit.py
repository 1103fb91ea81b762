"""Checks a recorded command, whose only claim is that its inputs gave its outputs.

At the level `full`, nothing runs: the declaration must agree with the recorded inputs and outputs.
At `strict`, the command runs again on the stored inputs alone, and must write the same bytes.
The level `certification` does not apply, because a command earns no tier.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path

from ledger.checks import Check, Status, from_error
from ledger.errors import LedgerError, UnavailableError, UsageError, failing_closed
from ledger.formats.command import commands
from ledger.formats.command.commands import Command, Rerun
from ledger.kinds import Audit
from ledger.output.text import count
from ledger.records import Record

Runner = Callable[[Command, Mapping[str, Path], Sequence[str], float], Rerun]
"""Runs a command again, given its input files, its recorded software and a limit in seconds."""

BASE_SECONDS = 300
SLOWDOWN = 10
MAX_SECONDS = 7 * 24 * 3600


def check(audit: Audit, runner: Runner) -> Iterator[Check]:
    """Prove that each command is declared in full and, if strict, that it gives its outputs."""
    mode = audit.options.mode
    if audit.records and mode == "strict" and not audit.options.acknowledge_code_execution:
        raise UsageError(
            "--mode strict runs the recorded commands again, in a sandbox: "
            "allow that with --acknowledge-code-execution"
        )
    for record in audit.records:
        try:
            command = Command.of(record)
        except LedgerError as error:
            yield from_error(record.label, "command", error)
            continue
        detail = "declared in full; only --mode strict shows that its inputs give its outputs"
        yield Check(record.label, "command", Status.OK, "declared in full" if mode else detail)
        if mode == "certification":
            yield Check(record.label, mode, Status.NOT_APPLICABLE, "a command earns no tier")
        elif mode == "strict":
            yield from _replay(record, command, audit, runner)


def compare(record: Record, command: Command, rerun: Rerun) -> Iterator[Check]:
    """Prove that the rerun exited with 0, and that SHA-256(output) equals the recorded digest."""
    made = {name: digest for name, digest in record.outputs.items() if name != commands.LOG}
    compared = [name for name in made if command.compares(name)]
    drift = _drift(_software(record), rerun.software)
    if rerun.exit_code is None:
        yield Check(record.label, "strict", Status.SKIPPED, "it ran past its time limit")
        return
    if rerun.exit_code:
        said = f" ({rerun.last_words})" if rerun.last_words else ""
        faults = [f"on its declared inputs alone, it exits with {rerun.exit_code}{said}"]
    else:
        faults = list(_differences(command, made, rerun.outputs))
    for fault in faults:
        yield Check(record.label, "strict", Status.FAILED, f"{fault}; {drift}" if drift else fault)
    if compared and not faults:
        same = f"{count(len(compared), 'output')} with the same bytes"
        yield Check(record.label, "strict", Status.OK, f"{same}, though {drift}" if drift else same)
    for path in command.not_compared:
        yield Check(record.label, "strict", Status.WARNING, f"{path} is declared not compared")


def _differences(
    command: Command, recorded: Mapping[str, str], replayed: Mapping[str, str]
) -> Iterator[str]:
    for name in filter(command.compares, sorted(recorded.keys() | replayed.keys())):
        if name not in replayed:
            yield f"it did not write {name}"
        elif name not in recorded:
            yield f"it also wrote {name}"
        elif replayed[name] != recorded[name]:
            yield f"{name} hashes to {replayed[name][:12]}, not {recorded[name][:12]}"
    for path in command.not_compared:
        if not any(commands.within(name, [path]) for name in replayed):
            yield f"it did not write {path}"


def _replay(record: Record, command: Command, audit: Audit, runner: Runner) -> list[Check]:
    try:
        if record.version != commands.VERSION:
            raise UnavailableError(f"version {record.version} needs a newer artifact-ledger")
        with failing_closed():
            inputs = {name: audit.path(digest) for name, digest in record.inputs.items()}
            rerun = runner(command, inputs, _software(record), _seconds(record))
    except LedgerError as error:
        return [from_error(record.label, "strict", error)]
    except OSError as error:
        detail = f"it could not run: {error.strerror}"
        return [Check(record.label, "strict", Status.SKIPPED, detail)]
    return list(compare(record, command, rerun))


def _software(record: Record) -> list[str]:
    stated = record.environment.get(commands.SOFTWARE)
    return list(map(str, stated)) if isinstance(stated, list) else []


def _seconds(record: Record) -> float:
    took = datetime.fromisoformat(record.finished) - datetime.fromisoformat(record.started)
    return min(BASE_SECONDS + SLOWDOWN * max(took.total_seconds(), 0), MAX_SECONDS)


def _drift(recorded: Sequence[str], here: Sequence[str]) -> str:
    lacking = sorted(set(recorded) - set(here))
    more = f" and {len(lacking) - 3} more" if len(lacking) > 3 else ""
    return f"it was recorded with {', '.join(lacking[:3])}{more}, not found here" if lacking else ""
