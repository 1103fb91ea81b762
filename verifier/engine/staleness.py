"""Works out from the log alone which files and steps are superseded, and what rests on them.

1. A path's latest version is the one that the last unretracted record gave it.
2. A step is superseded when a later step writes one of its files, or is the same step again.
3. A step is stale when the latest version of a path that it read has other bytes.
4. A number or figure is stale when its file is superseded, or comes through a stale step.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from ledger import records, sql
from ledger.checks import Check, Status, contained
from ledger.errors import LedgerError
from ledger.footprints import Footprint, folder_of, path_of
from ledger.kinds import Kinds, Read
from ledger.records import Record
from ledger.release import snapshots
from ledger.release.numbers import Frozen
from ledger.release.snapshots import Snapshot
from ledger.store.lineage import Lineage, unsupported

CHECK = "stale"


@dataclass(frozen=True, slots=True)
class Version:
    digest: str | None
    """This is None if the step was recorded again, and no longer wrote the file."""
    record: Record


@dataclass(frozen=True)
class Superseded:
    """A version of a path that something rests on, and the version that took its place."""

    path: str
    digest: str
    latest: Version

    def __str__(self) -> str:
        by, newer = self.latest.record.index, self.latest.digest
        fate = f"replaced with {newer[:12]}" if newer else "no longer writes"
        return f"{self.path} ({self.digest[:12]}), which record {by} {fate}"


def footprint(record: Record, kinds: Kinds) -> Footprint | None:
    """Give the files of the working folder that a record wrote or added, if there are any."""
    if record.step == records.ADD:
        return Footprint(files=record.outputs)
    kind = kinds.get(record.kind)
    try:
        with contained():
            return kind.footprint(record) if kind else None
    except LedgerError:
        return None  # The kind's own check fails such a record.


class Timeline:
    """The versions of each path, in the order of the log."""

    def __init__(self, lineage: Lineage, kinds: Kinds) -> None:
        self.lineage, self._kinds = lineage, kinds
        self.footprints: dict[int, Footprint] = {}
        self.steps: list[Record] = []
        """These are the records that wrote working files, apart from those that only added some."""
        self.latest: dict[str, Version] = {}
        self.writers: dict[str, Record] = {}
        """This gives the last step that wrote each path."""
        self.superseded: dict[int, Record] = {}
        """This maps the index of each superseded step to the step that took its place."""
        self._by_identity: dict[Hashable, Record] = {}
        self._givers: defaultdict[tuple[str, str], list[Record]] = defaultdict(list)
        for record in lineage.live:
            self.add(record)

    def add(self, record: Record) -> None:
        """Take in the log's next record."""
        if not (found := footprint(record, self._kinds)):
            return
        self.footprints[record.index] = found
        if record.step != records.ADD:
            self._add_step(record, found)
        for name, digest in found.files.items():
            path = path_of(record, name)
            self.latest[path] = Version(digest, record)
            self._givers[path, digest].append(record)

    def _add_step(self, record: Record, found: Footprint) -> None:
        self.steps.append(record)
        if found.identity is not None:
            identity = folder_of(record), found.identity
            if earlier := self._by_identity.get(identity):
                self.superseded.setdefault(earlier.index, record)
                for path in self.files(earlier):
                    if self.latest[path].record is earlier:
                        self.latest[path] = Version(None, record)
            self._by_identity[identity] = record
        for path in self.files(record):
            if (earlier := self.writers.get(path)) and not self._is_incidental(earlier, path):
                self.superseded.setdefault(earlier.index, record)
            self.writers[path] = record

    def _is_incidental(self, record: Record, path: str) -> bool:
        found = self.footprints[record.index]
        name = path.removeprefix(path_of(record, ""))
        return name in found.incidental and len(found.incidental) < len(found.files)

    def files(self, record: Record) -> dict[str, str]:
        """Map each path that a record wrote to its digest."""
        found = self.footprints[record.index].files
        return {path_of(record, name): digest for name, digest in found.items()}

    def current_steps(self) -> list[Record]:
        return [record for record in self.steps if record.index not in self.superseded]

    def is_latest(self, record: Record) -> bool:
        """Tell whether nothing has superseded a record or any of its files."""
        return record.index not in self.superseded and not any(
            self.replaced(path, digest) for path, digest in self.files(record).items()
        )

    def replaced(self, path: str, digest: str) -> Superseded | None:
        latest = self.latest.get(path)
        return Superseded(path, digest, latest) if latest and latest.digest != digest else None

    def stale_inputs(self, record: Record) -> list[Superseded]:
        read = record.inputs if record.index in self.footprints else {}
        found = (self.replaced(path_of(record, name), digest) for name, digest in read.items())
        return [stale for stale in found if stale]

    def givers(self, path: str, digest: str) -> Sequence[Record]:
        """Return the records that gave these bytes to this path."""
        return self._givers.get((path, digest), ())

    def makers(self, path: str, digest: str) -> list[Record]:
        """Return the records that a file comes from, and no superseded step if another made it.

        A file that was renamed by hand is traced by its bytes, as `Lineage.suppliers` does.
        """
        if named := self.givers(path, digest):
            steps = [record for record in named if record.step != records.ADD]
            return [*(record for record in named if record.step == records.ADD), *steps[-1:]]
        found = self.lineage.made_by(digest)
        current = [record for record in found if record.index not in self.superseded]
        return sorted(current or found[-1:], key=lambda record: record.step != records.ADD)[:1]

    def suppliers(self, record: Record, name: str) -> Sequence[Record]:
        """Return the records that one of a record's inputs comes from."""
        if record.index not in self.footprints:
            return self.lineage.suppliers(name, record.inputs[name])
        return self.makers(path_of(record, name), record.inputs[name])

    def with_ancestors(self, chosen: Iterable[Record]) -> list[Record]:
        """Return the records and what they rest on, without the attempts that were superseded."""
        found = {record.index: record for record in chosen}
        pending = list(found.values())
        while pending:
            record = pending.pop()
            for maker in (m for name in record.inputs for m in self.suppliers(record, name)):
                if maker.index not in found:
                    found[maker.index] = maker
                    pending.append(maker)
        needed = [found[index] for index in sorted(found)]
        # Steps that turn a file into another and back again need the first maker as well.
        return self.lineage.with_ancestors(needed) if unsupported(needed) else needed

    def in_order(self, steps: Sequence[Record]) -> list[Record]:
        """Put each step after its suppliers. One that was recorded again is later in the log."""
        pending, ordered = {record.index: record for record in steps}, []
        needs = {r.index: {m.index for n in r.inputs for m in self.suppliers(r, n)} for r in steps}
        while pending:
            ready = [index for index in pending if pending.keys().isdisjoint(needs[index])]
            ordered += [pending.pop(index) for index in ready or [min(pending)]]
        return ordered

    def stale_under(self, path: str, digest: str) -> list[Superseded]:
        """List the superseded files that a file is, or rests on, the nearest first."""
        steps = reversed(self.with_ancestors(self.makers(path, digest)))
        found = [self.replaced(path, digest), *(s for r in steps for s in self.stale_inputs(r))]
        return list({(s.path, s.digest): s for s in found if s}.values())

    def path_with(self, digest: str, among: Callable[[Record], bool] = lambda record: True) -> str:
        """Find a path that had these bytes, if possible one that still has. Give "" if none had."""
        makers = [
            r for r in self.lineage.made_by(digest) if r.index in self.footprints and among(r)
        ]
        paths = [path for r in makers for path, d in self.files(r).items() if d == digest]
        return max(reversed(paths), key=lambda path: not self.replaced(path, digest), default="")


