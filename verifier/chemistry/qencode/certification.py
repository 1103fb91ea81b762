"""Replays a QEncode entry, by running the configuration that it declares on our own producer."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial

from ledger.checks import Check, Status, attempt
from ledger.errors import LedgerError, UnavailableError
from ledger.formats.chemistry import catalogue, codec
from ledger.formats.chemistry.documents import Entry
from ledger.formats.chemistry.tables import geometry_text
from ledger.kinds import Options
from verifier.chemistry import policy
from verifier.chemistry.judge import Verifier
from verifier.chemistry.qencode.entry import ForeignEntry

Produce = Callable[[Mapping[str, object]], tuple[str, Mapping[str, bytes]]]
"""Makes an entry from the settings of a run, and gives its digest and its objects by digest."""

_OPTIMIZERS = ("cobyla", "l-bfgs-b", "bfgs", "adam")


def replay(entries: Sequence[ForeignEntry], options: Options, produce: Produce) -> list[Check]:
    """At the level `certification`, prove that each declared configuration earns its tier here."""
    if options.level == "strict":
        reason = "another program made this entry, and recorded no steps"
        return [Check(each.id, "strict", Status.NOT_APPLICABLE, reason) for each in entries]
    if options.level != "certification":
        return []
    widest_first = sorted(entries, key=lambda entry: -len(entry.start))
    label = "Running the declared configurations"
    checks = options.executor.map(partial(_certify, produce), widest_first, label)
    return sorted(checks, key=lambda check: check.subject)


def _certify(produce: Produce, entry: ForeignEntry) -> Check:
    return attempt(entry.id, "certification", partial(_run_again, entry, produce))


def _run_again(entry: ForeignEntry, produce: Produce) -> str:
    try:
        digest, objects = produce(_declared(entry))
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


def _declared(entry: ForeignEntry) -> dict[str, object]:
    """Translate the entry's settings into one [[run]] of a suite file."""
    molecule, encoding = entry.molecule(), entry.document["encoding"]
    config, adapt = entry.document.get("run_config", {}), encoding.get("adapt_metadata") or {}
    optimizer = str(config.get("optimizer")).lower()
    run: dict[str, object] = {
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
