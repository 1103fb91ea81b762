"""Sorts rows of the table `entries` into problems, each of which has boards of its own.

A name proves nothing, and one molecule can be typed in many ways. So rows solve one problem if they
share a formula, state, basis and active space, and their reference energies agree.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from ledger.formats.chemistry import catalogue, codec
from ledger.formats.chemistry.documents import Integrals
from ledger.formats.chemistry.identity import problem_key, state_label
from ledger.formats.chemistry.ids import basis_label
from ledger.kinds import Read
from ledger.results import Row
from verifier.chemistry import policy


def problems(entries: Iterable[Row]) -> Iterator[tuple[str, list[Row]]]:
    """Yield each problem's label and entries. Problems that would read alike are numbered."""
    systems = defaultdict(list)
    for entry in entries:
        # An FCIDUMP has no formula, so its integrals stand for one.
        file = "" if entry["geometry"] else entry.get("fingerprint") or entry["molecule_sha256"]
        systems[repr((problem_key({**entry, "orbitals": None}), file))].append(entry)
    alike = defaultdict(list)
    for _, members in sorted(systems.items()):
        for same_reference in _by_reference(members):
            for rivals in _by_orbitals(same_reference):
                alike[_label(rivals)].append(rivals)
    for label in sorted(alike, key=str.casefold):
        for number, rivals in enumerate(alike[label], 1):
            yield f"{label} #{number}" if len(alike[label]) > 1 else label, rivals


def identified(row: Row, read: Read) -> Row:
    """Give the row of an FCIDUMP, which has no geometry, the fingerprint of its integrals."""
    if row["geometry"] or not row["integrals_sha256"]:
        return row
    return {**row, "fingerprint": fingerprint(codec.load(Integrals, read(row["integrals_sha256"])))}


def fingerprint(integrals: Integrals) -> str:
    """Sum up integrals in a way that depends on neither the order nor the signs of the orbitals."""
    parts = ([integrals.core_ha], integrals.one_body, integrals.two_body)
    return " ".join(f"{sum(map(abs, part)):.5f}" for part in parts)


def _by_reference(entries: Sequence[Row]) -> Iterator[list[Row]]:
    rivals: list[Row] = []
    for entry in sorted(entries, key=lambda entry: entry["reference_ha"]):
        if rivals and entry["reference_ha"] - rivals[0]["reference_ha"] > policy.CATALOGUE_HA:
            yield rivals
            rivals = []
        rivals.append(entry)
    yield rivals


def _by_orbitals(entries: Sequence[Row]) -> list[list[Row]]:
    """Keep Hartree–Fock and CASSCF orbitals apart. A submitter's own join those that they match."""
    kinds = {entry["orbitals"] for entry in entries}
    host = next((kind for kind in ("hf", "casscf") if kind in kinds), "given")
    groups = defaultdict(list)
    for entry in entries:
        groups[host if entry["orbitals"] == "given" else entry["orbitals"]].append(entry)
    return list(groups.values())


def _label(rivals: Sequence[Row]) -> str:
    """Describe a problem by the catalogue's name for it, or else by its most usual name.

    An import that failed, or is not tied to its molecule, has a say only if there is nothing else.
    """
    proven = [entry for entry in rivals if entry["verdict"] in ("verified", "consistent")]
    rivals = [entry for entry in proven if entry["tied_to_molecule"]] or proven or rivals
    uses = Counter(entry["molecule"] for entry in rivals)
    if None in uses:
        return "unreadable"
    name = min(uses, key=lambda name: (name not in catalogue.listings(), -uses[name], name))
    entry = min(rivals, key=lambda row: (row["orbitals"] == "given", len(state_label(row))))
    space = f"({entry['active_electrons']},{entry['active_orbitals']})"
    return f"{name} {basis_label(entry['basis'])} {space} {entry['orbitals']} {state_label(entry)}"
