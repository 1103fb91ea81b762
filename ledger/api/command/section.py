"""The report's section on a study: its recorded commands, and the figures that it froze."""

import base64
import shlex
from collections.abc import Mapping
from pathlib import Path

from ledger import records
from ledger.api.registry import kinds
from ledger.api.sources import Source
from ledger.errors import LedgerError
from ledger.footprints import path_of
from ledger.formats.command import commands
from ledger.formats.command.commands import Command
from ledger.kinds import ReportSection
from ledger.records import Record
from ledger.release.snapshots import Figure
from ledger.results import Row
from ledger.runtime import packages
from ledger.store.lineage import Lineage
from verifier.engine import staleness
from verifier.engine.staleness import Timeline

LARGEST_PICTURE = 4 * 2**20
MOST_PICTURE_BYTES = 32 * 2**20

_TEMPLATE = Path(__file__).parent / "templates" / "study.html"
_MOST_FILES = 6
# A browser runs no script of an SVG that it shows as an image.
_PICTURES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".gif": "gif", ".svg": "svg+xml"}


def of_source(source: Source, standings: Mapping[str, object]) -> ReportSection | None:
    """Give the section on the commands that a snapshot publishes, or a ledger's current ones."""
    timeline = Timeline(Lineage(list(source.log.records())), kinds())
    steps = timeline.current_steps()
    if source.snapshot:
        published = set(source.snapshot.records)
        steps = [record for record in timeline.steps if record.index in published]
    steps = [record for record in steps if record.step == commands.STEP]
    last = staleness.last_freeze(timeline.lineage, source.read)
    figures, room = [], MOST_PICTURE_BYTES
    for figure in last.snapshot.figures if last else ():
        figures.append(_figure(figure, source, timeline, min(room, LARGEST_PICTURE)))
        room -= len(figures[-1]["picture"])
    if not (steps or figures):
        return None
    data = {
        "steps": [_step(record, timeline) for record in timeline.in_order(steps)],
        "figures": figures,
        "left_out": sum(record.step == commands.STEP for record in timeline.steps) - len(steps),
    }
    return ReportSection("study", "Study", _TEMPLATE, data)


def _step(record: Record, timeline: Timeline) -> Row:
    command = Command.of(record)
    software = packages.read(commands.software(record))
    outputs = [
        name if command.compares(name) else f"{name} (not compared)"
        for name in timeline.footprints[record.index].files
    ]
    return {
        "record": record.index,
        "name": str(record.notes.get(commands.NAME, "")),
        "command": shlex.join(command.argv),
        "inputs": _few([path_of(record, name) for name in record.inputs]),
        "outputs": _few([path_of(record, name) for name in outputs]),
        "software": [f"{p.name} {p.version}" for p in software if p.manager == "interpreter"],
        "stale": list(map(str, timeline.stale_inputs(record)[:1])),
    }


def _few(paths: list[str]) -> list[str]:
    more = len(paths) - _MOST_FILES
    return [*paths[:_MOST_FILES], f"and {more:,} more"] if more > 1 else paths


def _figure(figure: Figure, source: Source, timeline: Timeline, room: int) -> Row:
    form, picture, absence = _PICTURES.get(Path(figure.file).suffix.lower()), "", ""
    try:
        path = source.objects.path(figure.sha256)
    except LedgerError as error:
        absence = f"It is not shown, since {error}."
    else:
        if form and path.stat().st_size <= room:
            picture = f"data:image/{form};base64,{base64.b64encode(path.read_bytes()).decode()}"
        else:
            why = "It is too large for this page" if form else "This page cannot show its format"
            absence = f"{why}. To see it, use ledger get {figure.sha256[:12]}."
    makers = timeline.makers(timeline.path_with(figure.sha256), figure.sha256)
    made_by = [record.index for record in makers if record.step != records.ADD]
    return vars(figure) | {"picture": picture, "absence": absence, "made_by": made_by}
