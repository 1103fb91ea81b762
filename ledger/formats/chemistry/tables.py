"""The tables of VQE evidence, and the numbers frozen from them by default."""

from collections.abc import Iterator, Sequence

from ledger.formats.chemistry import codec, steps
from ledger.formats.chemistry.documents import Atom, Classical, Entry, Molecule, Trace
from ledger.formats.chemistry.ids import entry_id, entry_sha256
from ledger.kinds import Columns, Number, Read
from ledger.records import Record
from ledger.results import Row


def _columns(**names_by_type: str) -> dict[str, str]:
    return {name: kind for kind, names in names_by_type.items() for name in names.split()}


ENTRIES: Columns = (
    _columns(VARCHAR="id origin verdict molecule basis orbitals mapping ansatz tier")
    | _columns(
        DOUBLE="gap_mha margin_mha energy_ha projected_energy_ha reference_ha hf_ha mp2_ha ccsd_ha "
        "ccsd_t_ha correlation_share leak particle_leak spin_squared",
        BOOLEAN="chemical_accuracy beats_hartree_fock tapered",
        BIGINT="qubits depth one_qubit_gates two_qubit_gates non_clifford_rotations t_estimate "
        "active_electrons active_orbitals charge spin",
    )
    | _columns(
        VARCHAR="geometry entry_sha256 molecule_sha256 integrals_sha256 hamiltonian_sha256 "
        "circuit_sha256 classical_sha256"
    )
)
SEARCHES: Columns = _columns(
    VARCHAR="integrals_sha256 output_sha256 trace_sha256 ansatz optimizer backend",
    BIGINT="evaluations iterations",
    BOOLEAN="portable",
)

_OURS = "FROM entries WHERE origin = 'ledger'"
_NUMBERS = (
    Number("vqe_entries", f"SELECT count(DISTINCT id) {_OURS}", "VQE entries"),
    Number("vqe_molecules", f"SELECT count(DISTINCT molecule) {_OURS}", "Molecules with an entry"),
    Number(
        "vqe_certified",
        f"SELECT count(DISTINCT id) {_OURS} AND tier = 'certified'",
        "Entries within 10 mHa of the reference",
    ),
    Number(
        "vqe_chemically_accurate",
        f"SELECT count(DISTINCT id) {_OURS} AND chemical_accuracy",
        "Entries within 1.6 mHa of the reference",
    ),
    Number("vqe_largest_gap", f"SELECT max(gap_mha) {_OURS}", "The largest gap", "mHa", digits=4),
    Number(
        "vqe_gaps",
        f"SELECT DISTINCT id, energy_ha, reference_ha, gap_mha, tier {_OURS} ORDER BY id",
        "Each entry's energy, gap and tier",
        table=True,
    ),
)


def entry_row(digest: str, read: Read) -> Row:
    """Return an entry as a row of the table `entries`."""
    entry = codec.load(Entry, read(digest))
    molecule = codec.load(Molecule, read(entry.molecule_sha256))
    values = vars(entry) | vars(entry.resources)
    values |= {
        "id": entry_id(entry, digest),
        "origin": "ledger",
        "verdict": "verified",
        "entry_sha256": digest,
        "charge": molecule.charge,
        "spin": molecule.spin,
        "geometry": geometry_text(molecule.atoms) or None,
    }
    if entry.classical_sha256:
        classical = codec.load(Classical, read(entry.classical_sha256))
        values |= {f"{m}_ha": getattr(classical, m).energy_ha for m in ("mp2", "ccsd", "ccsd_t")}
    return {column: values.get(column) for column in ENTRIES}


def geometry_text(atoms: Sequence[Atom]) -> str:
    """Write a geometry as --geometry takes it: "H 0.0 0.0 0.0; H 0.0 0.0 0.74", in ångström."""
    return "; ".join(" ".join(map(str, atom)) for atom in atoms)


def rows(record: Record, read: Read) -> Iterator[tuple[str, Row]]:
    """Yield the rows that a record adds, each with the name of its table."""
    outputs = record.outputs
    if digest := entry_sha256(record):
        yield "entries", entry_row(digest, read)
    if record.step == steps.OPTIMISE_STEP and steps.TRACE_FILE in outputs:
        values = vars(codec.load(Trace, read(outputs[steps.TRACE_FILE]))) | {
            "integrals_sha256": record.inputs.get(steps.INTEGRALS_FILE),
            "output_sha256": outputs.get(steps.CIRCUIT_FILE) or outputs.get(steps.AMPLITUDES_FILE),
            "trace_sha256": outputs[steps.TRACE_FILE],
        }
        for name in ("ansatz", "optimizer", "backend"):
            setting = record.parameters.get(name)
            values[name] = setting if isinstance(setting, str) else None
        yield "searches", {column: values[column] for column in SEARCHES}


def numbers(records: Sequence[Record], read: Read) -> Sequence[Number]:
    """Return the numbers that `freeze` freezes when no suite file names any."""
    return _NUMBERS if any(record.step == steps.ENTRY_STEP for record in records) else ()
