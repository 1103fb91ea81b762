"""A second opinion from the field's own libraries, on entries that the verifier has passed.

OpenFermion maps the stored integrals to qubits, and PennyLane's lightning.qubit prices the stored
circuit under that Hamiltonian. Only the removal of tapered qubits, and the translation of a
submitted circuit's own conventions, are done here.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from ledger.checks import Check, Status, attempt, from_error
from ledger.errors import LedgerError, import_extra
from ledger.formats.chemistry import codec
from ledger.formats.chemistry.documents import Circuit, Entry, Hamiltonian, Integrals, Term
from ledger.kinds import Read
from ledger.runtime.executor import Executor
from verifier.chemistry import policy
from verifier.chemistry.findings import PASSING, numerics

NAME = "cross-check"

_SCALE = 2.0**30  # OpenFermion drops what is below 1e-8. A power of two costs no digits.

_Task = tuple[bytes, bytes, list[tuple[str, float, bytes]]]
"""Integrals, a Hamiltonian, and the id, energy and circuit of each entry on it."""


def check(
    entries: Mapping[str, str], proofs: Iterable[Check], read: Read, executor: Executor
) -> Iterator[Check]:
    """Cross-check each entry, given by id and digest, that has passed its checks in `proofs`."""
    unsound = {each.subject for each in proofs if each.status not in PASSING}
    tasks: dict[str, _Task] = {}
    for subject, digest in entries.items():
        if subject in unsound:
            yield unasked(subject)
            continue
        entry = codec.load(Entry, read(digest))
        if (mapped := entry.hamiltonian_sha256) not in tasks:
            tasks[mapped] = read(entry.integrals_sha256), read(mapped), []
        tasks[mapped][2].append((subject, entry.energy_ha, read(entry.circuit_sha256)))
    largest_first = sorted(tasks.values(), key=lambda task: -len(task[1]))
    for checks in executor.map(_check_hamiltonian, largest_first, "Cross-checking"):
        yield from checks


def rebuild(integrals: Integrals, hamiltonian: Hamiltonian) -> list[Term]:
    """Return OpenFermion's terms for the integrals, under the stored mapping and decode map."""
    openfermion = import_extra("openfermion", "interop")
    import numpy as np
    from pyscf import ao2mo, lib

    orbitals = integrals.active_orbitals
    one, two = openfermion.chem.molecular_data.spinorb_from_spatial(
        _SCALE * lib.unpack_tril(np.array(integrals.one_body)),
        _SCALE * ao2mo.restore(1, np.array(integrals.two_body), orbitals).transpose(0, 2, 3, 1),
    )
    operator = openfermion.InteractionOperator(_SCALE * integrals.core_ha, one, two / 2)
    code = getattr(openfermion, f"{hamiltonian.mapping}_code")(2 * orbitals)
    if hamiltonian.mapping == "parity":
        fermionic = openfermion.normal_ordered(openfermion.get_fermion_operator(operator))
        mapped = openfermion.binary_code_transform(fermionic, code)
    else:
        mapped = getattr(openfermion, hamiltonian.mapping)(operator)
    rows = [_mask(np.flatnonzero(row).tolist()) for row in code.encoder.toarray()]
    return _restricted(mapped.terms, rows, hamiltonian)


