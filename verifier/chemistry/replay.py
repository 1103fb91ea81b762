"""Runs recorded steps again, with the producers that the caller hands in.

strict         Each step, on its stored inputs, gives its stored bytes. PySCF's steps and searches
               that are not portable need only give the same energies, within a tolerance.
certification  The whole chain, run afresh from the molecule, gives an entry that passes the
               verifier and earns the stored entry's tier.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ledger.disk import documents
from ledger.errors import LedgerError, UnavailableError
from ledger.formats.chemistry import codec
from ledger.formats.chemistry import steps as s
from ledger.formats.chemistry.documents import Classical, Entry, Integrals, Trace
from ledger.kinds import Read
from ledger.records import Record, recipe
from ledger.runtime.executor import Executor
from verifier.chemistry import policy
from verifier.chemistry.findings import Caution
from verifier.chemistry.lineage import STEP_ORDER
from verifier.chemistry.policy import require

Files = Mapping[str, bytes]
Replay = Callable[[str, int, Mapping[str, Any], Files], Files]
"""From a step's name, version, parameters and inputs to its outputs."""

NOT_COMPUTED = frozenset({s.MOLECULE_STEP, s.SUBMIT_STEP})


@dataclass(frozen=True)
class Producers:
    versions: Mapping[str, int]
    replay: Replay


@dataclass(frozen=True)
class _Job:
    replay: Replay
    step: str
    version: int
    parameters: Mapping[str, Any]
    inputs: Files

    @property
    def recipe(self) -> str:
        digests = {name: documents.sha256(data) for name, data in self.inputs.items()}
        return recipe(self.step, self.version, self.parameters, digests)


class Replayer:
    """Runs each distinct job once, however many entries rest on it."""

    def __init__(self, producers: Producers, executor: Executor, read: Read) -> None:
        self._producers, self._executor, self._read = producers, executor, read
        self._outcomes: dict[str, Files | LedgerError] = {}

    def each(self, records: Sequence[Record]) -> list[Files | LedgerError]:
        """Each record's outputs, made again from its stored inputs by its recorded version."""
        jobs: list[_Job | LedgerError] = []
        for record in records:
            try:
                self._require_shipped(record)
                jobs.append(self._job(record, {}))
            except LedgerError as error:
                jobs.append(error)
        return self._run(jobs, "Replaying steps")

    def chains(self, chains: Sequence[Sequence[Record]]) -> list[Files | LedgerError]:
        """Each chain's files, when every step takes the new outputs of the steps before it."""
        made: list[Files | LedgerError] = [{} for _ in chains]
        for step in STEP_ORDER:
            jobs: dict[int, _Job | LedgerError] = {}
            for position, (chain, files) in enumerate(zip(chains, made, strict=True)):
                record = next((each for each in chain if each.step == step), None)
                if record is not None and not isinstance(files, LedgerError):
                    try:
                        jobs[position] = self._job(record, files)
                    except LedgerError as error:
                        jobs[position] = error
            outcomes = self._run(list(jobs.values()), f"Running {step}")
            for position, outcome in zip(jobs, outcomes, strict=True):
                before = made[position]
                assert not isinstance(before, LedgerError)
                made[position] = (
                    outcome if isinstance(outcome, LedgerError) else {**before, **outcome}
                )
        return made

    def _require_shipped(self, record: Record) -> None:
        shipped = self._producers.versions[record.step]
        if record.version != shipped:
            release = record.environment.get("artifact-ledger")
            raise UnavailableError(
                f"{record.label} is of version {record.version}, and this release ships version "
                f"{shipped}: to replay it, install artifact-ledger {release}"
            )

    def _job(self, record: Record, newer: Files) -> _Job:
        inputs = {
            name: newer[name] if name in newer else self._read(digest)
            for name, digest in record.inputs.items()
        }
        version = self._producers.versions[record.step]
        return _Job(self._producers.replay, record.step, version, record.parameters, inputs)

    def _run(self, jobs: Sequence[_Job | LedgerError], label: str) -> list[Files | LedgerError]:
        recipes = [job if isinstance(job, LedgerError) else job.recipe for job in jobs]
        new = {
            key: job
            for key, job in zip(recipes, jobs, strict=True)
            if isinstance(key, str) and isinstance(job, _Job) and key not in self._outcomes
        }
        # Searches and PySCF take longest, and the larger their input the longer: start those first.
        order = sorted(new, key=lambda key: _urgency(new[key]), reverse=True)
        outcomes = self._executor.map(_perform, [new[key] for key in order], label)
        self._outcomes |= zip(order, outcomes, strict=True)
        return [self._outcomes[key] if isinstance(key, str) else key for key in recipes]