@dataclass(frozen=True)
class Quoted:
    """A frozen number or figure, and the recorded files that it is read from."""

    name: str
    digests: Sequence[str]


@dataclass(frozen=True)
class LastFreeze:
    snapshot: Snapshot
    frozen: Frozen
    quoted: Sequence[Quoted]


def last_freeze(lineage: Lineage, read: Read) -> LastFreeze | None:
    """Read the latest unretracted freeze. Give None if there is none, or if it is damaged."""
    freezes = [record for record in lineage.live if record.step == records.FREEZE]
    if not freezes:
        return None
    try:
        snapshot = Snapshot.parse(read(freezes[-1].outputs[snapshots.DESCRIPTION]))
        frozen = Frozen.parse(read(freezes[-1].outputs[snapshots.NUMBERS]))
    except (LedgerError, KeyError):
        return None  # The checks of integrity name the damage.
    tables = {table.name: table.sha256 for table in frozen.tables}
    quoted = [
        Quoted(number.name, [tables[name] for name in sql.mentioned(number.sql, tables)])
        for number in frozen.numbers
    ]
    quoted += [Quoted(figure.name, [figure.sha256]) for figure in snapshot.figures]
    return LastFreeze(snapshot, frozen, quoted)


def abandoned(lineage: Lineage, kinds: Kinds, read: Read) -> dict[int, int]:
    """Find the superseded steps on which no other step rests, and no number of the last freeze.

    The result maps the index of each to that of the step that took its place.
    """
    timeline = Timeline(lineage, kinds)
    if not timeline.superseded:
        return {}
    frozen = last_freeze(lineage, read)
    published = set(frozen.snapshot.records) if frozen else set()
    kept = [r for r in lineage.live if r.index in published or r.index not in timeline.superseded]
    needed = {record.index for record in timeline.with_ancestors(kept)}
    return {index: by.index for index, by in timeline.superseded.items() if index not in needed}


def check(
    subject: str, history: Sequence[Record], snapshot: Snapshot | None, kinds: Kinds, read: Read
) -> list[Check]:
    """Warn of each frozen number, figure and step that rests on a superseded file."""
    timeline = Timeline(Lineage(history), kinds)
    steps = timeline.current_steps()
    if snapshot:
        published = set(snapshot.records)
        steps = [record for record in timeline.steps if record.index in published]
    faults = [
        (record.label, f"it read {stale[0]}")
        for record in steps
        if (stale := timeline.stale_inputs(record))
    ]
    if timeline.latest and (frozen := last_freeze(timeline.lineage, read)):
        quotes = list(_stale_quotes(timeline, frozen.snapshot, frozen.quoted))
        # A change that was never recorded is not in the log, so only the reason tells of it.
        if (reason := frozen.snapshot.stale_reason) and not quotes:
            quotes = [(subject, f"it was frozen while stale; the author's reason: {reason}")]
        faults = [*quotes, *faults]
    return [Check(name, CHECK, Status.WARNING, detail) for name, detail in faults]


def _stale_quotes(
    timeline: Timeline, snapshot: Snapshot, quoted: Sequence[Quoted]
) -> Iterator[tuple[str, str]]:
    selected = set(snapshot.records)

    def is_published(record: Record) -> bool:
        return record.index in selected or record.step == records.ADD

    under = {
        digest: timeline.stale_under(timeline.path_with(digest, is_published), digest)
        for digest in {digest for quote in quoted for digest in quote.digests}
    }
    for quote in quoted:
        if found := [stale for digest in quote.digests for stale in under[digest]]:
            if found[0].latest.record.index > snapshot.log_size:
                remark = "that was after the freeze"
            elif snapshot.stale_reason:
                remark = f"the author's reason: {snapshot.stale_reason}"
            else:
                remark = "the author gave no reason"
            yield quote.name, f"it rests on {found[0]}; {remark}"
