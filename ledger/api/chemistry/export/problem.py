"""A problem: the molecule, orbitals and decode map that fix what a circuit's qubits mean.

Its file is JSON, with the three stored documents inside (schema/vqe-problem.schema.json). It is not
signed and need not be: no entry is made from it unless the verifier passes all three.
"""

import base64
import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ledger.disk import documents, files, schemas
from ledger.disk.documents import sha256
from ledger.errors import LedgerError
from ledger.formats.chemistry import codec, steps
from ledger.formats.chemistry.conventions import Conventions
from ledger.formats.chemistry.documents import Circuit, Gate, Hamiltonian, Integrals, Molecule, Term
from ledger.formats.chemistry.ids import MAPPING_CODES, basis_label
from ledger.kinds import Read
from ledger.output.text import count
from ledger.release.location import PathLike
from ledger.results import Result, Row, Section
from ledger.versions import Versions
from producers.chemistry.interop import to_libraries
from producers.chemistry.steps import perform
from verifier.chemistry import Verifier, policy

if TYPE_CHECKING:
    from producers.chemistry.interop.layout import Layout

PROBLEM_FILE = "problem.json"
_SCHEMA = "vqe-problem"


@dataclass(frozen=True, repr=False)
class Problem(Result):
    """A Hamiltonian to minimise. Qubit i is qubit i in PennyLane, OpenFermion and Qiskit."""

    molecule: Molecule
    integrals: Integrals
    hamiltonian: Hamiltonian
    fcidump: bytes | None = None
    files: Sequence[str] = ()
    """These are the paths that `save` wrote, with the problem file first."""
    conventions: Conventions | None = None
    """With these, `qubits`, `start`, `terms` and each library's form follow them."""

    @property
    def qubits(self) -> int:
        return self.layout().qubits if self.conventions else self.hamiltonian.qubits

    @property
    def start(self) -> str:
        """Return the bits of the Hartree–Fock state, with qubit 0 first."""
        return self.layout().bits(self.integrals.start_determinant)

    @cached_property
    def terms(self) -> Sequence[Term]:
        """Return the Hamiltonian's Pauli terms, with qubit 0 as the first character."""
        return self.layout().terms(self.integrals) if self.conventions else self.hamiltonian.terms

    def layout(self) -> "Layout":
        """Return the determinant and the sign that each basis state stands for."""
        from producers.chemistry.engine.encoding import stored_encoding
        from producers.chemistry.interop.layout import lay_out

        conventions = self.conventions or Conventions()
        return lay_out(stored_encoding(self.hamiltonian), self.integrals, conventions)

    def to_pennylane(self) -> Any:
        """Return the Hamiltonian as a `qml.Hamiltonian`."""
        return to_libraries.pennylane_hamiltonian(self.terms)

    def to_openfermion(self) -> Any:
        """Return the Hamiltonian as a `QubitOperator`."""
        return to_libraries.openfermion_operator(self.terms)

    def to_qiskit(self) -> Any:
        """Return the Hamiltonian as a `SparsePauliOp`."""
        return to_libraries.qiskit_operator(self.terms)

    def objects(self) -> dict[str, bytes]:
        """Return the files to store, by name. Raise if they do not belong together."""
        found = {
            steps.MOLECULE_FILE: codec.dump(self.molecule),
            steps.INTEGRALS_FILE: codec.dump(self.integrals),
            steps.HAMILTONIAN_FILE: codec.dump(self.hamiltonian),
        }
        if self.fcidump is not None:
            found[steps.FCIDUMP_FILE] = self.fcidump
        for name, stated in (
            (steps.FCIDUMP_FILE, self.molecule.fcidump_sha256),
            (steps.MOLECULE_FILE, self.integrals.molecule_sha256),
            (steps.INTEGRALS_FILE, self.hamiltonian.integrals_sha256),
        ):
            if stated != (sha256(found[name]) if name in found else None):
                raise LedgerError(f"its {Path(name).stem} has been changed since the export")
        return found

    def save(self, out_dir: PathLike | None = None) -> "Problem":
        """Write the problem file, and the Hamiltonian for each library, to a new folder."""
        folder, terms = Path(out_dir or self._name()), self.terms
        backwards = to_libraries.qiskit_terms(terms)
        contents = {
            PROBLEM_FILE: _dump(self),
            "pennylane.json": self._operator(terms, self.start, "first"),
            "qiskit.json": self._operator(backwards, self.start[::-1], "last"),
            "openfermion.data": to_libraries.openfermion_text(terms).encode(),
            "FCIDUMP": to_libraries.fcidump_text(self.integrals).encode(),
        }
        with files.new_folder(folder) as partial:
            for name, data in contents.items():
                (partial / name).write_bytes(data)
        return replace(self, files=[os.fspath(folder / name) for name in contents])

    def data(self) -> dict[str, Any]:
        return {
            "molecule": self.molecule.name,
            "mapping": self.hamiltonian.mapping,
            "tapered": self.hamiltonian.tapered,
            "qubits": self.qubits,
            "terms": len(self.terms),
            "start": self.start,
            "hf_ha": self.integrals.hf_ha,
            "reference_ha": self.integrals.reference_ha,
            "hamiltonian_sha256": sha256(codec.dump(self.hamiltonian)),
            "problem_file": self.files[0] if self.files else None,
            "files": list(self.files),
            "conventions": str(self.conventions) if self.conventions else None,
        }

    def rows(self) -> Sequence[Row]:
        return [self.data()]

    def versions(self) -> Versions:
        return Versions("vqe", evaluator_version=policy.VERSION)

    def sections(self) -> Sequence[Section]:
        flipped = ", ".join(str(qubit) for qubit, bit in enumerate(self.start) if bit == "1")
        facts = [
            f"Hamiltonian: {count(len(self.terms), 'term')} on " + count(self.qubits, "qubit"),
            f"Reference:   {self.integrals.reference_ha:.10f} Ha",
            f"Start:       X on qubits [{flipped}] gives the Hartree–Fock determinant",
            "Qubit order: qubit i is qubit i in every library. In a string, qubit 0 is the first",
            "             character for PennyLane, and the last for Qiskit.",
        ]
        if self.conventions:
            facts.append(f"Conventions: {self.conventions}")
        written = [
            f"Wrote {', '.join(Path(path).name for path in self.files)}.",
            *(f"When optimised: ledger submit CIRCUIT.qasm --problem {p}" for p in self.files[:1]),
        ]
        return [Section(self._name(), facts), Section(lines=written if self.files else ())]

    def __repr__(self) -> str:
        return f"<Problem {self._name()}>"

    def _name(self) -> str:
        molecule, hamiltonian = self.molecule, self.hamiltonian
        parts = [molecule.name, basis_label(molecule.basis), MAPPING_CODES[hamiltonian.mapping]]
        if molecule.orbitals == "casscf":
            parts.append("casscf")
        return "_".join([*parts, "tapered" if hamiltonian.tapered else "untapered"])

    def _operator(self, terms: Sequence[Term], start: str, place: str) -> bytes:
        return documents.dump(
            {
                "schema": "vqe-operator/1",
                "qubit_order": f"qubit 0 is the {place} character of start and of each term",
                "qubits": self.qubits,
                "start": start,
                "hf_ha": self.integrals.hf_ha,
                "reference_ha": self.integrals.reference_ha,
                "terms": terms,
            }
        )


