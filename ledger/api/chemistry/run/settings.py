"""Turns what a user asks for, in flags or a suite's [[run]], into plans with nothing left open."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from itertools import product
from pathlib import Path
from typing import Any, cast

from ledger.api.chemistry.run.molecules import MoleculeSettings, Subject, subjects
from ledger.disk import documents, schemas
from ledger.errors import LedgerError, UsageError
from ledger.formats.chemistry.documents import MAX_ACTIVE_ORBITALS, MappingName
from producers.chemistry.settings import Search, read_search

_SPELLINGS: Mapping[str, Mapping[str, Sequence[str]]] = {
    "mapping": {"jordan_wigner": ("jw",), "parity": ("p", "par"), "bravyi_kitaev": ("bk",)},
    "ansatz": {"uccsd": (), "hea": ("hardware_efficient",), "adapt": (), "compact": ()},
    "optimizer": {"bfgs": (), "l-bfgs-b": ("lbfgsb", "lbfgs"), "cobyla": (), "adam": ()},
    "backend": {"portable": (), "default.qubit": (), "lightning.qubit": (), "lightning.gpu": ()},
    "pool": {"fermionic": (), "qubit": (), "ceo": ()},
    "orbital_opt": {"hf": (), "casscf": ()},
}


class Settings(MoleculeSettings, total=False):
    """The keys of a [[run]]. Lists of molecules, mappings and ansätze give every combination."""

    mapping: str | Sequence[str]
    taper: bool
    classical: bool
    ansatz: str | Sequence[str]
    optimizer: str
    backend: str
    max_iter: int
    learning_rate: float
    multistart: int
    seed: int
    reps: int
    adapt_threshold: float
    adapt_max_ops: int
    adapt_inner: str
    target_mha: float
    early_stop: bool
    penalty: float
    pool: str


@dataclass(frozen=True)
class Plan:
    """A plan holds everything that decides one entry."""

    subject: Subject
    mapping: MappingName
    tapered: bool
    search: Search
    classical: bool


def plans(settings: Mapping[str, object], *, folder: Path = Path()) -> list[Plan]:
    """Return a plan for each entry that the settings describe. Paths are relative to `folder`."""
    checked = checked_settings(settings)
    mappings = [spelled("mapping", name) for name in one_or_many(checked.get("mapping", "jw"))]
    searches = list(_searches(checked))
    tapered = checked.get("taper", True)
    found = subjects(checked, folder)
    if not tapered and any(s.molecule.active_orbitals == MAX_ACTIVE_ORBITALS for s in found):
        raise UsageError(f"{MAX_ACTIVE_ORBITALS} active orbitals are too many to verify untapered")
    classical = checked.get("classical", True) and "fcidump" not in checked
    return [
        Plan(subject, cast(MappingName, mapping), tapered, search, classical)
        for subject, search, mapping in product(found, searches, mappings)
    ]


def checked_settings(settings: Mapping[str, object]) -> Settings:
    """Validate the settings, and drop those that are None because they were not given."""
    given = {
        key: str(value) if isinstance(value, Path) else value
        for key, value in settings.items()
        if value is not None
    }
    if unknown := sorted(given.keys() - Settings.__annotations__):
        raise UsageError(
            f"unknown setting {unknown[0]!r}; there are {', '.join(Settings.__annotations__)}"
        )
    try:
        # The keys are not sorted, since a scan's variables keep their order.
        text = json.dumps(given, allow_nan=False)
        plain: Settings = documents.parse(text.encode(), "the settings")
        schemas.validate(plain, "vqe-suite-run", "the settings")
    except LedgerError as error:
        raise UsageError(str(error)) from error
    except (TypeError, ValueError) as error:
        raise UsageError(f"the settings must be text, finite numbers and lists: {error}") from error
    if "orbital_opt" in plain:
        plain["orbital_opt"] = spelled("orbital_opt", plain["orbital_opt"])
    return plain


def spelled(setting: str, value: str) -> str:
    """Return the name that is recorded for any accepted spelling of a setting's value."""
    typed = value.strip().lower().replace("-", "_")
    for name, others in _SPELLINGS[setting].items():
        if typed in (name.replace("-", "_"), *others):
            return name
    raise UsageError(f"unknown {setting} {value!r}; choose from {', '.join(_SPELLINGS[setting])}")


def _searches(settings: Mapping[str, Any]) -> Iterator[Search]:
    shared = {
        field.name: settings[field.name] for field in fields(Search) if field.name in settings
    }
    shared |= {
        key: spelled(key, shared[key]) for key in shared.keys() & _SPELLINGS if key != "ansatz"
    }
    inner = spelled("optimizer", settings["adapt_inner"]) if "adapt_inner" in settings else None
    for name in one_or_many(settings.get("ansatz", "uccsd")):
        own = {"ansatz": spelled("ansatz", name)}
        if inner and own["ansatz"] == "adapt":
            own["optimizer"] = inner
        try:
            yield read_search(shared | own)
        except LedgerError as error:
            raise UsageError(str(error)) from error


def one_or_many(value: str | Sequence[str]) -> Sequence[str]:
    """Return a setting that may be one name or a list of names as a list."""
    return [value] if isinstance(value, str) else value
