"""Runs the configuration that a QEncode entry declares on this project's producer."""

import re
from collections.abc import Sequence
from functools import partial
from typing import Any

from ledger.api.chemistry.run.producing import compute
from ledger.api.chemistry.tables import geometry_text
from ledger.checks import Check, attempt
from ledger.errors import LedgerError, UnavailableError
from ledger.formats.chemistry import catalogue, codec
from ledger.formats.chemistry.documents import Entry
from ledger.kinds import Options
from verifier.chemistry import Verifier, policy
from verifier.chemistry.qencode.entry import ForeignEntry

_OPTIMIZERS = ("cobyla", "l-bfgs-b", "bfgs", "adam")
_CHECK = "certification"


def certify(entries: Sequence[ForeignEntry], options: Options) -> list[Check]:
    widest_first = sorted(entries, key=lambda entry: -len(entry.start))
    checks = options.executor.map(_certify, widest_first, "Running the declared configurations")
    return sorted(checks, key=lambda check: check.subject)


def _certify(entry: ForeignEntry) -> Check:
    return attempt(entry.id, _CHECK, partial(_run_again, entry))


def _run_again(entry: ForeignEntry) -> str:
    try:
        digest, objects = compute(_declared(entry))
    except LedgerError as error:
        raise UnavailableError(f"the declared configuration cannot be run: {error}") from error
    Verifier().require_passed([digest], objects.__getitem__)
    ours = codec.load(Entry, objects[digest])
    gap = 1000 * (ours.energy_ha - entry.energy_ha)
    outcome = (
        f"on this producer the declared configuration gives a gap of {ours.gap_mha:.4f} mHa "
        f"against the claimed {entry.gap_mha:.4f}, and an energy {gap:.3g} mHa from the claimed one"
    )
    policy.require(
        entry.tier == "research" or ours.tier == "certified", f"not certified: {outcome}"
    )
    return f"{ours.tier}: {outcome}"


def _declared(entry: ForeignEntry) -> dict[str, Any]:
    """The entry's settings, as one [[run]] of a suite file."""
    molecule, encoding = entry.molecule(), entry.document["encoding"]
    config, adapt = entry.document.get("run_config", {}), encoding.get("adapt_metadata") or {}
    optimizer = str(config.get("optimizer")).lower()
    run: dict[str, Any] = {
        "molecule": molecule.name,
        "basis": molecule.basis,
        "orbital_opt": molecule.orbitals,
        "mapping": entry.mapping,
        "taper": entry.tapered,
        "ansatz": entry.ansatz,
        "classical": False,
        "optimizer": next((name for name in _OPTIMIZERS if name in optimizer), None),
        "max_iter": config.get("max_iterations"),
        "seed": config.get("seed"),
        "target_mha": policy.CERTIFIED_MHA,  # Where QEncode stops.
        "adapt_threshold": adapt.get("gradient_threshold"),
        "adapt_max_ops": adapt.get("max_operators"),
    }
    if entry.ansatz != "adapt":
        run["multistart"] = config.get("multistart_requested", config.get("multistart"))
    if rate := re.search(r"lr=(\d\.\d{1,17})\)", optimizer):
        run["learning_rate"] = float(rate[1])
    if entry.ansatz == "hea":
        run["reps"] = encoding["ansatz_reps"]
    if molecule.name not in catalogue.listings():
        run |= {
            "geometry": geometry_text(molecule.atoms),
            "charge": molecule.charge,
            "spin": molecule.spin,
            "active_space": [molecule.active_electrons, molecule.active_orbitals],
        }
    return {key: value for key, value in run.items() if value is not None}
