"""Checks a recorded command, whose only claim is that its inputs gave its outputs.

At the level `full`, nothing runs: the declaration must agree with the recorded inputs and outputs.
At `strict`, the command runs again on the stored inputs alone, and must write the same bytes.
A command earns no tier, so `certification` asks the same of it.

A replay that goes wrong is skipped, and not failed, if this machine lacks recorded packages that
can be the cause: any of them if the command stopped with an error, and otherwise those that the
command or its scripts name.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from ledger.checks import Check, Doubt, Standing, Status, from_error
from ledger.errors import LedgerError, UnavailableError, UsageError, failing_closed
from ledger.formats.command import commands
from ledger.formats.command.commands import Command, Rerun
from ledger.kinds import Audit, Read
from ledger.output.text import count
from ledger.records import Record
from ledger.runtime import packages
from ledger.runtime.packages import Package

Runner = Callable[[Command, Mapping[str, Path], Sequence[str], float], Rerun]
"""Runs a command again, given its input files, its recorded software and a limit in seconds."""

BASE_SECONDS = 300
SLOWDOWN = 10
MAX_SECONDS = 7 * 24 * 3600

_LARGEST_SCRIPT = 2**20
_MOST_SCRIPTS = 200
_MOST_ADVISED = 12


def check(audit: Audit, runner: Runner) -> Iterator[Check]:
    """Prove that each command is declared in full and, in a replay, that it gives its outputs."""
    mode = audit.options.mode
    if audit.records and mode and not audit.options.acknowledge_code_execution:
        raise UsageError(
            f"--mode {mode} runs the recorded commands again, in a sandbox: "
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
        if mode and record.index in audit.abandoned:
            detail = (
                f"record {audit.abandoned[record.index]} superseded it, and nothing rests on it"
            )
            yield Check(record.label, mode, Status.NOT_APPLICABLE, detail)
        elif mode:
            checks = replay(record, command, audit.path, runner)
            yield from (replace(found, check=mode) for found in checks)


def doubts(record: Record, read: Read) -> Iterator[Doubt]:
    """Name each output that a replay does not compare, since no replay can then confirm it."""
    if not record.parameters.get("not_compared"):
        return
    command = Command.of(record)
    for name in record.outputs:
        if not command.compares(name):
            yield Doubt(Standing.RECORDED, f"{name} is declared not compared", output=name)


def replay(
    record: Record, command: Command, path: Callable[[str], Path], runner: Runner
) -> list[Check]:
    """Run a command again on its stored inputs, which `path` finds, and judge what it gave."""
    try:
        if record.version != commands.VERSION:
            raise UnavailableError(f"version {record.version} needs a newer artifact-ledger")
        with failing_closed():
            inputs = {name: path(digest) for name, digest in record.inputs.items()}
            rerun = runner(command, inputs, commands.software(record), _seconds(record))
            return list(compare(record, command, rerun, inputs))
    except LedgerError as error:
        return [from_error(record.label, "strict", error)]
    except OSError as error:
        detail = f"it could not run: {error.strerror}"
        return [Check(record.label, "strict", Status.SKIPPED, detail)]


def compare(
    record: Record, command: Command, rerun: Rerun, inputs: Mapping[str, Path]
) -> Iterator[Check]:
    """Prove that the rerun exited with 0, and that SHA-256(output) equals the recorded digest."""
    made = {name: digest for name, digest in record.outputs.items() if name != commands.LOG}
    compared = [name for name in made if command.compares(name)]
    recorded = commands.software(record)
    drift = _drift(recorded, rerun.software)
    if rerun.exit_code is None:
        yield Check(record.label, "strict", Status.SKIPPED, "it ran past its time limit")
        return
    if rerun.exit_code:
        said = f" ({rerun.last_words})" if rerun.last_words else ""
        faults = [f"on its declared inputs alone, it exits with {rerun.exit_code}{said}"]
    else:
        faults = list(_differences(command, made, rerun.outputs))
    if faults and (lacking := packages.lacking(recorded, rerun.software)):
        named = _named(lacking, command, inputs, rerun.last_words)
        if named or rerun.exit_code:
            detail = f"{_advice(named, lacking)} Without them: {faults[0]}"
            yield Check(record.label, "strict", Status.SKIPPED, detail)
            return
    for fault in faults:
        yield Check(record.label, "strict", Status.FAILED, f"{fault}; {drift}" if drift else fault)
    if compared and not faults:
        same = f"{count(len(compared), 'output')} with the same bytes"
        yield Check(record.label, "strict", Status.OK, f"{same}, though {drift}" if drift else same)
    for path in command.not_compared:
        yield Check(record.label, "strict", Status.WARNING, f"{path} is declared not compared")


def _named(
    lacking: Sequence[Package], command: Command, inputs: Mapping[str, Path], last_words: str
) -> list[Package]:
    """Pick the packages whose names occur in the command, its small inputs or its last words."""
    by_size = sorted(inputs.values(), key=lambda path: path.stat().st_size)[:_MOST_SCRIPTS]
    scripts = [path.read_bytes() for path in by_size if path.stat().st_size <= _LARGEST_SCRIPT]
    text = " ".join([*command.argv, last_words, *(s.decode(errors="replace") for s in scripts)])
    words = {packages.key(word) for word in re.findall(r"\w+", text)}
    words |= {packages.key(word) for word in re.findall(r"[\w.]+", text)}
    return [package for package in lacking if packages.key(package.name) in words]


def _advice(named: Sequence[Package], lacking: Sequence[Package]) -> str:
    first = [*named, *(package for package in lacking if package not in named)][:_MOST_ADVISED]
    rest = (
        " The files that ledger get --tree writes list the rest." if lacking[len(first) :] else ""
    )
    return (
        f"this machine lacks {count(len(lacking), 'recorded package')}. "
        f"Install with `{packages.install_command(first)}`.{rest}"
    )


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


def _seconds(record: Record) -> float:
    took = datetime.fromisoformat(record.finished) - datetime.fromisoformat(record.started)
    return min(BASE_SECONDS + SLOWDOWN * max(took.total_seconds(), 0), MAX_SECONDS)


def _drift(recorded: Sequence[str], here: Sequence[str]) -> str:
    lacking = sorted(set(recorded) - set(here))
    more = f" and {len(lacking) - 3} more" if len(lacking) > 3 else ""
    return f"it was recorded with {', '.join(lacking[:3])}{more}, not found here" if lacking else ""