def check_energy(
    stated_ha: float,
    terms: Sequence[Term],
    circuit: Circuit,
    translate: Callable[[Any], Any] | None = None,
) -> str:
    """Prove with PennyLane's simulator that the circuit's ⟨ψ|H|ψ⟩ is the stated energy.

    `translate` carries the circuit's state over to the qubits of the terms, if they differ.
    """
    qml = import_extra("pennylane", "interop")
    import_extra("pennylane_lightning", "interop")

    named = {"h": qml.H, "x": qml.X, "y": qml.Y, "z": qml.Z, "s": qml.S, "t": qml.T}
    named |= {"sdg": qml.adjoint(qml.S), "tdg": qml.adjoint(qml.T), "cx": qml.CNOT, "cz": qml.CZ}
    operations = [qml.X(qubit) for qubit, bit in enumerate(circuit.start) if bit == "1"]
    for name, qubits, angles in circuit.gates:
        operations.append(
            qml.PauliRot(angles[0], name[1:].upper(), qubits) if angles else named[name](qubits)
        )
    wires = range(max(len(circuit.start), 1))
    if translate:  # With the wires in reverse, bit i of an index is qubit i.
        device = qml.device("lightning.qubit", wires=wires[::-1])
        tape = qml.tape.QuantumScript(operations, [qml.state()])
        state = translate(qml.execute([tape], device, diff_method=None)[0])
        wires = range(len(terms[0].paulis))
        operations = [qml.StatePrep(state, wires=wires[::-1])]
    sentence = qml.pauli.PauliSentence()
    for paulis, coefficient in terms:
        sentence[qml.pauli.PauliWord(dict(enumerate(paulis)))] += coefficient
    tape = qml.tape.QuantumScript(operations, [qml.expval(sentence.operation(wire_order=wires))])
    (energy,) = qml.execute([tape], qml.device("lightning.qubit", wires=wires), diff_method=None)
    policy.require_close("by lightning.qubit, the energy", stated_ha, float(energy), policy.STATE)
    return f"lightning.qubit gives the energy within {abs(energy - stated_ha):.0e} Ha"


def unasked(subject: str) -> Check:
    """Return the skipped cross-check of an entry whose own checks did not all pass."""
    return Check(subject, NAME, Status.SKIPPED, "it needs the entry's other checks to pass")


def _check_hamiltonian(task: _Task) -> list[Check]:
    integrals, hamiltonian = codec.load(Integrals, task[0]), codec.load(Hamiltonian, task[1])

    def check_entry(energy: float, data: bytes) -> str:
        from verifier.chemistry.circuit.conventions import translate

        circuit = codec.load(Circuit, data)
        own = circuit.conventions
        carry = partial(translate, integrals, hamiltonian, own) if own else None
        priced = check_energy(energy, terms, circuit, carry)
        return f"OpenFermion gives the Hamiltonian's terms within {distance:.0e} Ha, and {priced}"

    try:
        with numerics():
            terms = rebuild(integrals, hamiltonian)
            theirs, stored = dict(terms), dict(hamiltonian.terms)
            distance = max(abs(theirs.get(p, 0) - stored.get(p, 0)) for p in theirs | stored)
            policy.require_small(
                distance, policy.HAMILTONIAN_HA, "OpenFermion gives a term another coefficient"
            )
            return [
                attempt(name, NAME, partial(check_entry, energy, circuit))
                for name, energy, circuit in task[2]
            ]
    except LedgerError as error:
        return [from_error(name, NAME, error) for name, *_ in task[2]]


def _restricted(terms: Mapping[Any, complex], rows: Sequence[int], kept: Hamiltonian) -> list[Term]:
    """Restrict the operator to the basis states that the decode map reaches, A·k ⊕ b.

    `rows` are the spin orbitals whose parity each untapered qubit holds. A Pauli string is
    i^|x & z| X^x Z^z. It stays among those states only if x = A·x', and then Z^z = ±Z^(Aᵀ·z).
    """

    def encode(occupations: int) -> int:
        return _mask(q for q, row in enumerate(rows) if (row & occupations).bit_count() % 2)

    columns, offset = list(map(encode, kept.decode_columns)), encode(kept.decode_offset)
    sums: dict[str, complex] = defaultdict(complex)
    for factors, coefficient in terms.items():
        x, z = (_mask(q for q, letter in factors if letter in pair) for pair in ("XY", "ZY"))
        letters, reached = "", 0
        for qubit, column in zip(kept.kept_qubits, columns, strict=True):
            flips = x >> qubit & 1
            if flips:
                reached ^= column
            letters += "IXZY"[flips + 2 * ((z & column).bit_count() % 2)]
        if reached == x:
            turns = (x & z).bit_count() - letters.count("Y") + 2 * (z & offset).bit_count()
            sums[letters] += coefficient * (1, 1j, -1, -1j)[turns % 4] / _SCALE
    return [Term(letters, total.real) for letters, total in sums.items()]


def _mask(bits: Iterable[int]) -> int:
    return sum(1 << bit for bit in bits)
