"""The molecules that a run's settings name: the catalogue's, a geometry, a scan or an FCIDUMP."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, cast

from ledger.api.chemistry.run import scans
from ledger.api.chemistry.run.own_molecule import (
    CHOICES,
    asked_irrep,
    basis_name,
    described,
    named,
)
from ledger.api.chemistry.run.own_molecule import MoleculeSettings as MoleculeSettings
from ledger.disk import documents
from ledger.errors import LedgerError, UsageError
from ledger.formats.chemistry import catalogue
from ledger.formats.chemistry.documents import Molecule, Orbitals, ScanPoint
from ledger.formats.chemistry.identity import formula
from ledger.formats.chemistry.ids import basis_label
from ledger.output import progress
from producers.chemistry import xyz
from producers.chemistry.geometry import Structure, read_geometry

if TYPE_CHECKING:
    from ledger.formats.chemistry.fcidump import Fcidump

MAX_CASSCF_POINTS = 200
_SHAPING = (
    "basis",
    "ecp",
    "charge",
    "spin",
    "active_space",
    "core_irreps",
    "orbital_opt",
    *CHOICES,
)
_PLAIN_BASIS = re.compile(r"[^:=]*")


@dataclass(frozen=True)
class Subject:
    """A molecule, with what the step vqe/integrals needs beside it."""

    molecule: Molecule
    fcidump: bytes | None = None
    keep_orbitals: bool = False
    """Whether an FCIDUMP's orbitals stay as they are even if they are lattice sites."""
    curve: tuple[tuple[float, ...], ...] = ()
    """The geometries of the scan between whose points CASSCF carries its orbitals."""
    remarks: tuple[str, ...] = ()
    """Each tells the user how something doubtful in their file was read."""


def subjects(settings: MoleculeSettings, folder: Path) -> list[Subject]:
    """Return the molecules to run. Beside a geometry or a file, `molecule` only gives the name."""
    sources = [key for key in ("xyz", "geometry", "fcidump") if key in settings]
    name = settings.get("molecule", "")
    if len(sources) > 1 or not (sources or name):
        raise UsageError("give a suite file, or one of --molecule, --xyz, --geometry and --fcidump")
    if "scan" in settings and "geometry" not in settings:
        raise UsageError("a scan needs both `scan` and a `geometry` with {r} in it")
    if not sources:
        names = [name] if isinstance(name, str) else name
        return [Subject(_listed(catalogue.find(each).molecule, settings)) for each in names]
    if not isinstance(name, str):
        raise UsageError(f"with {sources[0]}, `molecule` must be one name")
    if "scan" in settings:
        return _scanned(name, settings)
    if "geometry" in settings:
        return [Subject(described(name, _typed(settings["geometry"], {}), settings))]
    path = folder / (settings["xyz"] if "xyz" in settings else settings["fcidump"])
    if "fcidump" in settings:
        return [_given(name or path.stem, path, settings)]
    found = _from_xyz(name, path, settings)
    for remark in found[0].remarks:
        progress.note(f"Warning: {remark}")
    return found


def with_own_orbitals(subject: Subject, rows: Sequence[Sequence[float]]) -> Subject:
    """Give a geometry the user's own orbitals: the core and then the active ones, as rows."""
    molecule = replace(
        subject.molecule,
        orbitals="given",
        own_orbitals=tuple(tuple(map(float, row)) for row in rows),
        active_indices=(),
        core_irreps={},
        active_irreps={},
        avas=(),
    )
    return replace(subject, molecule=named(molecule), curve=())


def _listed(listed: Molecule, settings: MoleculeSettings) -> Molecule:
    """Return a catalogue molecule, or the user's own if the settings change its problem."""
    basis = settings.get("basis", listed.basis)
    orbitals = cast(Orbitals, settings.get("orbital_opt", listed.orbitals))
    structure = Structure(listed.atoms)
    own: MoleculeSettings = {
        "charge": listed.charge,
        "spin": listed.spin,
        "active_space": [listed.active_electrons, listed.active_orbitals],
        "active_orbitals": list(listed.active_indices),
        "root": 0,
    }
    unchanged = all(settings.get(key, value) == value for key, value in own.items())
    added = {"ecp", "core_irreps", "active_irreps", "avas"} & settings.keys() or asked_irrep(
        settings
    )
    if isinstance(basis, str) and _PLAIN_BASIS.fullmatch(basis):
        basis = basis_name(basis)
        basis = listed.basis if basis_label(basis) == basis_label(listed.basis) else basis
        molecule = replace(listed, basis=basis, orbitals=orbitals)
        if orbitals != "casscf":
            molecule = replace(molecule, core_irreps={}, active_irreps={})
        if unchanged and not added and (basis == listed.basis or _is_all_electron(molecule, own)):
            return molecule
    changed: MoleculeSettings = {"orbital_opt": orbitals}
    changed |= settings
    changed["basis"] = basis
    changed.setdefault("charge", listed.charge)
    if not {"active_space", *CHOICES} & settings.keys():
        electrons = listed.active_electrons + listed.charge - changed["charge"]
        changed["active_space"] = [electrons, listed.active_orbitals]
        changed["active_orbitals"] = own["active_orbitals"]
    return described(listed.name, structure, changed)


def _is_all_electron(molecule: Molecule, own: MoleculeSettings) -> bool:
    """Say whether the molecule's basis needs no core potential. Refuse one that is too small."""
    settings = own | {"basis": molecule.basis}
    return not described(molecule.name, Structure(molecule.atoms), settings).core_potentials


def _typed(geometry: str, point: scans.Point) -> Structure:
    try:
        return read_geometry(scans.filled(geometry, point), "the geometry")
    except LedgerError as error:
        raise UsageError(str(error)) from error


