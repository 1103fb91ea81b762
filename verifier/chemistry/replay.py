"""Runs recorded steps again, with the producers that the caller hands in.

strict         Each step, on its stored inputs, gives its stored bytes. PySCF's steps and searches
               that are not portable need only give the same energies, within a tolerance.
certification  The whole chain, run afresh from the molecule, gives an entry that passes the
               verifier and earns the stored entry's tier.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from ledger.disk import documents
from ledger.errors import LedgerError, UnavailableError
from ledger.formats.chemistry import codec, steps
from ledger.formats.chemistry.documents import Classical, Entry, Integrals, Trace
from ledger.kinds import Read
from ledger.records import Record, recipe
from ledger.runtime.executor import Executor
from verifier.chemistry import policy
from verifier.chemistry.findings import Caution
from verifier.chemistry.policy import require

Files = Mapping[str, bytes]
Outcome = Files | LedgerError
Replay = Callable[[str, int, Mapping[str, Any], Files], Files]
"""A function that takes a step's name, version, parameters and inputs, and returns its outputs."""

NOT_COMPUTED = frozenset({steps.MOLECULE_STEP, steps.SUBMIT_STEP})


@dataclass(frozen=True)
class Producers:
    """The caller hands in each step's newest version, and a function that runs any up to it."""

    versions: Mapping[str, int]
    replay: Replay


@dataclass(frozen=True)
class _Job:
    replay: Replay
    step: str
    version: int
    parameters: Mapping[str, Any]
    inputs: Files


class Replayer:
    """Runs each distinct job once, however many entries rest on it."""

    def __init__(self, producers: Producers, executor: Executor, read: Read) -> None:
        self._producers, self._executor, self._read = producers, executor, read
        self._outcomes: dict[str, Outcome] = {}

    def run(self, chains: Sequence[Sequence[Record]], same_version: bool = False) -> list[Outcome]:
        """Return each chain's files, when every step takes the new outputs of those before it.

        With `same_version`, each step runs in its recorded version, and otherwise in the newest.
        """
        made: list[Outcome] = [{} for _ in chains]
        for records in zip_longest(*chains):
            jobs: dict[str, _Job] = {}
            waiting = []
            for position, (record, files) in enumerate(zip(records, made, strict=True)):
                if record is None or isinstance(files, LedgerError):
                    continue
                try:
                    job = self._job(record, files, same_version)
                except LedgerError as error:
                    made[position] = error
                    continue
                key = recipe(job.step, job.version, job.parameters, _digests(job.inputs))
                jobs[key] = job
                waiting.append((position, files, key))
            new = [key for key in jobs if key not in self._outcomes]
            new.sort(key=lambda key: _urgency(jobs[key]), reverse=True)
            outcomes = self._executor.map(_perform, [jobs[key] for key in new], "Replaying steps")
            self._outcomes |= zip(new, outcomes, strict=True)
            for position, files, key in waiting:
                after = self._outcomes[key]
                made[position] = after if isinstance(after, LedgerError) else {**files, **after}
        return made

    def _job(self, record: Record, newer: Files, same_version: bool) -> _Job:
        shipped = self._producers.versions[record.step]
        if same_version and record.version > shipped:
            release = record.environment.get("artifact-ledger")
            raise UnavailableError(
                f"{record.label} is of version {record.version}, and this release ships version "
                f"{shipped}: to replay it, install artifact-ledger {release}"
            )
        inputs = {
            name: newer[name] if name in newer else self._read(digest)
            for name, digest in record.inputs.items()
        }
        version = record.version if same_version else shipped
        return _Job(self._producers.replay, record.step, version, record.parameters, inputs)


def compare(record: Record, again: Files, read: Read, tolerance: float) -> bool:
    """Tell whether a replay gave the stored bytes. Raise if it differs more than its step may."""
    digests = _digests(again)
    if digests == record.outputs:
        return True
    require(digests.keys() == record.outputs.keys(), f"{record.label} now makes {sorted(digests)}")
    # The replay says whether the search is portable: a stored trace could lie its way out.
    require(
        record.step in (steps.INTEGRALS_STEP, steps.CLASSICAL_STEP)
        or (steps.TRACE_FILE in again and not codec.load(Trace, again[steps.TRACE_FILE]).portable),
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
    """Require that a search that is not portable leads to the entry's energy when run again."""
    found = codec.load(Entry, again[steps.ENTRY_FILE]).energy_ha
    policy.require_close("the energy after the search", stored.energy_ha, found, tolerance)


def check_certification(stored: Entry, again: Entry, tolerance: float) -> str:
    """Prove that an entry made afresh, which has passed the verifier, earns the stored tier."""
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


def _digests(files: Files) -> dict[str, str]:
    return {name: documents.sha256(data) for name, data in files.items()}


def _energies(files: Files) -> dict[str, float | None]:
    """Return the energies, which depend on neither the orbitals' signs nor a search's path."""
    if steps.INTEGRALS_FILE in files:
        integrals = codec.load(Integrals, files[steps.INTEGRALS_FILE])
        return {"hf_ha": integrals.hf_ha, "reference_ha": integrals.reference_ha}
    if steps.CLASSICAL_FILE in files:
        classical = codec.load(Classical, files[steps.CLASSICAL_FILE])
        return {name: getattr(classical, name).energy_ha for name in ("mp2", "ccsd", "ccsd_t")}
    trace = codec.load(Trace, files[steps.TRACE_FILE])
    return {"the search's lowest energy": min(trace.energies_ha, default=None)}


def _urgency(job: _Job) -> tuple[bool, int]:
    """Rank a job by how long it may take, so that the longest can start first."""
    slow = job.step in (steps.INTEGRALS_STEP, steps.CLASSICAL_STEP, steps.OPTIMISE_STEP)
    return slow, sum(map(len, job.inputs.values()))


def _perform(job: _Job) -> Outcome:
    try:
        return job.replay(job.step, job.version, job.parameters, job.inputs)
    except LedgerError as error:
        kind = UnavailableError if isinstance(error, UnavailableError) else LedgerError
        return kind(f"{job.step} cannot be run again: {error}")
