"""The checks of `--full` that every kind shares: lineage and schemas, then the kind's own."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from ledger import records
from ledger.checks import Check, Status, attempt, contained, from_error
from ledger.disk import documents, schemas
from ledger.errors import LedgerError, UnavailableError, UsageError
from ledger.kinds import Audit, Kind, Kinds, Options
from ledger.output.text import count
from ledger.records import Record
from ledger.release.snapshots import Snapshot
from ledger.store.lineage import Lineage, unsupported
from ledger.store.objects import Objects
from verifier.engine import premises


@dataclass(frozen=True)
class Case:
    """The records to judge, and all that is needed to judge them."""

    subject: str
    judged: Sequence[Record]
    """The unretracted records under judgement, in log order. Their makers must be among them."""
    lineage: Lineage
    objects: Objects
    kinds: Kinds
    damaged: Collection[str] = ()
    """The check of integrity found these objects damaged or missing, and has said so."""
    scope: Collection[str] | None = None
    """If only some objects are under judgement, as in a snapshot, these are their digests."""
    abandoned: Mapping[int, int] = field(default_factory=dict)

    def publishes(self, digest: str) -> bool:
        return self.scope is None or digest in self.scope

    @cached_property
    def edits(self) -> Sequence[premises.Edit]:
        return list(premises.edits(self.lineage.history, self.kinds))

    def narrowed(self, wanted: Iterable[Record]) -> "Case":
        """Keep only some records under judgement, with all that they rest on."""
        wanted = list(wanted)
        indexes = {record.index for record in self.lineage.with_ancestors(wanted)}
        judged = [record for record in self.judged if record.index in indexes]
        scope = {digest for record in judged for digest in record.inputs.values()}
        scope |= {digest for record in wanted for digest in record.outputs.values()}
        return replace(self, judged=judged, scope=scope, abandoned={})


def case_of(
    subject: str, lineage: Lineage, objects: Objects, kinds: Kinds, snapshot: Snapshot | None
) -> Case:
    """Put under judgement what a snapshot publishes, or else every unretracted record."""
    if not snapshot:
        return Case(subject, lineage.live, lineage, objects, kinds)
    selected, single = set(snapshot.records), set(snapshot.objects)
    # A step that copies an added file publishes its bytes, which are then not listed as single.
    single |= {d for r in lineage.live if r.index in selected for d in r.inputs.values()}
    judged = [
        record
        for record in lineage.live
        if record.index in selected
        or record.step in records.HOUSEKEEPING
        or (record.step == records.ADD and not single.isdisjoint(record.outputs.values()))
    ]
    return Case(subject, judged, lineage, objects, kinds, scope=snapshot.in_scope(lineage.history))


def judge(case: Case, options: Options) -> list[Check]:
    """Prove that each input has a source and each document fits its schema; ask each kind."""
    checks = [*_lineage(case), *_schemas(case)]
    judged = {record.index for record in case.judged}

    def made_by(digest: str) -> list[Record]:
        return [maker for maker in case.lineage.made_by(digest) if maker.index in judged]

    by_kind: dict[str, list[Record]] = {}
    for record in case.judged:
        by_kind.setdefault(record.kind, []).append(record)
    for name, own in by_kind.items():
        if kind := case.kinds.get(name):
            own = [record for record in own if record.step in kind.steps]
            store = case.objects
            audit = Audit(own, store.read, made_by, options, store.path, case.abandoned)
            checks += _ask(kind, audit, case.subject, name)
        else:
            detail = f"{count(len(own), 'record')} of the kind {name}, which is not installed"
            checks.append(Check(case.subject, "kind", Status.SKIPPED, detail))
    return checks


def check_declarations(audit: Audit) -> Iterator[Check]:
    """Prove that each record on a key or a retraction has its own parameters as its only output."""
    governing = [record for record in audit.records if record.step in records.HOUSEKEEPING]

    def declarations() -> str:
        for record in governing:
            digest = record.outputs.get(records.DECLARATION)
            copy = digest and documents.parse(audit.read(digest), record.label)
            if len(record.outputs) != 1 or copy != record.parameters:
                raise LedgerError(f"the output of {record.label} does not repeat its parameters")
        return f"{count(len(governing), 'record')} on keys and retractions"

    if governing:
        yield attempt(governing[0].origin, "declarations", declarations)


def label(record: Record, objects: Objects, kinds: Kinds) -> str:
    """Name a record by its result's id if that can be read, and otherwise by its place."""
    kind = kinds.get(record.kind)
    try:
        with contained():
            return next(iter(kind.results(record, objects.read) if kind else ()), record.label)
    except LedgerError:
        return record.label


def _lineage(case: Case) -> Iterator[Check]:
    faults = unsupported(case.judged)
    retracted = {
        digest: retraction.parameters["reason"]
        for record in case.lineage.history
        if (retraction := case.lineage.retractions.get(record.digest))
        for digest in record.outputs.values()
    }
    for record in (record for record in case.judged if record.index in faults):
        lacking = set(faults[record.index])
        name, digest = next(file for file in record.inputs.items() if file[1] in lacking)
        detail = f"its input {name} ({digest[:12]}) {_why(digest, case, retracted)}"
        yield Check(label(record, case.objects, case.kinds), "lineage", Status.FAILED, detail)
    if not faults:
        detail = f"every input of {count(len(case.judged), 'record')} traces back to a source"
        yield Check(case.subject, "lineage", Status.OK, detail)


def _why(digest: str, case: Case, retracted: Mapping[str, str]) -> str:
    if case.lineage.made_by(digest):
        return "comes from a step that is left out, or that itself lacks an input"
    if digest in retracted:
        return f"was retracted: {retracted[digest]}"
    return "was made by no recorded step"


def _schemas(case: Case) -> list[Check]:
    faults, seen = [], set()
    for record in case.judged:
        if not (kind := case.kinds.get(record.kind)):
            continue
        if record.step not in kind.steps:
            unknown = UnavailableError("this release does not know the step: install a newer one")
            faults.append(from_error(record.label, "schemas", unknown))
        for name, schema in kind.steps.get(record.step, {}).items():
            digest = record.outputs.get(name)
            if digest and (digest, schema) not in seen and record.step != records.FREEZE:
                seen.add((digest, schema))
                try:
                    schemas.load(case.objects.read(digest), schema, name)
                except LedgerError as error:
                    faults.append(
                        from_error(label(record, case.objects, case.kinds), "schemas", error)
                    )
    return faults or [Check(case.subject, "schemas", Status.OK, count(len(seen), "document"))]


def _ask(kind: Kind, audit: Audit, subject: str, prefix: str) -> list[Check]:
    """Run a kind's checks. A crash is a failure, and a result that gets no check is skipped."""
    checks: list[Check] = []
    try:
        with contained():
            checks.extend(kind.check(audit))
    except UsageError:
        raise
    except LedgerError as error:
        checks.append(from_error(subject, prefix, error))
    answered = {check.subject for check in checks}
    for record in audit.records:
        try:
            with contained():
                silent = kind.results(record, audit.read).keys() - answered
        except LedgerError as error:
            checks.append(from_error(record.label, prefix, error))
        else:
            checks += [Check(name, prefix, Status.SKIPPED, "it got no check") for name in silent]
    return checks
