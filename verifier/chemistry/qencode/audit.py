"""Lists every check of a QEncode entry, in order, and shares out the work."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ledger.checks import Check, Status, attempt, from_error
from ledger.disk import documents
from ledger.errors import LedgerError
from ledger.kinds import Options
from ledger.runtime.executor import Executor
from ledger.signing.keys import PublicKey
from verifier.chemistry.findings import PASSING, Findings, numerics
from verifier.chemistry.qencode import entry as files
from verifier.chemistry.qencode.certification import Produce, replay
from verifier.chemistry.qencode.entry import ForeignEntry
from verifier.chemistry.qencode.layout import TIE_CHECK

if TYPE_CHECKING:
    from verifier.chemistry.qencode.physics import Solved

_PHYSICS = ("hamiltonian", "reference", "start-state", "circuit", "tier")
_TIED = Check("", TIE_CHECK, Status.OK, "its basis states are the molecule's determinants")
_NOT_TIED = Check(
    "",
    TIE_CHECK,
    Status.NOT_APPLICABLE,
    "the file holds no orbitals, and its basis states were not shown to be the molecule's "
    "determinants, so it is not ranked with proven entries",
)


def check_files(
    paths: Sequence[Path], options: Options, trusted: Sequence[PublicKey] | None, produce: Produce
) -> list[Check]:
    """Check loose entry files at the given level. One of the `trusted` keys must have signed."""
    checks, entries = [], []
    for path in paths:
        try:
            entries.append(files.load(documents.read_bytes(path), path.name))
        except LedgerError as error:
            checks.append(from_error(path.name, "schema", error))
    audits = check_all(entries, options.executor, full=options.full, trusted=trusted)
    checks += [each for found in audits for each in found]
    if options.cross_check:
        checks += map(cross_check, entries, audits)
    return checks + replay(entries, options, produce)


def check_all(
    entries: Sequence[ForeignEntry],
    executor: Executor,
    *,
    full: bool,
    trusted: Sequence[PublicKey] | None = None,
) -> list[list[Check]]:
    """Check each entry's hash, id and signature and, if `full` is set, its energies."""
    physics = _check_physics(entries, executor) if full else [[] for _ in entries]
    return [
        [*_check_integrity(entry, trusted), *more]
        for entry, more in zip(entries, physics, strict=True)
    ]


def cross_check(entry: ForeignEntry, checks: Sequence[Check]) -> Check:
    """Prove that another simulator gives the circuit its claimed energy, on the file's terms."""
    from verifier.chemistry.cross_check import NAME, check_energy, unasked

    if any(check.status not in PASSING for check in checks):
        return unasked(entry.id)
    return attempt(
        entry.id, NAME, lambda: check_energy(entry.energy_ha, entry.terms(), entry.circuit())
    )


def _check_integrity(entry: ForeignEntry, trusted: Sequence[PublicKey] | None) -> list[Check]:
    found = Findings()
    found.add("hash", lambda: files.check_hash(entry))
    found.add("id", lambda: files.check_id(entry))
    if trusted is None and not files.is_signed(entry):
        unsigned = Check(entry.id, "signature", Status.NOT_APPLICABLE, "the entry is unsigned")
        return [*found.about(entry.id), unsigned]
    found.add("signature", lambda: files.check_signature(entry, trusted))
    return found.about(entry.id)


def _check_physics(entries: Sequence[ForeignEntry], executor: Executor) -> list[list[Check]]:
    """Check the energies. The entries of one problem go to one worker, which solves it once."""
    problems = defaultdict(list)
    for position, entry in enumerate(entries):
        problems[documents.dump(entry.document["problem"])].append(position)
    groups = sorted(problems.values(), key=lambda group: -len(entries[group[0]].start))
    tasks = [[entries[position] for position in group] for group in groups]
    outcomes = executor.map(_check_problem, tasks, "Auditing entries")
    checks = {
        position: found
        for group, outcome in zip(groups, outcomes, strict=True)
        for position, found in zip(group, outcome, strict=True)
    }
    return [checks[position] for position in range(len(entries))]


def _check_problem(entries: Sequence[ForeignEntry]) -> list[list[Check]]:
    solved: Solved = {}
    outcomes = []
    for entry in entries:
        try:
            with numerics():
                outcomes.append(_check_entry(entry, solved).about(entry.id))
        except LedgerError as error:
            outcomes.append([from_error(entry.id, name, error) for name in _PHYSICS])
    return outcomes


def _check_entry(entry: ForeignEntry, solved: "Solved") -> Findings:
    from verifier.chemistry.circuit.qubits import PauliSum
    from verifier.chemistry.qencode import physics, spectrum

    width = len(entry.start)
    operator = PauliSum(entry.terms(), width)
    seed = files.content_hash(entry.document)
    found = Findings()
    found.add("reference", lambda: physics.check_reference(entry, solved))
    known = solved if found.passed("reference") else None
    found.add(
        "hamiltonian",
        lambda: physics.check_hamiltonian(
            entry, spectrum.ground_energy(operator, width, seed), known
        ),
    )
    tied = known is not None and found.passed("hamiltonian") and physics.is_tied(entry, known)
    found.checks[TIE_CHECK] = _TIED if tied else _NOT_TIED
    found.add("start-state", lambda: physics.check_start(entry, operator))
    found.add("circuit", lambda: physics.check_circuit(entry, operator))
    found.add("tier", lambda: physics.check_tier(entry))
    return found
