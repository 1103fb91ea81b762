"""Carries each step's own standing along the lineage. It reads no file, and nothing stores it.

1. A step stands as the weakest of its own checks, its kind's doubts and the files that it read.
2. A file stands as the strongest of the steps that made it. An added file is a premise, which
   lowers nothing, unless `premises.py` finds that it is an edit or a comeback, or a step had made
   the same bytes. A step that only copies an added file adds nothing to it.
3. A file that is damaged, or that no unretracted record supplies, is unsound.
4. A result's checks cover the steps of its own kind that have no result, unless those fail.
5. Standing spreads forward from the premises, so a cycle of steps cannot hold itself up.
"""

import heapq
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from ledger import records
from ledger.checks import Check, Doubt, Standing, Status
from ledger.disk import documents
from ledger.records import Record
from ledger.store.lineage import Lineage, unsupported
from verifier.engine import links, premises
from verifier.engine.links import Cause, Link, strongest, weakest
from verifier.engine.premises import Edit

_PREMISE = Link(Standing.PROVEN, "its inputs", "they are premises", Cause.PREMISE)
_LATEST = 2**63
EMPTY = documents.sha256(b"")


@dataclass(frozen=True)
class Profile:
    """A step, with all that its kind says about it."""

    record: Record
    results: Mapping[str, str] = field(default_factory=dict)
    """This gives the digest of each result by its id."""
    has_proof: bool = True
    doubts: Sequence[Doubt] = ()
    premises: Collection[str] = ()
    checked: bool = False
    """Whether its kind's checks ran to their end."""

    @property
    def name(self) -> str:
        return next(iter(self.results), self.record.label)

    @property
    def is_intermediate(self) -> bool:
        return self.has_proof and not self.results


