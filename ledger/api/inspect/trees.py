"""Lays recorded files out again under their own names, as `get --tree` writes them."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field

from ledger import records
from ledger.api.registry import kinds
from ledger.api.sources import Source, Target
from ledger.errors import UsageError
from ledger.footprints import folder_of, path_of
from ledger.records import Record
from ledger.runtime import packages
from ledger.store.lineage import Lineage
from verifier.engine import staleness
from verifier.engine.staleness import Timeline

WHOLE = "."
"""As an id, this stands for the whole study."""
LOGS = "recorded-logs"
SCRIPT = "recorded-steps.sh"


@dataclass
class Tree:
    stored: dict[str, str] = field(default_factory=dict)
    """This maps each path to the digest of the object that belongs there."""
    executable: set[str] = field(default_factory=set)
    folders: set[str] = field(default_factory=set)
    derived: dict[str, str] = field(default_factory=dict)
    """These files are written from the records: lists of packages, and a script of the steps."""
    warnings: list[str] = field(default_factory=list)


def lay_out(source: Source, target: str) -> Tree:
    """Give the files of a result and of all that it rests on, or of the whole study."""
    timeline = Timeline(Lineage(list(source.log.records())), kinds())
    if target == WHOLE:
        return _whole(source, timeline)
    last = staleness.last_freeze(timeline.lineage, source.read)
    quoted = [quote.digests for quote in (last.quoted if last else ()) if quote.name == target]
    try:
        found = source.resolve(target)
    except UsageError:
        if not (quoted and quoted[0]):
            raise
        files = {timeline.path_with(digest): digest for digest in quoted[0]}
        makers = [maker for file in files.items() for maker in timeline.makers(*file)]
        return _of_steps(_steps(makers, timeline), files, timeline)
    return _of_target(found, timeline)


def _of_target(found: Target, timeline: Timeline) -> Tree:
    record = found.record
    if record.step == records.ADD or not (left := staleness.footprint(record, kinds())):
        return Tree({**record.inputs, **record.outputs})
    timeline.footprints.setdefault(record.index, left)  # A retracted step is in no timeline.
    return _of_steps(_steps([record], timeline), {}, timeline)


def _whole(source: Source, timeline: Timeline) -> Tree:
    steps = timeline.current_steps()
    added = {p: v.digest for p, v in timeline.latest.items() if v.digest}
    if source.snapshot:
        published = set(source.snapshot.records)
        steps = [record for record in timeline.steps if record.index in published]
        scope = source.snapshot.in_scope(timeline.lineage.history)
        adds = (r for r in timeline.lineage.live if r.step == records.ADD)
        added = {p: d for record in adds for p, d in timeline.files(record).items() if d in scope}
    tree = _of_steps(steps, {}, timeline)
    # In a snapshot, a step's own files prevail. In a ledger, the latest version of each does.
    tree.stored = added | tree.stored if source.snapshot else tree.stored | added
    if not tree.stored:
        raise UsageError("there is no added file and no recorded command here: name a result")
    return tree


def _steps(chosen: Sequence[Record], timeline: Timeline) -> list[Record]:
    """Give the steps that some records rest on, with those records last."""
    last = {record.index for record in chosen}
    needed = sorted(timeline.with_ancestors(chosen), key=lambda record: record.index in last)
    return [r for r in needed if r.index in timeline.footprints and r.step != records.ADD]


def _of_steps(steps: Sequence[Record], others: dict[str, str], timeline: Timeline) -> Tree:
    tree, software = Tree(), list[str]()
    for record in steps:
        left = timeline.footprints[record.index]

        def place(name: str, record: Record = record) -> str:
            return path_of(record, timeline.footprints[record.index].spellings.get(name, name))

        for name, digest in {**record.inputs, **left.files}.items():
            if tree.stored.get(place(name), digest) != digest and name not in left.incidental:
                tree.warnings.append(
                    f"the steps know two versions of {place(name)}, and that of record "
                    f"{record.index} is restored. The other is {tree.stored[place(name)][:12]}"
                )
            tree.stored[place(name)] = digest
        for name in record.outputs.keys() - left.files.keys():
            tree.stored[f"{LOGS}/{record.index}-{name}"] = record.outputs[name]
        tree.executable.update(map(place, left.executable))
        tree.folders.update(map(place, left.folders))
        software += left.software
    tree.stored = others | tree.stored
    derived = packages.environment_files(software) | ({SCRIPT: _script(steps, timeline)})
    tree.derived = derived if steps else {}
    return tree


def _script(steps: Sequence[Record], timeline: Timeline) -> str:
    lines = ["# These commands were recorded. They run outside any sandbox, so read them first."]
    for record in timeline.in_order(steps):
        line, folder = timeline.footprints[record.index].command_line, folder_of(record)
        lines.append(f"(cd {shlex.quote(f'./{folder}')} && {line})" if folder else line)
    return "".join(f"{line}\n" for line in [lines[0], "set -e", *lines[1:]])
