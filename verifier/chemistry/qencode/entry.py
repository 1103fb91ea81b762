"""A QEncode entry file as a value, and the checks that need no arithmetic."""

import base64
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, cast

from ledger.disk import documents, schemas
from ledger.errors import LedgerError, UnavailableError
from ledger.formats.chemistry import catalogue, codec
from ledger.formats.chemistry.documents import (
    Ansatz,
    Circuit,
    Gate,
    MappingName,
    Molecule,
    Term,
    Tier,
)
from ledger.signing.keys import PublicKey
from verifier.chemistry.findings import Caution
from verifier.chemistry.policy import require
from verifier.chemistry.qencode.layout import ENTRY_FILE, OUTPUTS

_UNHASHED = frozenset(
    {"created_utc", "computed_utc", "certified_utc", "entry_id", "entry_hash_sha256"}
    | {"git_commit", "signature_b64", "signing_key_id"}
)
_ANSATZE: dict[str, Ansatz] = {
    "hea": "hea",
    "uccsd": "uccsd",
    "uccsd_tapered": "uccsd",
    "adapt": "adapt",
}
_SHORT_MAPPINGS = {"jw": "jordan_wigner", "p": "parity", "bk": "bravyi_kitaev"}
_FACTOR = re.compile(r"([XYZ])(\d+)")


@dataclass(frozen=True, kw_only=True)
class ForeignEntry:
    """What the file states. None of it has been checked."""

    id: str
    document: Mapping[str, Any]
    mapping: MappingName
    ansatz: Ansatz
    start: str
    hf_ha: float
    reference_ha: float
    energy_ha: float
    tier: Tier

    @property
    def gap_mha(self) -> float:
        """The distance from the claimed energy to the stated reference."""
        return 1000 * abs(self.energy_ha - self.reference_ha)

    @property
    def tapered(self) -> bool:
        """Whether qubits were removed. Its width decides, since a file's own flag can be wrong."""
        orbitals: int = self.document["problem"]["active_space"]["num_spatial_orbitals"]
        return len(self.start) < 2 * orbitals

    def molecule(self) -> Molecule:
        """Give the stated problem, under a catalogue name only if it is that very problem."""
        problem = self.document["problem"]
        lines = [line.split() for line in re.split(r"[;\n]", problem["geometry"]) if line.strip()]
        try:
            atoms = [[symbol.capitalize(), *map(float, place)] for symbol, *place in lines]
            documents.dump(atoms)  # Refuses NaN and infinities.
        except ValueError as error:
            raise LedgerError(f"the geometry is not symbols and coordinates: {error}") from error
        fields = {
            "name": problem["name"],
            "atoms": atoms,
            "basis": problem["basis"].lower(),
            "charge": problem["charge"],
            "spin": problem["spin"],
            "active_electrons": problem["active_space"]["num_electrons"],
            "active_orbitals": problem["active_space"]["num_spatial_orbitals"],
            "orbitals": problem.get("orbital_optimization", "hf"),
            "active_indices": [],
            "core_irreps": {},
            "active_irreps": {},
            "fcidump_sha256": None,
        }
        return catalogue.with_honest_name(codec.from_json(Molecule, fields))

    def terms(self) -> list[Term]:
        """Give the Hamiltonian. Its qubits are the labels that occur, unless some qubit is idle."""
        stored = self.document["artifacts"]["qubit_hamiltonian"]["pauli_terms"]
        factors = [
            [(int(label), axis) for axis, label in _FACTOR.findall(term["pauli_string"])]
            for term in stored
        ]
        labels = sorted({label for term in factors for label, _ in term})
        width = len(self.start)
        require(
            len(labels) == width or all(label < width for label in labels),
            f"the Hamiltonian's {len(labels)} qubits do not fit a start state of {width}",
        )
        require(all(len(dict(term)) == len(term) for term in factors), "a term repeats a qubit")
        order = labels if len(labels) == width else range(width)
        return [
            Term("".join(axes.get(label, "I") for label in order), float(term["coefficient"]))
            for axes, term in zip(map(dict, factors), stored, strict=True)
        ]

    def circuit(self) -> Circuit:
        """Rebuild the circuit from its angles, which is possible only for the ansatz `hea`."""
        if self.ansatz != "hea":
            raise UnavailableError(
                f"the file holds no {self.ansatz} circuit, only angles and indices into a pool, "
                "so its energy cannot be checked"
            )
        width, layers = len(self.start), int(self.document["encoding"]["ansatz_reps"]) + 1
        angles = self.document["results"]["vqe"]["optimal_params"]
        require(len(angles) == width * layers, f"{layers} layers need {width * layers} angles")
        gates: list[Gate] = []
        for layer in range(layers):
            gates += [Gate("cx", (qubit - 1, qubit)) for qubit in range(1, width) if layer]
            gates += [Gate("ry", (q,), (float(angles[layer * width + q]),)) for q in range(width)]
        return Circuit(hamiltonian_sha256="", ansatz="hea", start=self.start, gates=tuple(gates))


