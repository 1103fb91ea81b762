"""Checks a ledger's VQE records for `verify`: their proofs, their lineage, and any replay."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

from ledger.checks import Check, Status, attempt, from_error
from ledger.disk import documents
from ledger.errors import LedgerError
from ledger.formats.chemistry import codec, steps
from ledger.formats.chemistry.documents import Entry
from ledger.formats.chemistry.ids import entry_id, entry_sha256
from ledger.kinds import Audit
from ledger.output.text import count
from ledger.records import Record
from verifier.chemistry import lineage, replay
from verifier.chemistry.findings import PASSING, Findings, worst
from verifier.chemistry.judge import Verifier, require_all_passed
from verifier.chemistry.replay import Files, Outcome, Producers, Replayer


@dataclass(frozen=True)
class _Claim:
    """An entry whose lineage holds."""

    id: str
    entry: Entry
    chain: Sequence[Record]
    ancestry: Sequence[Record]


def check_all(audit: Audit, producers: Callable[[], Producers]) -> Iterator[Check]:
    """Yield the verifier's own checks, and then the cross-checks if they were asked for."""
    checks = []
    for each in _check(audit, producers):
        checks.append(each)
        yield each
    if audit.options.cross_check:
        from verifier.chemistry import cross_check

        digests = filter(None, map(entry_sha256, audit.records))
        entries = {entry_id(codec.load(Entry, audit.read(each)), each): each for each in digests}
        yield from cross_check.check(entries, checks, audit.read, audit.options.executor)


def _check(audit: Audit, producers: Callable[[], Producers]) -> Iterator[Check]:
    """Yield every check. A record's fault is reported under each entry that rests on it."""
    records = {record.index: record for record in audit.records if record.kind == "vqe"}
    entries = [record for record in records.values() if entry_sha256(record)]
    ancestries = {record.index: lineage.ancestry(record, audit.made_by) for record in entries}
    rested_on = {each.index: each for ancestry in ancestries.values() for each in ancestry}
    forms = {
        index: attempt(record.label, "lineage", partial(lineage.check_record, record, audit.read))
        for index, record in (records | rested_on).items()
    }
    verifier = Verifier(audit.options.executor)
    proofs = verifier.judge([record.outputs[steps.ENTRY_FILE] for record in entries], audit.read)
    passed = [d for d, checks in proofs.items() if all(c.status in PASSING for c in checks)]
    for digest, warning in verifier.breaks(passed, audit.read).items():
        proofs[digest].append(Check(proofs[digest][0].subject, "curve", Status.WARNING, warning))

    claims = []
    for record in entries:
        proof = proofs[record.outputs[steps.ENTRY_FILE]]
        subject, ancestry = proof[0].subject, ancestries[record.index]
        yield from proof
        outcome = replace(worst([forms[each.index] for each in ancestry]), subject=subject)
        if outcome.status in PASSING:
            try:
                claims.append(_claim(record, ancestry, audit))
                outcome = replace(outcome, detail="its records agree with its documents")
            except LedgerError as error:
                outcome = from_error(subject, "lineage", error)
        yield outcome
        if audit.options.mode and outcome.status not in PASSING:
            yield Check(subject, audit.options.mode, Status.SKIPPED, "it needs a sound lineage")
    loose = [record for index, record in records.items() if index not in rested_on]
    yield from (forms[record.index] for record in loose)

    if audit.options.mode:
        replayer = Replayer(producers(), audit.options.executor, audit.read)
        if audit.options.mode == "strict":
            sound = [record for record in loose if forms[record.index].status in PASSING]
            yield from _strict(claims, sound, replayer, audit)
        else:
            yield from _certification(claims, replayer, verifier, audit)


def _claim(record: Record, ancestry: Sequence[Record], audit: Audit) -> _Claim:
    digest = record.outputs[steps.ENTRY_FILE]
    entry = codec.load(Entry, audit.read(digest))
    chain = lineage.chain(record, entry, audit.made_by)
    return _Claim(entry_id(entry, digest), entry, chain, ancestry)


