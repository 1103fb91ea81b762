"""The molecule catalogue, manifests/molecules.toml, and the rule that reserves its names."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache

import msgspec

from ledger.disk.packaged import MANIFESTS
from ledger.errors import UsageError
from ledger.formats.chemistry.documents import Molecule
from ledger.formats.chemistry.ids import basis_label

_LOOK_ALIKES = str.maketrans("01l", "oii", "-._")


@dataclass(frozen=True)
class KnownMolecule:
    """A catalogue molecule and its known energies."""

    molecule: Molecule
    hf_ha: float
    casci_ha: float
    mp2_ha: float | None = None
    ccsd_ha: float | None = None
    ccsd_t_ha: float | None = None
    best_published_gap_mha: float | None = None
    start_bond: list[int] | None = None
    """The producer starts CASSCF on the sigma bond of these two atoms, counted from 0."""


@cache
def listings() -> Mapping[str, KnownMolecule]:
    """Return every catalogue molecule by name, in the file's order."""
    tables = tomllib.loads((MANIFESTS / "molecules.toml").read_text(encoding="utf-8"))
    found = {}
    for name, table in tables.items():
        # `replace` fills in the defaults that msgspec leaves on the class, where `vars` is blind.
        molecule = replace(msgspec.convert({**table, "name": name}, Molecule))
        found[name] = msgspec.convert({**table, "molecule": molecule}, KnownMolecule)
    return found


def find(name: str) -> KnownMolecule:
    """Return the catalogue molecule for a name as a user types it, in any case."""
    for known, listing in listings().items():
        if known.casefold() == name.strip().casefold():
            return listing
    raise UsageError(f"unknown molecule {name!r}; the catalogue has {', '.join(listings())}")


def listing_of(molecule: Molecule) -> KnownMolecule | None:
    """Return the catalogue molecule that poses exactly this problem, if there is one."""
    listing = listings().get(molecule.name)
    if listing is None or name_fault(molecule):
        return None
    listed = listing.molecule
    # PySCF takes ccpvdz for cc-pvdz, and an id shows no difference, so neither may this.
    same_basis = basis_label(molecule.basis) == basis_label(listed.basis)
    return listing if same_basis and molecule.orbitals == listed.orbitals else None


def name_fault(molecule: Molecule) -> str | None:
    """Say why the molecule may not have its name, or return None if it may."""
    name = molecule.name
    if name in listings():
        listed = listings()[name].molecule
        free = {"basis", "orbitals", "core_irreps", "active_irreps"}
        changed = [key for key, value in vars(listed).items() if getattr(molecule, key) != value]
        if fixed := [key for key in changed if key not in free]:
            return f"{name} is a catalogue name, but {', '.join(fixed)} differ from the catalogue's"
        return None
    if twin := _twin(name):
        return f"the name {name} reads as the catalogue's {twin}"
    if "_" in name:
        return f"the name {name} has an underscore, which separates an id's parts"
    return None


def with_honest_name(molecule: Molecule) -> Molecule:
    """Return the molecule under its name if it may have it, or else under the nearest one."""
    if molecule.name in listings() and not name_fault(molecule):
        return molecule
    name = re.sub(r"[^A-Za-z0-9+.-]+", "-", molecule.name).lstrip("+.-")[:56] or "molecule"
    return replace(molecule, name=f"{name}-custom" if _twin(name) else name)


def _twin(name: str) -> str | None:
    skeleton = name.lower().translate(_LOOK_ALIKES)
    return next((k for k in listings() if k.lower().translate(_LOOK_ALIKES) == skeleton), None)