def _scanned(name: str, settings: MoleculeSettings) -> list[Subject]:
    geometry = settings["geometry"]
    variable, curves = scans.curves(settings["scan"], geometry)
    found = []
    for points in curves:
        structures = [_typed(geometry, point) for point in points]
        fixed = {
            k: v for k, v in points[0].items() if k != variable and all(p[k] == v for p in points)
        }
        path = [" ".join(geometry.split()), variable, fixed]
        found += _curve(name, variable, list(zip(points, structures, strict=True)), path, settings)
    return found


def _from_xyz(name: str, path: Path, settings: MoleculeSettings) -> list[Subject]:
    frames = xyz.read_xyz(documents.read_text(path, xyz.MAX_BYTES), str(path))
    kinds = {tuple(atom.symbol for atom in frame.structure.atoms) for frame in frames}
    charges = {frame.charge for frame in frames} - {None}
    spins = {frame.spin for frame in frames} - {None}
    if max(len(kinds), len(charges), len(spins)) > 1:
        raise LedgerError(
            f"the frames of {path} differ in their atoms, charge or spin; several frames are "
            "read as one curve, so put each molecule in a file of its own"
        )
    stated: MoleculeSettings = {}
    remarks = list(frames[0].remarks)
    if (charge := next(iter(charges), None)) is not None:
        stated["charge"] = charge
    # The file's spin is that of the file's charge.
    same_charge = settings.get("charge", charge or 0) == (charge or 0)
    if (spin := next(iter(spins), None)) is not None and same_charge:
        stated["spin"] = spin
    remarks += [
        f"{path} states {key} {value}, and {settings.get(key)} is used as you asked"
        for key, value in stated.items()
        if settings.get(key, value) != value
    ]
    stated |= settings
    if len(frames) == 1:
        found = [Subject(described(name, frames[0].structure, stated))]
    else:
        points = [({"frame": float(n)}, frame.structure) for n, frame in enumerate(frames, 1)]
        found = _curve(name, "frame", points, [frame.structure.atoms for frame in frames], stated)
    return [replace(subject, remarks=tuple(remarks)) for subject in found]


def _curve(
    name: str,
    variable: str,
    points: Sequence[tuple[scans.Point, Structure]],
    path: object,
    settings: MoleculeSettings,
) -> list[Subject]:
    """Return a curve's points. `path` tells it from other curves of the same name."""
    from producers.chemistry.electrons.integrals import geometry_of

    name = name or formula(points[0][1].atoms, int(settings.get("charge", 0)))
    label = re.sub(r"[^A-Za-z0-9+.-]+", "-", name)[:56]
    curve = f"{label}-{documents.sha256(documents.dump(path))[:6]}"
    molecules = []
    for point, structure in points:
        place = "".join(f"-{k}{int(v) if k == 'frame' else v!r}" for k, v in point.items())
        molecule = described(name + place, structure, settings)
        # Every point takes the first one's size, even where AVAS would count other orbitals.
        settings = settings | {
            "active_space": [molecule.active_electrons, molecule.active_orbitals]
        }
        scan = ScanPoint(curve=curve, variable=variable, coordinates=point)
        molecules.append(named(replace(molecule, scan=scan)))
    if molecules[0].orbitals != "casscf" or len(molecules) == 1:
        return list(map(Subject, molecules))
    if len(molecules) > MAX_CASSCF_POINTS:
        raise UsageError(f"a curve in CASSCF may have at most {MAX_CASSCF_POINTS} points")
    ascending = sorted(molecules, key=lambda each: each.scan.coordinate or 0 if each.scan else 0)
    geometries = tuple(dict.fromkeys(map(geometry_of, ascending)))
    return [Subject(molecule, curve=geometries) for molecule in molecules]


def _given(name: str, path: Path, settings: MoleculeSettings) -> Subject:
    from ledger.formats.chemistry import fcidump

    data = documents.read_bytes(path, fcidump.MAX_BYTES)
    given = fcidump.read_fcidump(data, str(path))
    stated = {"spin": given.spin, "active_space": [given.electrons, given.orbitals]}
    for key in _SHAPING:
        if key in settings and settings.get(key) != stated.get(key):
            raise UsageError(
                f"{key} cannot be chosen for an FCIDUMP: {path} fixes {given.electrons} electrons "
                f"with spin {given.spin} in {given.orbitals} orbitals"
            )
    molecule = Molecule(
        name=name,
        atoms=(),
        basis="fcidump",
        spin=given.spin,
        active_electrons=given.electrons,
        active_orbitals=given.orbitals,
        orbitals="given",
        fcidump_sha256=documents.sha256(data),
        irrep=_irrep_of_file(given, path, settings),
        root=int(settings.get("root", 0)),
    )
    return Subject(named(molecule), data)


def _irrep_of_file(given: "Fcidump", path: Path, settings: MoleculeSettings) -> str | None:
    """Return the irrep that was asked for, or else the file's ISYM if that is not 1.

    Several programs write ISYM=1 whatever the state, so it asks for nothing.
    """
    first, codes = given.first_irrep, given.irrep_codes()
    numbers = [str(first + code) for code in range(1 << max(codes, default=0).bit_length())]
    if "irrep" not in settings:
        stated = str(given.state_symmetry)
        return stated if first == 1 and stated in numbers[1:] else None
    irrep = asked_irrep(settings)
    if irrep is not None and not (codes and irrep in numbers):
        known = f"one of {', '.join(numbers)}" if codes else "but the file has none"
        raise UsageError(f"the irrep for {path} is a number as in its ORBSYM, {known}")
    return irrep
