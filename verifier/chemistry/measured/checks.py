"""Every check of a measured energy's documents. Those of its circuit's entry are made apart."""

from functools import cache

from ledger.checks import Check, Standing, Status, from_error
from ledger.errors import LedgerError
from ledger.formats.chemistry import codec
from ledger.formats.chemistry.documents import Entry
from ledger.formats.chemistry.measured.documents import Counts, Estimate, Plan, estimate_id, load
from ledger.kinds import Read
from verifier.chemistry.findings import Caution, Findings
from verifier.chemistry.measured import estimates, ideal, policy
from verifier.chemistry.policy import require, require_close, require_fields


def judge(digest: str, read: Read) -> list[Check]:
    """Return every check of one estimate. A flag is a warning, and a hidden flag a failure."""
    subject = digest
    try:
        estimate = load(Estimate, read(digest))
        subject = estimate_id(estimate, digest)
        entry = codec.load(Entry, read(estimate.entry_sha256))
        plan = load(Plan, read(estimate.plan_sha256))
        counts = load(Counts, read(estimate.counts_sha256))
    except LedgerError as error:
        return [from_error(subject, "documents", error)]

    @cache
    def compared() -> ideal.Comparison:
        return ideal.compare(plan, counts, estimate.energies, entry, read)

    found = Findings()
    found.add("documents", lambda: _check_names(estimate, entry, plan, counts))
    found.add("groups", lambda: ideal.check_plan(plan, estimate.plan_sha256, entry, read))
    found.add("counts", lambda: estimates.require_shape(plan, counts), needs=["groups"])
    found.add("estimate", lambda: _check_estimate(estimate, plan, counts), needs=["counts"])
    found.add("ideal", lambda: _check_ideal(estimate, entry, compared()), needs=["estimate"])
    found.add("below-exact", lambda: _check_below(estimate, entry, compared()), needs=["estimate"])
    found.add("regularity", lambda: _check_regularity(estimate, compared()), needs=["estimate"])
    return [*found.about(subject), unproven_source(subject, simulated=bool(counts.simulation))]


def unproven_source(subject: str, *, simulated: bool) -> Check:
    """Return the check that keeps counts, and all that rests on them, at `recorded`."""
    maker = "the simulator drew" if simulated else "a device gave"
    detail = f"that {maker} the counts is recorded, and cannot be proven"
    return Check(subject, "source", Status.NOT_APPLICABLE, detail, Standing.RECORDED)


def _check_names(estimate: Estimate, entry: Entry, plan: Plan, counts: Counts) -> str:
    """Prove that the counts are of the plan, and the plan of the entry that the estimate names."""
    originals = {"entry_sha256": plan.entry_sha256, "plan_sha256": counts.plan_sha256}
    require_fields(estimate, originals | {"molecule": entry.molecule, "basis": entry.basis})
    require(not (counts.device and counts.simulation), "simulated counts cannot name a device")
    return "the estimate, its counts and its plan name one entry"


def _check_estimate(estimate: Estimate, plan: Plan, counts: Counts) -> str:
    """Prove that the energies and errors follow from the raw counts, as `estimates.py` says."""
    found = estimates.recompute(plan, counts, estimate.extrapolation)
    for field, value in vars(found).items():
        require_close(field, getattr(estimate.energies, field), value, policy.ESTIMATE_HA)
    return f"the counts give {found.energy_ha:.6f} ± {found.error_ha:.6f} Ha"


def _check_ideal(estimate: Estimate, entry: Entry, compared: ideal.Comparison) -> str:
    """Prove the statement on |E - E_ideal| ≤ 3σ. To disagree is no fault: devices have noise."""
    stated, found = estimate.assessment, compared.assessment
    require_close("ideal_error_ha", stated.ideal_error_ha, found.ideal_error_ha, policy.ESTIMATE_HA)
    require_fields(stated, {"agrees_with_ideal": found.agrees_with_ideal})
    verdict = "agrees" if found.agrees_with_ideal else "does not agree"
    distance = _distance(estimate, entry.energy_ha, compared)
    return f"the estimate {verdict} with the ideal circuit: it is {distance}"


def _check_below(estimate: Estimate, entry: Entry, compared: ideal.Comparison) -> str:
    """Prove the flag for E + 4σ < E_exact, and warn if it is set."""
    require_fields(estimate.assessment, {"below_reference": compared.assessment.below_reference})
    if not compared.assessment.below_reference:
        return "the estimate is not far below the exact energy"
    return Caution(
        f"the estimate is {_distance(estimate, entry.reference_ha, compared)} the exact energy: "
        "shots were selected, a correction overshot, or the device left the target state's sector"
    )


def _check_regularity(estimate: Estimate, compared: ideal.Comparison) -> str:
    """Prove the flag for counts that scatter less than samples do, and warn if it is set."""
    require_fields(estimate.assessment, {"too_regular": compared.assessment.too_regular})
    if compared.regularity is None:
        return "no test finds the counts too regular to be samples"
    return Caution(f"too regular to be samples: {compared.regularity}")


def _distance(estimate: Estimate, other_ha: float, compared: ideal.Comparison) -> str:
    difference = 1000 * (estimate.energies.energy_ha - other_ha)
    side = "below" if difference < 0 else "above"
    return f"{abs(difference):.3f} ± {1000 * compared.error_ha:.3f} mHa {side}"