def stored_problem(hamiltonian_sha256: str, read: Read) -> Problem:
    hamiltonian = codec.load(Hamiltonian, read(hamiltonian_sha256))
    integrals = codec.load(Integrals, read(hamiltonian.integrals_sha256))
    molecule = codec.load(Molecule, read(integrals.molecule_sha256))
    given = molecule.fcidump_sha256
    return Problem(molecule, integrals, hamiltonian, read(given) if given else None)


def load_problem(data: bytes, what: str) -> Problem:
    """Read a stranger's problem file, however it was indented since. Nothing is verified yet."""
    fields = documents.parse(data, what)
    if isinstance(fields, dict) and fields.get("schema") == "bound-problem/1":
        raise LedgerError(f"{what} has too many orbitals for a circuit: submit a state")
    if not isinstance(fields, dict) or fields.get("schema") != f"{_SCHEMA}/1":
        raise LedgerError(
            f"{what} is not a problem file of this release: give the {PROBLEM_FILE} that "
            "ledger export hamiltonian wrote"
        )
    schemas.validate(fields, _SCHEMA, what)
    try:
        given, own = fields["fcidump"], fields.get("conventions")
        return Problem(
            codec.from_json(Molecule, fields["molecule"]),
            codec.from_json(Integrals, fields["integrals"]),
            codec.from_json(Hamiltonian, fields["hamiltonian"]),
            None if given is None else base64.b64decode(given, validate=True),
            conventions=documents.typed(own, Conventions, "conventions") if own else None,
        )
    except (LedgerError, ValueError) as error:
        raise LedgerError(f"{what}: {error}") from error


def priced(
    objects: Mapping[str, bytes],
    start: str,
    gates: Sequence[Gate],
    *,
    conventions: Conventions | None = None,
    name: str | None = None,
) -> dict[str, bytes]:
    """Return a problem's files, with those of a circuit and of the entry that it earns."""
    circuit = Circuit(
        hamiltonian_sha256=sha256(objects[steps.HAMILTONIAN_FILE]),
        ansatz="submitted",
        start=start,
        gates=(*gates,),
        ansatz_name=name,
        conventions=None if conventions == Conventions() else conventions,
    )
    found = {**objects, steps.CIRCUIT_FILE: codec.dump(circuit)}
    parameters = entry_parameters(len(start), gates)
    return found | dict(perform(steps.ENTRY_STEP, parameters, found).outputs)


def entry_parameters(qubits: int, gates: Sequence[Gate]) -> dict[str, str]:
    """Return the parameters of a submitted circuit's entry step, which choose its simulator."""
    from producers.chemistry.interop.deep_circuits import is_deep

    return {"simulator": "gates"} if is_deep(qubits, gates) else {}


def require_proven(objects: Mapping[str, bytes]) -> list[str]:
    """Have the verifier pass the files that `priced` gave, and return its warnings."""
    by_digest, entry = {sha256(d): d for d in objects.values()}, sha256(objects[steps.ENTRY_FILE])
    return Verifier().require_passed([entry], by_digest.__getitem__)[entry]


def _dump(problem: Problem) -> bytes:
    given = problem.fcidump
    parts = {
        name: documents.parse(codec.dump(getattr(problem, name)), name)
        for name in ("molecule", "integrals", "hamiltonian")
    }
    if problem.conventions:
        parts["conventions"] = asdict(problem.conventions)
    encoded = None if given is None else base64.b64encode(given).decode()
    return documents.dump({"schema": f"{_SCHEMA}/1", **parts, "fcidump": encoded})
