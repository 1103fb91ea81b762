"""Describes VQE records in words: a line for each step, and a certificate for each entry."""

from collections.abc import Mapping, Sequence

from ledger.api.chemistry.rows import entry_row
from ledger.api.chemistry.run.report import USED_EXACT_STATE
from ledger.errors import LedgerError, failing_closed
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
from ledger.formats.chemistry.identity import state_label
from ledger.formats.chemistry.ids import entry_sha256
from ledger.formats.chemistry.tables import geometry_text
from ledger.kinds import Read
from ledger.output.text import count
from ledger.records import Record
from ledger.results import Row, Section
from verifier.chemistry import policy, tiers
from verifier.chemistry.findings import numerics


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
        row = entry_row(outputs[steps.ENTRY_FILE], read)
        excited = ", excited state" if row["excited_state"] else ""
        return f"{row['energy_ha']:.8f} Ha, gap {row['gap_mha']:.4f} mHa, {row['tier']}{excited}"
    return ""


def certificate(record: Record, read: Read) -> Sequence[Section]:
    """Return what `show` prints for an entry: its claim, problem, energies and resources."""
    if (digest := entry_sha256(record)) is None:
        return ()
    entry, row = codec.load(Entry, read(digest)), entry_row(digest, read)
    molecule = codec.load(Molecule, read(entry.molecule_sha256))
    atoms = [
        {"atom": f"{kind}{atom.symbol}", "x (Å)": atom.x, "y (Å)": atom.y, "z (Å)": atom.z}
        for kind, group in (("", molecule.atoms), ("ghost ", molecule.ghosts))
        for atom in group
    ]
    resources = {name.replace("_", " "): value for name, value in vars(entry.resources).items()}
    return [
        Section("Claim", _claims(entry, row)),
        Section("Problem", [*_details(molecule, row), *_method(entry)], atoms),
        _orbitals(molecule, entry, read),
        Section("Energies", rows=_energies(row)),
        Section("Resources", rows=[resources]),
    ]


def _problem(molecule: Molecule) -> str:
    space = f"{molecule.active_electrons} electrons in {molecule.active_orbitals}"
    state = f"charge {molecule.charge}, 2S = {molecule.spin}"
    return f"{molecule.name}, {molecule.basis}, {space} {molecule.orbitals} orbitals, {state}"


def _details(molecule: Molecule, row: Row) -> list[str]:
    def listed(values: Mapping[str, object]) -> str:
        return ", ".join(f"{key} {value}" for key, value in values.items())

    details = {
        "Basis sets": listed(molecule.element_basis),
        "Core potentials": listed(molecule.core_potentials),
        "Active irreps asked for": listed(molecule.active_irreps),
        "AVAS labels": ", ".join(molecule.avas),
        "Point of a scan": row["coordinates"],
        "Integrals given, not derived": molecule.fcidump_sha256
        and f"the FCIDUMP {molecule.fcidump_sha256}",
    }
    return [_problem(molecule), *(f"{name}: {text}" for name, text in details.items() if text)]


def _method(entry: Entry) -> list[str]:
    name = f', named "{entry.ansatz_name}" by its submitter' if entry.ansatz_name else ""
    lines = [f"Mapping: {_mapping(entry)}", f"Ansatz: {entry.ansatz}{name}"]
    if entry.conventions:
        lines.append(f"Read with: {entry.conventions}")
    return [*lines, USED_EXACT_STATE] if entry.used_exact_state else lines


def _orbitals(molecule: Molecule, entry: Entry, read: Read) -> Section:
    """List the active orbitals' irreps and occupations, which are derived here and not stored."""
    try:
        with numerics(), failing_closed():
            from verifier.chemistry.problem.describing import active_orbitals

            fcidump = read(molecule.fcidump_sha256) if molecule.fcidump_sha256 else None
            integrals = codec.load(Integrals, read(entry.integrals_sha256))
            found = active_orbitals(molecule, integrals, fcidump)
    except LedgerError as error:
        return Section("Active orbitals", [f"They cannot be listed: {error}."])
    rows: list[dict[str, object]] = [
        {"orbital": number, "irrep": irrep or "none", "occupation at the start": held}
        for number, (irrep, held) in enumerate(zip(found.irreps, found.in_start, strict=True))
    ]
    for row, occupation in zip(rows, found.in_reference or (), strict=False):
        row["in the reference"] = f"{occupation:.3f}"
    return Section("Active orbitals", [f"Point group: {found.group}"] if found.group else [], rows)


def _mapping(document: Entry | Hamiltonian) -> str:
    return f"{document.mapping}, {'tapered' if document.tapered else 'untapered'}"


def _claims(entry: Entry, row: Row) -> list[str]:
    thin = " (thin)" if entry.tier == "certified" and tiers.is_thin(entry.margin_mha) else ""
    share = entry.correlation_share
    lines = [
        f"State: {state_label(row)}",
        f"Tier: {entry.tier}",
        f"Gap to the reference: {entry.gap_mha:.4f} mHa",
        f"Margin under {policy.CERTIFIED_MHA:g} mHa: {entry.margin_mha:.4f} mHa{thin}",
        f"Chemical accuracy ({policy.CHEMICAL_ACCURACY_MHA:g} mHa): " + _accuracy(row),
        f"Correlation energy recovered: {'there is none' if share is None else f'{share:.2%}'}",
        f"Leak from the target sector: {max(entry.leak, 0):.2e} "
        f"(into other electron numbers: {max(entry.particle_leak, 0):.2e})",
        f"⟨S²⟩: {max(entry.spin_squared, 0):.6f}",
    ]
    if row["excited_state"]:
        return [*lines, "The reference is an excited state: a state of the same spin lies lower."]
    return lines if entry.beats_hartree_fock else [*lines, "No better than Hartree–Fock."]


def _accuracy(row: Row) -> str:
    if row["active_electrons"] + row["spin"] == 2 * row["active_orbitals"]:
        return "no, since the active space has no empty orbital"
    return "yes" if row["chemical_accuracy"] else "no"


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