def compare(record: Record, again: Files, read: Read, tolerance: float) -> bool:
    """Whether a replay gave the stored bytes. Raises if it differs by more than its step may."""
    digests = {name: documents.sha256(data) for name, data in again.items()}
    if digests == record.outputs:
        return True
    require(digests.keys() == record.outputs.keys(), f"{record.label} now makes {sorted(digests)}")
    # The replay says whether the search is portable: a stored trace could lie its way out.
    require(
        record.step in (s.INTEGRALS_STEP, s.CLASSICAL_STEP)
        or (s.TRACE_FILE in again and not codec.load(Trace, again[s.TRACE_FILE]).portable),
        f"{record.label} gives other bytes for "
        + ", ".join(name for name in sorted(digests) if digests[name] != record.outputs[name]),
    )
    stored = _energies({name: read(digest) for name, digest in record.outputs.items()})
    for what, found in _energies(again).items():
        stated = stored[what]
        if stated is None or found is None:
            require(stated == found, f"{record.label} gives {found} for {what}, not {stated}")
        else:
            policy.require_close(f"in {record.label}, {what}", stated, found, tolerance)
    return False


def compare_energy(stored: Entry, again: Files, tolerance: float) -> None:
    """A trace proves nothing, so a search that is not portable must lead to the entry's energy."""
    found = codec.load(Entry, again[s.ENTRY_FILE]).energy_ha
    policy.require_close("the energy after the search", stored.energy_ha, found, tolerance)


def check_certification(stored: Entry, again: Entry, tolerance: float) -> str:
    """`again` must have passed the verifier."""
    moved = 1000 * (again.energy_ha - stored.energy_ha)
    movement = (
        f"run afresh, the gap goes from {stored.gap_mha:.4f} to {again.gap_mha:.4f} mHa, "
        f"and the energy moves by {moved:.3g} mHa"
    )
    require(stored.tier == "research" or again.tier == "certified", f"not certified: {movement}")
    if abs(shift := again.reference_ha - stored.reference_ha) > tolerance:
        return Caution(f"{movement}; the reference itself moves by {1000 * shift:.3g} mHa")
    if stored.chemical_accuracy and not again.chemical_accuracy:
        return Caution(f"{movement}, out of chemical accuracy")
    return f"{again.tier}: {movement}"


def _energies(files: Files) -> dict[str, float | None]:
    """What does not depend on the signs and rotations of orbitals, or on an optimiser's path."""
    if s.INTEGRALS_FILE in files:
        integrals = codec.load(Integrals, files[s.INTEGRALS_FILE])
        return {"hf_ha": integrals.hf_ha, "reference_ha": integrals.reference_ha}
    if s.CLASSICAL_FILE in files:
        classical = codec.load(Classical, files[s.CLASSICAL_FILE])
        return {name: getattr(classical, name).energy_ha for name in ("mp2", "ccsd", "ccsd_t")}
    trace = codec.load(Trace, files[s.TRACE_FILE])
    return {"the search's lowest energy": min(trace.energies_ha, default=None)}


def _urgency(job: _Job) -> tuple[bool, int]:
    slow = job.step in (s.INTEGRALS_STEP, s.CLASSICAL_STEP, s.OPTIMISE_STEP)
    return slow, sum(map(len, job.inputs.values()))


def _perform(job: _Job) -> Files | LedgerError:
    try:
        return job.replay(job.step, job.version, job.parameters, job.inputs)
    except LedgerError as error:
        kind = UnavailableError if isinstance(error, UnavailableError) else LedgerError
        return kind(f"{job.step} cannot be run again: {error}")
