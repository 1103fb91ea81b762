"""The tables of VQE evidence, and the numbers frozen from them by default."""

from collections.abc import Sequence

from ledger.formats.chemistry import codec, steps
from ledger.formats.chemistry.documents import Atom, Classical, Entry, Trace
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
    | _columns(
        VARCHAR="formula irrep curve coordinate_name coordinates ansatz_name conventions "
        "claimed_tier",
        DOUBLE="coordinate",
        BIGINT="root",
        BOOLEAN="excited_state used_exact_state claimed_chemical_accuracy tied_to_molecule",
    )
)
SEARCHES: Columns = _columns(
    VARCHAR="integrals_sha256 output_sha256 trace_sha256 ansatz optimizer backend",
    BIGINT="evaluations iterations",
    BOOLEAN="portable",
)

_OURS = "FROM entries WHERE origin = 'ledger'"
# Older entries may state chemical accuracy without this, and their frozen counts must still hold.
_HAS_EMPTY_ORBITAL = "active_electrons + spin < 2 * active_orbitals"
NUMBERS = (
    Number("vqe_entries", f"SELECT count(DISTINCT id) {_OURS}", "VQE entries"),
    Number("vqe_molecules", f"SELECT count(DISTINCT molecule) {_OURS}", "Molecules with an entry"),
    Number(
        "vqe_certified",
        f"SELECT count(DISTINCT id) {_OURS} AND tier = 'certified'",
        "Entries within 10 mHa of the reference",
    ),
    Number(
        "vqe_chemically_accurate",
        f"SELECT count(DISTINCT id) {_OURS} AND chemical_accuracy AND {_HAS_EMPTY_ORBITAL}",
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
NUMBERS_WITH_EXCITED_STATES = (
    *NUMBERS[:-1],
    Number(
        "vqe_excited_states",
        f"SELECT count(DISTINCT id) {_OURS} AND excited_state",
        "Entries whose reference is an excited state",
    ),
    Number(
        "vqe_gaps",
        "SELECT DISTINCT id, energy_ha, reference_ha, gap_mha, tier, "
        f"if(excited_state, 'excited state', 'ground state') AS state {_OURS} ORDER BY id",
        "Each entry's energy, gap, tier and state",
        table=True,
    ),
)


def classical_columns(entry: Entry, read: Read) -> Row:
    """Return the columns of `entries` that hold an entry's classical energies, if it has any."""
    if not entry.classical_sha256:
        return {}
    classical = codec.load(Classical, read(entry.classical_sha256))
    return {f"{name}_ha": getattr(classical, name).energy_ha for name in ("mp2", "ccsd", "ccsd_t")}


def geometry_text(atoms: Sequence[Atom]) -> str:
    """Write a geometry as --geometry takes it: "H 0.0 0.0 0.0; H 0.0 0.0 0.74", in ångström."""
    return "; ".join(" ".join(map(str, atom)) for atom in atoms)


def search_row(record: Record, read: Read) -> Row:
    """Return a record of the step vqe/optimise as a row of the table `searches`."""
    outputs = record.outputs
    values = vars(codec.load(Trace, read(outputs[steps.TRACE_FILE]))) | {
        "integrals_sha256": record.inputs.get(steps.INTEGRALS_FILE),
        "output_sha256": outputs.get(steps.CIRCUIT_FILE) or outputs.get(steps.AMPLITUDES_FILE),
        "trace_sha256": outputs[steps.TRACE_FILE],
    }
    for name in ("ansatz", "optimizer", "backend"):
        setting = record.parameters.get(name)
        values[name] = setting if isinstance(setting, str) else None
    return {column: values[column] for column in SEARCHES}
