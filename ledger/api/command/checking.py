"""`ledger exec --check`: replays a command that was just recorded, and names the remedies."""

import os
import re
import shlex
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path

from ledger.api.workspace import Workspace
from ledger.checks import Check, Status, exit_code
from ledger.disk import names
from ledger.formats.command import commands
from ledger.formats.command.commands import Command, Rerun, within
from ledger.records import Record
from producers.command import replaying
from verifier.command import audit

CLOCK_SECONDS = 3
"""A replay starts this long after the recorded end, which is rounded down to a whole second.

A ZIP file, such as a workbook, keeps time in steps of two seconds, so a sooner one could miss that.
"""

_LARGEST_READ = 2**24
_MOST_ADVISED = 5
_FIXED_DATE = "give it a fixed date with --env SOURCE_DATE_EPOCH=0, which {} obey"
_PACKED = (
    "holds the time at which it was written. Write the results as CSV or JSON too, and take "
    "numbers from there"
)
_CAUSES = {
    ".pdf": "may hold its creation date: " + _FIXED_DATE.format("Matplotlib and pdfTeX"),
    ".eps": "may hold its creation date: " + _FIXED_DATE.format("Matplotlib and TeX"),
    ".svg": "may hold a date and random ids. With Matplotlib, set rcParams['svg.hashsalt'] and "
    "pass --env SOURCE_DATE_EPOCH=0",
    ".gz": "may hold the time at which it was packed: use gzip -n, or mtime=0 in Python",
    ".ipynb": "may hold the times at which its cells ran: give nbconvert the option "
    "--ExecutePreprocessor.record_timing=False",
    **dict.fromkeys((".xlsx", ".ods", ".docx", ".pptx", ".zip"), _PACKED),
}
_OTHER_CAUSES = (
    "depends on something that was not declared. Seed its random numbers, leave out dates and "
    "paths, sort its sets, and declare every file with --in and every variable with --env"
)


@dataclass(frozen=True)
class Trial:
    checks: Sequence[Check]
    remedies: Sequence[str]

    @property
    def lines(self) -> list[str]:
        words = {Status.OK: "Replayed", Status.FAILED: "FAILED", Status.SKIPPED: "Not replayed"}
        found = [f"{words.get(check.status, 'Warning')}: {check.detail}." for check in self.checks]
        found += [f"Remedy: {remedy}." for remedy in self.remedies]
        if exit_code(self.checks) == 1:
            found.append("The record stays, until you record the step again and so supersede it.")
        return found

    @property
    def facts(self) -> dict[str, object]:
        return {"checks": list(map(asdict, self.checks)), "remedies": list(self.remedies)}


def replay_now(record: Record, workspace: Workspace) -> Trial:
    """Replay a command that ran in the working folder, as a reviewer's strict check would."""
    command, reruns = Command.of(record), list[Rerun]()

    def runner(
        command: Command, inputs: Mapping[str, Path], software: Sequence[str], seconds: float
    ) -> Rerun:
        reruns.append(replaying.rerun(command, inputs, software, seconds))
        return reruns[0]

    ended = datetime.fromisoformat(record.finished).timestamp()
    time.sleep(min(max(ended + CLOCK_SECONDS - time.time(), 0), CLOCK_SECONDS))
    checks = audit.replay(record, command, workspace.log.objects.path, runner)
    if exit_code(checks) == 0:
        return Trial([*checks, *_dated(record, command, workspace)], [])
    remedies = _remedies(record, command, reruns[0]) if exit_code(checks) == 1 and reruns else ()
    return Trial(checks, list(remedies))


def _remedies(record: Record, command: Command, rerun: Rerun) -> Iterator[str]:
    undeclared = _undeclared(record, command, rerun.printed)[:_MOST_ADVISED]
    for name in undeclared:
        yield f"it seems to read {name}, so declare that with --in {shlex.quote(name)}"
    if rerun.exit_code:
        if not undeclared:
            yield (
                "a replay has no network, and only what was declared. Declare each file that it "
                "reads with --in, and each variable with --env; download data beforehand"
            )
        return
    differing = [
        name
        for name, digest in record.outputs.items()
        if name != commands.LOG and command.compares(name) and rerun.outputs.get(name) != digest
    ]
    for name in differing[:_MOST_ADVISED]:
        cause = _CAUSES.get(Path(name).suffix.lower(), _OTHER_CAUSES)
        option = f"--not-compared {shlex.quote(name)}"
        yield f"{name} {cause}. If it must differ from run to run, give {option}"
    if rerun.outputs.keys() - record.outputs.keys():
        yield "it skips outputs that exist already, so delete those and record it again"


def _undeclared(record: Record, command: Command, printed: str) -> list[str]:
    """Find the undeclared working files that the replay's messages or the arguments name."""
    text = "\n".join([printed.replace(f"{replaying.WORK}/", ""), *command.argv])
    words = re.findall(r"[\w./+-]*\w", text) + re.findall(r"""['"‘]([^'"’\n]+)['"’]""", text)
    modules = [name.replace(".", "/") for name in re.findall(r"No module named '(.+?)'", printed)]
    words += [f"{module}.py" for module in modules]
    inside = [os.path.normpath(w) for w in words if not w.startswith(("/", "..")) and "\0" not in w]
    found = [word for word in inside if os.path.isfile(word)]  # noqa: PTH113 (this never raises)
    found += [module for module in modules if Path(module).is_dir()]
    return [
        name
        for name in dict.fromkeys(map(names.normalise, found))
        if name not in record.inputs and not within(name, command.outputs)
    ]


def _dated(record: Record, command: Command, workspace: Workspace) -> Iterator[Check]:
    """Warn of an output that states today's date, which a replay on the same day cannot expose."""
    today = datetime.now().astimezone().date().isoformat().encode()
    for name, digest in record.outputs.items():
        is_read = name != commands.LOG and record.sizes[name] <= _LARGEST_READ
        if is_read and command.compares(name) and today in workspace.read(digest):
            detail = f"{name} holds today's date, so a replay on another day may differ"
            yield Check(record.label, "strict", Status.WARNING, detail)
