"""Integrals to a qubit Hamiltonian and its decode map."""

from ledger.disk.documents import sha256
from ledger.formats.chemistry import codec
from ledger.formats.chemistry.documents import Hamiltonian, Integrals, MappingName
from producers.chemistry.engine.encoding import build_encoding
from producers.chemistry.engine.paulis import qubit_terms
from producers.chemistry.engine.sector import hamiltonian_operator, target_sector


def map_to_qubits(integrals: bytes, *, mapping: MappingName, tapered: bool) -> Hamiltonian:
    active = codec.load(Integrals, integrals)
    encoding = build_encoding(mapping, target_sector(active), tapered=tapered)
    return Hamiltonian(
        integrals_sha256=sha256(integrals),
        mapping=mapping,
        tapered=tapered,
        kept_qubits=encoding.kept_qubits,
        decode_columns=encoding.columns,
        decode_offset=encoding.offset,
        terms=qubit_terms(hamiltonian_operator(active), encoding),
    )