def load(data: bytes, what: str) -> ForeignEntry:
    """Read an entry file that fits its schema. None of its claims is checked here."""
    document = schemas.load(data, OUTPUTS[ENTRY_FILE], what)
    results, mapping = document["results"], document["encoding"]["mapping"]
    return ForeignEntry(
        id=document["entry_id"],
        document=document,
        mapping=cast("MappingName", _SHORT_MAPPINGS.get(mapping, mapping)),
        ansatz=_ANSATZE[document["encoding"]["ansatz_type"]],
        start="".join(str(int(bit)) for bit in document["artifacts"]["circuits"]["hf_state"]),
        hf_ha=float(results["reference"]["hf_energy_hartree"]),
        reference_ha=float(results["reference"]["casci_ground_energy_hartree"]),
        energy_ha=float(results["vqe"]["best_energy_hartree"]),
        tier="certified" if document["trust"]["level"] == "certified" else "research",
    )


def content_hash(document: Mapping[str, Any]) -> str:
    """Hash an entry as QEncode does, without its times, its id and its signature."""
    text = json.dumps(_hashed_part(document), sort_keys=True, separators=(",", ":"))
    return documents.sha256(text.encode())


def check_hash(entry: ForeignEntry) -> str:
    """Prove that the contents have the hash that the file states."""
    stated, found = _stated_hash(entry), content_hash(entry.document)
    require(stated == found, f"the contents hash to {found}, not to {stated}")
    return "the contents have the stated hash"


def check_id(entry: ForeignEntry) -> str:
    """Prove that the id ends in the first digits of the hash. Warn if it names another molecule."""
    if entry.id.endswith(_stated_hash(entry)[:16]):
        if not entry.id.startswith(f"{(name := entry.document['problem']['name'])}_"):
            return Caution(f"the id does not begin with the problem's name, {name!r}")
        return "the id ends in the hash"
    fault = f"the id does not end in the hash's first digits, {_stated_hash(entry)[:16]}"
    # Schema 3 entries gained fields after they were named, and were hashed again.
    require(entry.document["schema_version"].startswith("3."), fault)
    return Caution(f"{fault}, as is usual in schema 3")


def is_signed(entry: ForeignEntry) -> bool:
    """Say whether the file carries a signature."""
    return entry.document["trust"].get("signature_b64") is not None


def check_signature(entry: ForeignEntry, trusted: Sequence[PublicKey] | None) -> str:
    """Prove that one of the trusted keys signed the hash of the contents."""
    require(is_signed(entry), "the entry is unsigned")
    if trusted is None:
        raise UnavailableError("the entry is signed but carries no key: name one with --trust")
    try:
        signature = base64.b64decode(entry.document["trust"]["signature_b64"], validate=True)
    except ValueError as error:
        raise LedgerError("the signature is not base64") from error
    message = content_hash(entry.document).encode()
    signers = [key.id for key in trusted if key.verifies(signature, message)]
    require(signers, "no trusted key made the signature over these contents")
    return f"signed by {signers[0]}"


def _stated_hash(entry: ForeignEntry) -> str:
    return str(entry.document["provenance"]["entry_hash_sha256"]).lower()


def _hashed_part(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _hashed_part(item) for key, item in value.items() if key not in _UNHASHED}
    return [_hashed_part(item) for item in value] if isinstance(value, list) else value
