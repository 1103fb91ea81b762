"""Finds the problem on which `score` grades an energy: in the catalogue, or else in a ledger."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ledger.disk.packaged import MANIFESTS
from ledger.errors import UsageError
from ledger.formats.chemistry import catalogue, codec
from ledger.formats.chemistry.documents import Molecule
from ledger.formats.chemistry.ids import basis_label
from ledger.release import location
from ledger.release.location import PathLike
from ledger.results import Row
from verifier.chemistry import policy

if TYPE_CHECKING:
    from ledger.api.sources import Source


@dataclass(frozen=True)
class Reference:
    """A problem's exact and Hartree–Fock energies, and the gaps that others reached on it."""

    molecule: Molecule
    reference_ha: float
    hf_ha: float
    gaps_mha: Sequence[float]
    entry: str | None = None
    """The recorded result that the energies come from, unless they are the catalogue's."""


@dataclass(frozen=True)
class Stated:
    """What the user says that an energy is of."""

    active_space: Sequence[int] | None
    basis: str | None
    orbitals: str | None

    def difference(self, molecule: Molecule) -> str | None:
        """Say how a problem differs from this, if it does."""
        own = (molecule.active_electrons, molecule.active_orbitals)
        if self.active_space is not None and tuple(self.active_space) != own:
            return f"the active space {own}, not {tuple(self.active_space)}"
        basis = self.basis
        if basis is not None and basis_label(basis.strip().lower()) != basis_label(molecule.basis):
            return f"the basis {molecule.basis}, not {basis}"
        if self.orbitals is not None and letters(self.orbitals) != molecule.orbitals:
            return f"{molecule.orbitals} orbitals, not {self.orbitals}"
        return None

    def require_fit(self, molecule: Molecule) -> None:
        """Refuse a problem that differs from this."""
        if difference := self.difference(molecule):
            raise UsageError(
                f"the reference for {molecule.name} has {difference}, so the energies cannot be "
                "compared: ledger run computes a reference for any problem"
            )


def letters(name: str) -> str:
    """Return a name without its case, spaces and punctuation."""
    return re.sub("[^a-z]", "", name.lower())


def find_reference(
    name: str | None,
    entry: str | None,
    stated: Stated,
    release_dir: PathLike | None,
    ledger: PathLike | None,
) -> Reference:
    """Return an entry's problem, or the catalogue's if it fits, or else the ledger's that does."""
    if (name is None) == (entry is None):
        raise UsageError("name the problem with either --molecule or --entry")
    try:
        if name is not None:
            return _from_catalogue(name, stated)
    except UsageError:
        if release_dir is None and ledger is None and not location.is_ledger(location.find(None)):
            raise
    from ledger.api.sources import open_source

    with open_source(release_dir, ledger) as source:
        rows = source.query(_SOLVED)
        chosen = (
            _of_entry(entry, rows, source) if entry else _named(name or "", stated, rows, source)
        )
        if chosen is None:
            return _from_catalogue(name or "", stated)  # It raises, and says what it does have.
        found = _from_ledger(chosen, rows, source)
    stated.require_fit(found.molecule)
    return found


_COLUMNS = "id, molecule, molecule_sha256, integrals_sha256, entry_sha256, reference_ha, gap_mha"
_SOLVED = (
    f"select {_COLUMNS}, hf_ha from entries where origin = 'ledger' union "
    f"select {_COLUMNS}, null from bounds where reference_ha is not null order by id"
)


def _from_catalogue(name: str, stated: Stated) -> Reference:
    listing = catalogue.find(name)
    stated.require_fit(listing.molecule)
    table = tomllib.loads((MANIFESTS / "published-gaps.toml").read_text(encoding="utf-8"))
    published = table.get(listing.molecule.name, [])
    return Reference(listing.molecule, listing.casci_ha, listing.hf_ha, published)


def _of_entry(entry: str, rows: Sequence[Row], source: "Source") -> Row:
    target = source.resolve(entry)
    query = "select entry_sha256 from measurements where estimate_sha256 = ?"
    digests = {
        target.digest,
        *(row["entry_sha256"] for row in source.query(query, [target.digest])),
    }
    if found := next((row for row in rows if row["entry_sha256"] in digests), None):
        return found
    raise UsageError(f"{target.label} is retracted, or has no exact energy to score against")


def _named(name: str, stated: Stated, rows: Sequence[Row], source: "Source") -> Row | None:
    called = [row for row in rows if row["molecule"].casefold() == name.strip().casefold()]
    molecules = [codec.load(Molecule, source.read(row["molecule_sha256"])) for row in called]
    fitting: list[Row] = []
    for row, molecule in zip(called, molecules, strict=True):
        if not stated.difference(molecule) and not any(_is_same(row, each) for each in fitting):
            fitting.append(row)
    if len(fitting) > 1:
        some = ", ".join(f"{r['entry_sha256'][:12]} ({r['reference_ha']:.6f} Ha)" for r in fitting)
        raise UsageError(f"{len(fitting)} problems are called {name}: give --entry one of {some}")
    if molecules and not fitting:
        stated.require_fit(molecules[0])
    return next(iter(fitting), None)


def _is_same(one: Row, other: Row) -> bool:
    return bool(abs(one["reference_ha"] - other["reference_ha"]) <= policy.CATALOGUE_HA)


def _from_ledger(chosen: Row, rows: Sequence[Row], source: "Source") -> Reference:
    from ledger.formats.chemistry.state.integrals import load_integrals

    hf_ha = chosen["hf_ha"]
    if hf_ha is None:
        hf_ha = load_integrals(chosen["integrals_sha256"], source.read).hf_ha
    gaps = [round(row["gap_mha"], 6) for row in rows if _is_same(row, chosen)]
    molecule = codec.load(Molecule, source.read(chosen["molecule_sha256"]))
    return Reference(molecule, chosen["reference_ha"], hf_ha, gaps, chosen["id"])