def _strict(
    claims: Sequence[_Claim], loose: Sequence[Record], replayer: Replayer, audit: Audit
) -> Iterator[Check]:
    """Run each step on its stored inputs, and hold the result against its stored outputs."""
    everything = (*loose, *(record for claim in claims for record in claim.ancestry))
    records = {r.index: r for r in everything if r.step not in replay.NOT_COMPUTED}
    tolerance = audit.options.tolerance
    inexact: set[int] = set()

    def check_step(record: Record, again: Outcome) -> str:
        if replay.compare(record, _or_raise(again), audit.read, tolerance):
            return "the same bytes"
        inexact.add(record.index)
        return f"the same energies, within {tolerance:g} Ha"

    outcomes = replayer.run([[record] for record in records.values()], same_version=True)
    replays = {
        record.index: attempt(record.label, "strict", partial(check_step, record, again))
        for record, again in zip(records.values(), outcomes, strict=True)
    }
    yield from (replays[record.index] for record in loose if record.index in replays)

    def check_entry(claim: _Claim, again: Outcome) -> str:
        if again != {}:
            replay.compare_energy(claim.entry, _or_raise(again), tolerance)
        replayed = [record for record in claim.ancestry if record.index in replays]
        close = sorted({record.step for record in replayed if record.index in inexact})
        exact = count(sum(record.index not in inexact for record in replayed), "step")
        also = f"; {', '.join(close)} the same energies, within {tolerance:g} Ha" if close else ""
        return f"{exact} gave the same bytes{also}"

    tails = [_from_inexact_search(claim.chain, inexact) for claim in claims]
    for claim, again in zip(claims, replayer.run(tails), strict=True):
        own = attempt(claim.id, "strict", partial(check_entry, claim, again))
        below = [replays[record.index] for record in claim.ancestry if record.index in replays]
        yield replace(worst([own, *below]), subject=claim.id)


def _from_inexact_search(chain: Sequence[Record], inexact: set[int]) -> Sequence[Record]:
    for position, record in enumerate(chain):
        if record.step == steps.OPTIMISE_STEP and record.index in inexact:
            return chain[position:]
    return ()


def _certification(
    claims: Sequence[_Claim], replayer: Replayer, verifier: Verifier, audit: Audit
) -> Iterator[Check]:
    """Make each entry afresh from its molecule, and hold its tier against the stored one."""
    searched = [claim for claim in claims if claim.entry.ansatz != "submitted"]
    for claim in claims:
        if claim.entry.ansatz == "submitted":
            reason = "a submitted circuit has no search to run again, and fits only its orbitals"
            yield Check(claim.id, "certification", Status.NOT_APPLICABLE, reason)
    kept = (steps.MOLECULE_STEP, steps.CLASSICAL_STEP)  # No tier depends on the classical energies.
    runs = replayer.run([[r for r in claim.chain if r.step not in kept] for claim in searched])

    made = [files for files in runs if not isinstance(files, LedgerError)]
    fresh = {documents.sha256(data): data for files in made for data in files.values()}
    proofs = verifier.judge(
        [documents.sha256(files[steps.ENTRY_FILE]) for files in made],
        lambda digest: fresh[digest] if digest in fresh else audit.read(digest),
    )
    for claim, files in zip(searched, runs, strict=True):
        found = Findings()
        test = partial(_check_afresh, claim.entry, files, proofs, audit.options.tolerance)
        found.add("certification", test)
        yield from found.about(claim.id)


def _check_afresh(
    stored: Entry, files: Outcome, proofs: Mapping[str, list[Check]], tolerance: float
) -> str:
    data = _or_raise(files)[steps.ENTRY_FILE]
    require_all_passed(proofs[documents.sha256(data)])
    return replay.check_certification(stored, codec.load(Entry, data), tolerance)


def _or_raise(outcome: Outcome) -> Files:
    if isinstance(outcome, LedgerError):
        raise outcome
    return outcome
