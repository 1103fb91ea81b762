"""The one problem that `export` or `submit` is given, perhaps on the user's own orbitals."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, cast

from ledger.api.chemistry.run.molecules import Subject, subjects, with_own_orbitals
from ledger.api.chemistry.run.settings import checked_settings, one_or_many, spelled
from ledger.errors import UsageError
from ledger.formats.chemistry.documents import MappingName

_CHOOSE_ORBITALS = {"fcidump", "orbital_opt", "core_irreps", "active_irreps", "avas"}
_CHOOSE_THE_SPACE = {"active_space", "active_orbitals", "active_irreps", "avas"}
_ONE_AT_A_TIME = "give one molecule under one mapping at a time"


def own_subject(settings: Mapping[str, Any], orbitals: Any, *, qubits: int = 0) -> Subject:
    """Return the molecule that `run`'s settings describe, on `orbitals` if there are any.

    Unless an active space is stated, a circuit with `qubits` for every orbital makes all active.
    """
    from producers.chemistry.electrons import mean_field
    from producers.chemistry.interop.own_orbitals import read_orbitals

    stated = {name: value for name, value in settings.items() if value is not None}
    own = None if orbitals is None else read_orbitals(orbitals)
    if own and (clash := stated.keys() & _CHOOSE_ORBITALS):
        raise UsageError(f"{min(clash)} chooses orbitals, so it cannot go with your own")
    if own:
        stated = own.completed(stated)
    subject = _only_subject(stated)
    if not subject.molecule.atoms:
        return subject
    mole = mean_field.build_mole(mean_field.system_of(subject.molecule))
    removable = (0, 2) if stated_mapping(stated) == "parity" else (0,)
    has_every_orbital = qubits and 2 * mole.nao - qubits in removable
    if has_every_orbital and not stated.keys() & _CHOOSE_THE_SPACE:
        subject = _only_subject(stated | {"active_space": [mole.nelectron, mole.nao]})
    if own is None:
        return subject
    return with_own_orbitals(subject, own.core_and_active(mole, subject.molecule))


def stated_mapping(settings: Mapping[str, Any]) -> MappingName:
    """Return the one mapping that the settings name, which is Jordan-Wigner by default."""
    first, *others = one_or_many(checked_settings(settings).get("mapping", "jw"))
    if others:
        raise UsageError(_ONE_AT_A_TIME)
    return cast(MappingName, spelled("mapping", first))


def _only_subject(settings: Mapping[str, Any]) -> Subject:
    first, *others = subjects(checked_settings(settings), Path())
    if others:
        raise UsageError(_ONE_AT_A_TIME)
    return first
