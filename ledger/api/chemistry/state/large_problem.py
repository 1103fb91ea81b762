"""A problem with too many orbitals for qubits: its file, and the FCIDUMP that goes with it.

The file is JSON, with the stored documents inside (schema/bound-problem.schema.json). It is not
signed and need not be: no bound is made from it unless the verifier passes its integrals.
"""

import base64
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ledger.disk import documents, files, schemas
from ledger.disk.documents import sha256
from ledger.errors import LedgerError
from ledger.formats.chemistry import codec
from ledger.formats.chemistry.documents import Integrals, Molecule
from ledger.formats.chemistry.fcidump import MAX_BYTES
from ledger.formats.chemistry.ids import basis_label
from ledger.formats.chemistry.state.documents import PackedIntegrals, dump, load
from ledger.formats.chemistry.state.integrals import load_integrals
from ledger.formats.chemistry.state.steps import TWO_BODY_FILE
from ledger.formats.chemistry.steps import FCIDUMP_FILE, INTEGRALS_FILE
from ledger.release.location import PathLike
from ledger.results import Result, Row, Section
from ledger.versions import Versions
from producers.chemistry.interop.to_libraries import fcidump_text
from verifier.chemistry.state import policy

_SCHEMA, _FILE = "bound-problem", "problem.json"


@dataclass(frozen=True, repr=False)
class LargeProblem(Result):
    """Integrals in fixed orbitals. Bit i of a state's strings stands for orbital i."""

    molecule: Molecule
    packed: Mapping[str, bytes]
    """The stored files of the integrals, by name."""
    fcidump: bytes | None = None
    files: Sequence[str] = ()
    """These are the paths that `save` wrote, with the problem file first."""

    @property
    def integrals(self) -> Integrals:
        """Return the integrals. Their `reference_ha` is NaN, since nobody has solved them."""
        by_digest = {sha256(data): data for data in self.packed.values()}
        return load_integrals(sha256(self.packed[INTEGRALS_FILE]), by_digest.__getitem__)

    def save(self, out_dir: PathLike | None = None) -> "LargeProblem":
        """Write the problem file and an FCIDUMP to a new folder."""
        document = {
            "schema": f"{_SCHEMA}/1",
            "molecule": codec.to_json(self.molecule),
            "integrals": documents.parse(self.packed[INTEGRALS_FILE], INTEGRALS_FILE),
            "two_body": base64.b64encode(self.packed[TWO_BODY_FILE]).decode(),
        }
        contents = {
            _FILE: documents.dump(document),
            FCIDUMP_FILE: self.fcidump or fcidump_text(self.integrals).encode(),
        }
        folder = Path(out_dir or self._name())
        with files.new_folder(folder) as partial:
            for name, data in contents.items():
                (partial / name).write_bytes(data)
        return replace(self, files=[os.fspath(folder / name) for name in contents])

    def data(self) -> dict[str, Any]:
        header = load(PackedIntegrals, self.packed[INTEGRALS_FILE])
        copied = ("active_orbitals", "alpha_electrons", "beta_electrons", "hf_ha")
        return {
            "molecule": self.molecule.name,
            **{name: getattr(header, name) for name in copied},
            "reference_ha": None,
            "integrals_sha256": sha256(self.packed[INTEGRALS_FILE]),
            "problem_file": self.files[0] if self.files else None,
            "files": list(self.files),
        }

    def rows(self) -> Sequence[Row]:
        return [self.data()]

    def versions(self) -> Versions:
        return Versions("bound", evaluator_version=policy.VERSION)

    def sections(self) -> Sequence[Section]:
        data = self.data()
        facts = [
            f"Electrons: {data['alpha_electrons']} alpha and {data['beta_electrons']} beta, in "
            f"{data['active_orbitals']} orbitals, which are too many for a circuit",
            f"Start:     {data['hf_ha']:.10f} Ha",
            "Bit i of a determinant's alpha and beta strings is orbital i + 1 of the FCIDUMP.",
        ]
        written = [
            f"Wrote {', '.join(Path(path).name for path in self.files)}.",
            *(f"With a state: ledger submit STATE.npz --problem {p}" for p in self.files[:1]),
        ]
        return [Section(self._name(), facts), Section(lines=written if self.files else ())]

    def __repr__(self) -> str:
        return f"<LargeProblem {self._name()}>"

    def _name(self) -> str:
        molecule = self.molecule
        space = f"{molecule.active_electrons}e{molecule.active_orbitals}o"
        return f"{molecule.name}_{basis_label(molecule.basis)}_{space}"


def load_large_problem(data: bytes, path: Path) -> LargeProblem | None:
    """Read a stranger's problem file. Return None if it is not the file of a large problem."""
    fields = documents.parse(data, str(path))
    if not isinstance(fields, dict) or fields.get("schema") != f"{_SCHEMA}/1":
        return None
    schemas.validate(fields, _SCHEMA, str(path))
    try:
        molecule = codec.from_json(Molecule, fields["molecule"])
        header = load(PackedIntegrals, documents.dump(fields["integrals"]))
        two_body = base64.b64decode(fields["two_body"], validate=True)
    except (LedgerError, ValueError) as error:
        raise LedgerError(f"{path}: {error}") from error
    # A given FCIDUMP can be larger than a JSON file may be, so it lies beside the problem file.
    beside = path.with_name(FCIDUMP_FILE)
    fcidump = documents.read_bytes(beside, MAX_BYTES) if molecule.fcidump_sha256 else None
    for part, stated, content in (
        ("molecule", header.molecule_sha256, codec.dump(molecule)),
        ("two_body", header.two_body_sha256, two_body),
        (FCIDUMP_FILE, molecule.fcidump_sha256, fcidump),
    ):
        if content is not None and sha256(content) != stated:
            raise LedgerError(f"{path}: its {part} has been changed since the export")
    return LargeProblem(molecule, {INTEGRALS_FILE: dump(header), TWO_BODY_FILE: two_body}, fcidump)
