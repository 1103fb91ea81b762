"""How far a reader may rely on each result and number, and what a run did not do."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from ledger import records
from ledger.checks import Check, Standing, Status
from ledger.kinds import Level, Options
from ledger.output.text import count
from ledger.release.snapshots import Snapshot
from ledger.results import Row
from ledger.store.lineage import Lineage
from verifier.engine import links
from verifier.engine.inheriting import Reading
from verifier.engine.judging import Case
from verifier.engine.links import Link
from verifier.engine.staleness import Timeline
from verifier.engine.standing import Standings

REQUIREMENT = "standing"
"""The name of the check that `--require` adds."""
ADDED = "it is an added file"
_DEMANDS = (REQUIREMENT, "trust", "threshold", "cosignature", "since", "manuscript")
"""These checks hold a release to its reader's demands, and show nothing wrong with its content."""
_MOST_NAMED = 20


@dataclass(frozen=True)
class Rated:
    """A result, or a step that has no proof, with its standing."""

    id: str
    link: Link
    record: int | None = None
    step: str | None = None
    has_proof: bool = True
    outputs: Mapping[str, Link] = field(default_factory=dict)
    """These outputs stand lower than the step that made them."""

    def facts(self) -> Row:
        weaker = [{"name": name} | link.facts() for name, link in self.outputs.items()]
        place = {"id": self.id, "record": self.record, "step": self.step}
        return place | self.link.facts() | {"weaker_outputs": weaker}


@dataclass(frozen=True)
class LeftOut:
    """How many of one step's results a freeze published, and how many its log holds besides."""

    step: str
    published: int
    left_out: int
    retracted: int
    superseded: int
    """So many of those that are left out were attempts that a later record replaced."""

    def describe(self, snapshot: str) -> str:
        if not self.left_out:
            return f"The log also holds {count(self.retracted, 'retracted result')} of {self.step}."
        total = count(self.published + self.left_out, "result")
        more = f", besides {self.retracted:,} retracted" if self.retracted else ""
        if self.superseded:
            more = f" ({self.superseded:,} superseded by a later run){more}"
        return (
            f"{snapshot} leaves out {self.left_out:,} of the {total} of {self.step} "
            f"in its log{more}."
        )