class Standings:
    """The standing of every step and file under judgement, given the checks of one run."""

    def __init__(
        self,
        lineage: Lineage,
        profiles: Sequence[Profile],
        checks: Sequence[Check],
        edits: Sequence[Edit] = (),
        damaged: Collection[str] = (),
    ) -> None:
        self.profiles = {profile.record.index: profile for profile in profiles}
        self._lineage, self._damaged = lineage, damaged
        self._edits = {(edit.added.index, edit.added_digest): edit for edit in edits}
        self._barred = premises.barred(lineage)
        self._checks: defaultdict[str, list[Check]] = defaultdict(list)
        for check in checks:
            self._checks[check.subject].append(check)
        self._own = {index: self._judge(profile) for index, profile in self.profiles.items()}
        self._inherited: dict[int, Link] = {}
        self._spread()

    def checks_of(self, profile: Profile) -> list[Check]:
        subjects = (*profile.results, profile.record.label)
        return [check for subject in subjects for check in self._checks.get(subject, ())]

    def of_record(self, record: Record) -> Link:
        """Give the standing of a record as a whole, which is that of its results and its rows."""
        if retraction := self._lineage.retractions.get(record.digest):
            reason = f"it is retracted: {retraction.parameters['reason']}"
            return Link(Standing.UNSOUND, record.label, reason, Cause.RETRACTED)
        if record.step == records.ADD:
            files = record.outputs.items()
            return weakest(self.of_output(record, name, digest) for name, digest in files)
        if not (profile := self.profiles.get(record.index)):
            if records.is_work(record):
                return Link(Standing.UNCHECKED, record.label, "it is not published here")
            return Link(Standing.RECORDED, record.label, "it claims no result")
        results = set(profile.results.values())
        claimed = [file for file in record.outputs.items() if file[1] in results]
        outputs = (self.of_output(record, name, digest) for name, digest in claimed)
        return weakest([self._own[record.index], self._inheritance(record), *outputs])

    def of_rows(self, record: Record, tables: Collection[str]) -> Link:
        """Give the standing of a record's rows in these tables."""
        if not (profile := self.profiles.get(record.index)):
            return self.of_record(record)
        doubts = [_doubted(profile.name, d) for d in profile.doubts if d.table in tables]
        return weakest([*doubts, self.of_record(record)])

    def of_verdict(self, record: Record) -> Link:
        """Give the standing of what a record says about itself, which its doubts do not lower."""
        if (found := self.of_record(record)).cause is not Cause.DOUBTED:
            return found
        read = (self._as_read(name, digest, record) for name, digest in record.inputs.items())
        return weakest([self._own[record.index], *read])

    def of_output(self, record: Record, name: str, digest: str) -> Link:
        """Give the standing of one of a record's files, for a reader who takes it as it is."""
        if record.digest in self._lineage.retractions or not (
            record.step == records.ADD or record.index in self.profiles
        ):
            return self.of_record(record)
        made = self._damage(name, digest) or self._as_made_by(record, name, digest, None)
        return _added(name) if made is _PREMISE else made

    def of_file(self, name: str, digest: str) -> Link:
        """Give the standing of a file that a number reads, whichever record made it."""
        found = self._as_read(name, digest, None)
        if found is _PREMISE:
            return _added(name)
        if any(maker.step == records.ADD for maker in self._lineage.made_by(digest)) and all(
            digest in maker.inputs.values() for maker in self.suppliers(name, digest, None)
        ):
            return weakest([found, Link(Standing.RECORDED, name, "it is a copy of an added file")])
        return found

    def suppliers(self, name: str, digest: str, reader: Record | None) -> list[Record]:
        """Return the records under judgement that a file comes from, for a step or a number."""
        makers = [
            maker
            for maker in self._lineage.made_by(digest)
            if maker is not reader and (maker.step == records.ADD or maker.index in self.profiles)
        ]
        named = [m for m in makers if m.outputs.get(name) == digest != m.inputs.get(name)]
        steps = [maker for maker in named or makers if maker.step != records.ADD]
        adds = [maker for maker in named or makers if maker.step == records.ADD]
        if reader and adds and not named:
            return adds  # Unrelated steps can make equal bytes, such as an empty file.
        # Adding a step's output does not make a premise of it.
        before = reader.index if reader else _LATEST
        return steps if any(step.index < before for step in steps) else [*adds, *steps]

    def _judge(self, profile: Profile) -> Link:
        name, checks = profile.name, self.checks_of(profile)
        found = links.from_checks(name, checks, has_proof=profile.has_proof)
        if found and (profile.checked or found.standing.rank < Standing.RECORDED.rank):
            return found
        if not profile.has_proof:
            unmade = (c for c in checks if c.check in links.REPLAYS and c.status is not Status.OK)
            reason = next((f": {check.detail}" for check in unmade), "")
            return Link(Standing.RECORDED, name, f"it was not replayed{reason}")
        if not profile.checked:
            return Link(Standing.UNCHECKED, name, "it was not checked")
        return Link(Standing.RECORDED, name, "no check covers it")

    def _spread(self) -> None:
        """Visit the steps in log order, and one again only if a later step made its input anew."""
        readers: defaultdict[str, set[int]] = defaultdict(set)
        pending = sorted(self.profiles)
        while pending:
            profile = self.profiles[heapq.heappop(pending)]
            record, found = profile.record, self._inherit(profile)
            old = self._inherited.get(record.index)
            self._inherited[record.index] = found
            if old is None or old.strength != found.strength:
                for index in {i for d in record.outputs.values() for i in readers.get(d, ())}:
                    heapq.heappush(pending, index)
            for digest in record.inputs.values():
                readers[digest].add(record.index)

    def _inherit(self, profile: Profile) -> Link:
        """Give the weakest of a step's inputs and doubts, and of any fault in its own checks."""
        record, own = profile.record, self._own[profile.record.index]
        found = [_doubted(profile.name, d) for d in profile.doubts if not (d.output or d.table)]
        for name, digest in record.inputs.items():
            read = self._as_read(name, digest, record)
            if name not in profile.premises or read.standing is Standing.UNSOUND:
                found.append(read)
        if own.standing is Standing.UNSOUND or (
            profile.checked and own.standing is Standing.UNCHECKED
        ):
            found.append(own)
        return weakest([*found, _PREMISE])

    def _inheritance(self, record: Record) -> Link:
        return self._inherited.get(record.index) or Link(
            Standing.UNSOUND, record.label, "it rests on its own output", Cause.CIRCULAR
        )

    def _as_read(self, name: str, digest: str, reader: Record | None) -> Link:
        if damage := self._damage(name, digest):
            return damage
        if makers := self.suppliers(name, digest, reader):
            return strongest(self._as_made_by(maker, name, digest, reader) for maker in makers)
        if digest in self._barred:
            return Link(Standing.UNSOUND, name, self._barred[digest][-1].message, Cause.RETRACTED)
        return Link(Standing.UNSOUND, name, "no published step made it", Cause.RETRACTED)

    def _as_made_by(self, maker: Record, name: str, digest: str, reader: Record | None) -> Link:
        if maker.step == records.ADD:
            return self._as_added(maker, name, digest)
        profile = self.profiles[maker.index]
        is_covered = profile.is_intermediate and reader is not None and reader.kind == maker.kind
        doubts = [
            _doubted(f"{doubt.output} of {profile.name}", doubt)
            for doubt in profile.doubts
            if maker.outputs.get(doubt.output) == digest
        ]
        own = [] if is_covered else [self._own[maker.index]]
        return weakest([*own, self._inheritance(maker), *doubts])

    def _as_added(self, added: Record, name: str, digest: str) -> Link:
        for withdrawal in self._barred.get(digest, ()):
            if withdrawal.bars(added) and not premises.was_bystander(withdrawal, self._lineage):
                return Link(Standing.UNSOUND, name, withdrawal.message, Cause.RETRACTED)
        if edit := self._edits.get((added.index, digest)):
            reason = f"it was changed by hand after {edit.made.label} wrote it"
            return Link(Standing.RECORDED, edit.path, reason, Cause.EDITED)
        if withdrawals := self._barred.get(digest):
            return Link(Standing.RECORDED, name, withdrawals[-1].message, Cause.EDITED)
        first = self._lineage.made_by(digest)[0]
        if first.step == records.ADD or digest == EMPTY:
            return _PREMISE
        if first.index in self.profiles:
            return self._as_made_by(first, name, digest, None)
        if first.index in self._unsupported:
            reason = f"it comes from {first.label}, which rests on something retracted"
            return Link(Standing.UNSOUND, name, reason, Cause.RETRACTED)
        reason = f"it comes from {first.label}, which is not published here"
        return Link(Standing.RECORDED, name, reason)

    @cached_property
    def _unsupported(self) -> Collection[int]:
        return unsupported(self._lineage.live)

    def _damage(self, name: str, digest: str) -> Link | None:
        if digest not in self._damaged:
            return None
        return Link(Standing.UNSOUND, name, f"object {digest[:12]} is damaged", Cause.DAMAGED)


def _added(name: str) -> Link:
    return Link(Standing.RECORDED, name, "it is an added file")


def _doubted(subject: str, doubt: Doubt) -> Link:
    if doubt.at_most.rank < Standing.RECORDED.rank:
        return Link(doubt.at_most, subject, doubt.reason, Cause.DOUBTED)
    cause = Cause.UNREPEATABLE if doubt.output else Cause.ORDINARY
    return Link(doubt.at_most, subject, doubt.reason, cause)
