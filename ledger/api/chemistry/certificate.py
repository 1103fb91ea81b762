"""Describes VQE records in words: a line for each step, and a certificate for each entry."""

from collections.abc import Sequence

from ledger.api.chemistry.rows import entry_row
from ledger.formats.chemistry import codec, steps
from ledger.formats.chemistry.documents import (
    Circuit,
    Classical,
    Entry,
    Hamiltonian,
    Integrals,
    Molecule,
    Trace,
)
from ledger.formats.chemistry.ids import entry_sha256
from ledger.formats.chemistry.tables import geometry_text
from ledger.kinds import Read
from ledger.output.text import count
from ledger.records import Record
from ledger.results import Row, Section
from verifier.chemistry import policy, tiers


def summary(record: Record, read: Read) -> str:
    """Say in one line what a step made."""
    outputs = record.outputs
    if steps.MOLECULE_FILE in outputs:
        molecule = codec.load(Molecule, read(outputs[steps.MOLECULE_FILE]))
        where = f"{geometry_text(molecule.atoms)} (Å)" if molecule.atoms else "a given FCIDUMP"
        return f"{_problem(molecule)}: {where}"
    if steps.INTEGRALS_FILE in outputs:
        integrals = codec.load(Integrals, read(outputs[steps.INTEGRALS_FILE]))
        return f"Hartree–Fock {integrals.hf_ha:.8f} Ha, reference {integrals.reference_ha:.8f} Ha"
    if steps.CLASSICAL_FILE in outputs:
        classical = codec.load(Classical, read(outputs[steps.CLASSICAL_FILE]))
        methods = {"MP2": classical.mp2, "CCSD": classical.ccsd, "CCSD(T)": classical.ccsd_t}
        return ", ".join(
            f"{name} none ({value.reason})" if value.reason else f"{name} {value.energy_ha:.8f} Ha"
            for name, value in methods.items()
        )
    if steps.HAMILTONIAN_FILE in outputs:
        hamiltonian = codec.load(Hamiltonian, read(outputs[steps.HAMILTONIAN_FILE]))
        size = f"{count(len(hamiltonian.terms), 'term')} on {count(hamiltonian.qubits, 'qubit')}"
        return f"{_mapping(hamiltonian)}: {size}"
    if steps.TRACE_FILE in outputs:
        trace = codec.load(Trace, read(outputs[steps.TRACE_FILE]))
        search = f"{record.parameters.get('ansatz')} by {record.parameters.get('optimizer')}"
        return f"{search}: {count(trace.evaluations, 'evaluation')}"
    if steps.CIRCUIT_FILE in outputs:
        circuit = codec.load(Circuit, read(outputs[steps.CIRCUIT_FILE]))
        return f"{circuit.ansatz}: {count(len(circuit.gates), 'gate')} from |{circuit.start}⟩"
    if steps.ENTRY_FILE in outputs:
        entry = codec.load(Entry, read(outputs[steps.ENTRY_FILE]))
        return f"{entry.energy_ha:.8f} Ha, gap {entry.gap_mha:.4f} mHa, {entry.tier}"
    return ""


def certificate(record: Record, read: Read) -> Sequence[Section]:
    """Return what `show` prints for an entry: its claim, problem, energies and resources."""
    if (digest := entry_sha256(record)) is None:
        return ()
    entry, row = codec.load(Entry, read(digest)), entry_row(digest, read)
    molecule = codec.load(Molecule, read(entry.molecule_sha256))
    problem = [_problem(molecule), f"Mapping: {_mapping(entry)}", f"Ansatz: {entry.ansatz}"]
    if not molecule.atoms:
        problem.append(f"Integrals given, not derived: the FCIDUMP {molecule.fcidump_sha256}")
    atoms = [{"atom": a.symbol, "x (Å)": a.x, "y (Å)": a.y, "z (Å)": a.z} for a in molecule.atoms]
    resources = {name.replace("_", " "): value for name, value in vars(entry.resources).items()}
    return [
        Section("Claim", _claims(entry)),
        Section("Problem", problem, atoms),
        Section("Energies", rows=_energies(row)),
        Section("Resources", rows=[resources]),
    ]


def _problem(molecule: Molecule) -> str:
    space = f"{molecule.active_electrons} electrons in {molecule.active_orbitals}"
    state = f"charge {molecule.charge}, 2S = {molecule.spin}"
    return f"{molecule.name}, {molecule.basis}, {space} {molecule.orbitals} orbitals, {state}"


def _mapping(document: Entry | Hamiltonian) -> str:
    return f"{document.mapping}, {'tapered' if document.tapered else 'untapered'}"


def _claims(entry: Entry) -> list[str]:
    thin = " (thin)" if entry.tier == "certified" and tiers.is_thin(entry.margin_mha) else ""
    share = entry.correlation_share
    lines = [
        f"Tier: {entry.tier}",
        f"Gap to the reference: {entry.gap_mha:.4f} mHa",
        f"Margin under {policy.CERTIFIED_MHA:g} mHa: {entry.margin_mha:.4f} mHa{thin}",
        f"Chemical accuracy ({policy.CHEMICAL_ACCURACY_MHA:g} mHa): "
        + ("yes" if entry.chemical_accuracy else "no"),
        f"Correlation energy recovered: {'there is none' if share is None else f'{share:.2%}'}",
        f"Leak from the target sector: {max(entry.leak, 0):.2e} "
        f"(into other electron numbers: {max(entry.particle_leak, 0):.2e})",
        f"⟨S²⟩: {max(entry.spin_squared, 0):.6f}",
    ]
    return lines if entry.beats_hartree_fock else [*lines, "No better than Hartree–Fock."]


def _energies(row: Row) -> list[Row]:
    checked, recorded = "part of the proof", "recorded only"
    return [
        {"energy": name, "Ha": f"{row[column]:.10f}", "standing": standing}
        for name, column, standing in (
            ("Circuit", "energy_ha", checked),
            ("Circuit, projected on the target sector", "projected_energy_ha", checked),
            ("Reference (exact in the active space)", "reference_ha", checked),
            ("Hartree–Fock", "hf_ha", checked),
            ("MP2 (all orbitals)", "mp2_ha", recorded),
            ("CCSD (all orbitals)", "ccsd_ha", recorded),
            ("CCSD(T) (all orbitals)", "ccsd_t_ha", recorded),
        )
        if row[column] is not None
    ]