@dataclass
class Survey:
    """The standings that one run found, at its level."""

    level: Level = "integrity"
    results: list[Rated] = field(default_factory=list)
    numbers: list[Row] = field(default_factory=list)
    behind_numbers: list[Rated] = field(default_factory=list)
    """These are the results and steps on which some number may rest."""
    replayed: list[str] = field(default_factory=list)
    not_replayed: list[tuple[str, str]] = field(default_factory=list)
    """If a replay was asked for, this names each thing that got none, with the reason."""
    left_out: list[LeftOut] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    readings: dict[str, Reading] = field(default_factory=dict)
    """This gives what the query of each recomputed number read, by the number's name."""
    snapshot: str = "The snapshot"
    """This names what left the results out. A ledger still holds them all."""

    def add_steps(self, case: Case, standings: Standings, options: Options) -> list[Rated]:
        """Take in the results of a log, and its steps that have no proof. Return those."""
        found = []
        for index, profile in standings.profiles.items():
            record, checks = profile.record, standings.checks_of(profile)
            if index in case.abandoned:
                continue
            is_listed = not profile.is_intermediate
            if options.mode and (is_listed or any(c.check in links.REPLAYS for c in checks)):
                self._add_replay(profile.name, checks)
            link = standings.of_record(record)
            if is_listed or link.cause is links.Cause.FAILED:
                files = {n: standings.of_output(record, n, d) for n, d in record.outputs.items()}
                weaker = {n: f for n, f in files.items() if f.standing.rank < link.standing.rank}
                found += [
                    Rated(name, link, index, record.step, profile.has_proof, weaker)
                    for name in profile.results or [record.label]
                ]
        if options.mode:
            self._add_premises(case)
        self.results += found
        return found

    def add_subjects(self, checks: Iterable[Check], options: Options) -> None:
        """Take in the results in another tool's files, each of which stands by itself."""
        by_subject = defaultdict(list)
        for check in checks:
            by_subject[check.subject].append(check)
        for subject, own in by_subject.items():
            link = links.from_checks(subject, own)
            if not link or (not options.full and link.standing is not Standing.UNSOUND):
                link = Link(Standing.UNCHECKED, subject, "it was not checked")
            self.results.append(Rated(subject, link))
            if options.mode:
                self._add_replay(subject, own)

    def add_left_out(self, case: Case, snapshot: Snapshot, standings: Standings) -> None:
        """Count the results that a freeze could have published, so that picking them shows."""
        selected = set(snapshot.records)
        known = {p.record.step: not p.is_intermediate for p in standings.profiles.values()}
        seen = case.lineage.history[: snapshot.log_size]
        gone = {r.parameters["record"] for r in seen if r.step == records.RETRACT}
        superseded = Timeline(Lineage(seen), case.kinds).superseded
        counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for record in seen:
            kind = case.kinds.get(record.kind)
            may_count = not kind or not kind.tables or bool(kind.tables_of(record.step))
            if record.kind != "ledger" and known.get(record.step, may_count):
                fate = "published" if record.index in selected else "left_out"
                if fate == "left_out" and record.index in superseded:
                    counts[record.step]["superseded"] += 1
                counts[record.step]["retracted" if record.digest in gone else fate] += 1
        self.left_out += [
            LeftOut(step, *(found[k] for k in ("published", "left_out", "retracted", "superseded")))
            for step, found in counts.items()
            if found["left_out"] or found["retracted"]
        ]

    def _add_replay(self, name: str, checks: Sequence[Check]) -> None:
        replays = [check for check in checks if check.check in links.REPLAYS]
        if links.was_replayed(replays):
            self.replayed.append(name)
        unmade = [c.detail for c in replays if c.status in (Status.SKIPPED, Status.NOT_APPLICABLE)]
        if not any(check.status in (Status.OK, Status.FAILED) for check in replays):
            unmade = unmade or [check.detail for check in replays] or ["no replay was made"]
        self.not_replayed += [(name, reason) for reason in dict.fromkeys(unmade)]

    def _add_premises(self, case: Case) -> None:
        made = {d for r in case.judged if r.step != records.ADD for d in r.outputs.values()}
        self.not_replayed += {
            (name, ADDED): None
            for record in case.judged
            if record.step == records.ADD
            for name, digest in record.outputs.items()
            if digest not in made and case.publishes(digest)
        }


def overall(
    subject: str, rated: Sequence[tuple[str, Row]], checks: Sequence[Check], *, is_signed: bool
) -> Row:
    """Give the weakest standing of a whole run, which is unsound if any of its content failed."""
    found = [{key: row[key] for key in ("standing", "weakest_link")} for _, row in rated]
    failed = (c for c in checks if c.status is Status.FAILED and c.check not in _DEMANDS)
    if fault := next(failed, None):
        found.append(Link(Standing.UNSOUND, fault.subject, fault.detail).facts())
    bare = Standing.RECORDED if is_signed else Standing.UNCHECKED
    nothing = Link(bare, subject, "it holds files, and no result or number").facts()
    return min(found, key=lambda row: Standing(row["standing"]).rank, default=nothing)


def rate_stated(number: Row, subject: str, checks: Sequence[Check]) -> Row:
    """Give a standing to a number that another tool's release states, unless its kind did.

    `checks` are those of the release's integrity.
    """
    if fault := next((c for c in checks if c.status is Status.FAILED), None):
        return {**number, **Link(Standing.UNSOUND, subject, fault.detail).facts()}
    if number["matches"]:
        link = Link(Standing.PROVEN, number["name"], "it was recomputed from the evidence")
    else:
        link = Link(Standing.UNSOUND, number["name"], "the evidence gives another value")
    return {**link.facts(), **number}


def check_requirement(
    required: Standing, subject: str, rated: Sequence[tuple[str, Row]]
) -> Iterator[Check]:
    """Prove that each named result or number has at least the required standing."""
    below = [(name, row) for name, row in rated if Standing(row["standing"]).rank < required.rank]
    for name, row in below[:_MOST_NAMED]:
        detail = f"it is {row['standing']}, and must be {required} ({row['weakest_link']})"
        yield Check(name, REQUIREMENT, Status.FAILED, detail)
    if more := len(below[_MOST_NAMED:]):
        yield Check(subject, REQUIREMENT, Status.FAILED, f"{more:,} more are below {required}")
    if not below:
        yield Check(subject, REQUIREMENT, Status.OK, f"all is at least {required}")
