"""A signer lies about a measured energy. Every digest and signature is valid."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from support.measured import H3, as_counts, drawn, model, trihydrogen

import ledger
from ledger.api.chemistry.measured.export import plan_entry
from ledger.api.workspace import Workspace
from ledger.disk.documents import sha256
from ledger.formats.chemistry import codec
from ledger.formats.chemistry.documents import Term
from ledger.formats.chemistry.measured.documents import Estimate, Group, Series, dump
from ledger.records import Step
from producers.chemistry.measured import planning, simulating
from producers.chemistry.measured.estimating import estimate
from verifier.chemistry.measured import ideal, regularity


@pytest.fixture(scope="module")
def pristine(tmp_path_factory):
    folder = tmp_path_factory.mktemp("measured") / "ledger"
    report = ledger.run(**H3, classical=False, ledger=folder)
    return folder, plan_entry(report.entries[0]["id"], ledger=folder)


def same(value):
    return value


@pytest.fixture
def verify(pristine, tmp_path):
    """Records what a forger changes before the honest code runs, or after, and verifies it."""
    folder, planned = shutil.copytree(pristine[0], tmp_path / "ledger"), pristine[1]
    workspace = Workspace(folder)

    def forge(plan=same, counts=same, late=same, stated=same, step="measured/counts"):
        honest = counts(drawn(planned.circuit, planned.plan, 20_000))
        energies = estimate(planned.plan, honest, None)
        compared = ideal.compare(planned.plan, honest, energies, planned.entry, workspace.read)
        forged = plan(planned.plan)
        stored = dump(late(replace(honest, plan_sha256=sha256(dump(forged)))))
        inputs = {"entry.json": forged.entry_sha256, "plan.json": sha256(dump(forged))}
        claimed = Estimate(
            entry_sha256=forged.entry_sha256,
            plan_sha256=inputs["plan.json"],
            counts_sha256=sha256(stored),
            molecule=planned.entry.molecule,
            basis=planned.entry.basis,
            extrapolation=None,
            energies=energies,
            assessment=compared.assessment,
        )
        workspace.append(
            [
                Step(
                    "measured/plan",
                    {"plan.json": dump(forged)},
                    {"entry.json": forged.entry_sha256},
                ),
                Step(step, {"counts.json": stored}, {"plan.json": inputs["plan.json"]}),
                Step(
                    "measured/estimate",
                    {"estimate.json": dump(stated(claimed))},
                    inputs | {"counts.json": sha256(stored)},
                ),
            ]
        )
        return ledger.verify(ledger=folder, full=True).to_dict()

    forge.workspace = workspace
    return forge


def with_status(report, status):
    return {check["check"] for check in report["checks"] if check["status"] == status}


def standing(report):
    return next(each["standing"] for each in report["results"] if "measured_" in str(each))


def energies(**shifts):
    def change(claimed):
        moved = {name: getattr(claimed.energies, name) + by for name, by in shifts.items()}
        return replace(claimed, energies=replace(claimed.energies, **moved))

    return change


def assessed(**values):
    return lambda claimed: replace(claimed, assessment=replace(claimed.assessment, **values))


def first_group(change):
    return lambda plan: replace(plan, groups=(change(plan.groups[0]), *plan.groups[1:]))


def tallies(change):
    return lambda counts: replace(
        counts, series=(Series(1, tuple(change(counts.series[0].tallies))),)
    )


@tallies
def selected(honest):
    """The forger throws away the shots of the first group that raise the energy."""
    likeliest = max(honest[0], key=honest[0].get)
    return [{likeliest: honest[0][likeliest]}, *honest[1:]]


def rounded(noise):
    def computed(_):
        _, circuit, plan = trihydrogen()
        runs = planning.list_runs(plan, (1,), readout=False)
        chances = simulating.distributions(circuit, runs, model())
        rows = [np.rint(2000 * ((1 - noise) * p + noise / p.size)) for p in chances]
        return as_counts(runs, [{f"{at:04b}": int(n) for at, n in enumerate(r) if n} for r in rows])

    return computed


multiplied = tallies(lambda honest: ({bits: 100 * n for bits, n in t.items()} for t in honest))

LIES = {
    "a lower energy": ("estimate", {"stated": energies(energy_ha=-1e-7)}),
    "a smaller error": ("estimate", {"stated": energies(error_ha=-1e-7)}),
    "another raw energy": ("estimate", {"stated": energies(raw_energy_ha=1e-7)}),
    "another raw error": ("estimate", {"stated": energies(raw_error_ha=1e-7)}),
    "a fit of one scale": ("estimate", {"stated": lambda e: replace(e, extrapolation="linear")}),
    "other counts": ("estimate", {"late": selected}),
    "no ideal error": ("ideal", {"stated": assessed(ideal_error_ha=0.0)}),
    "agreement": ("ideal", {"counts": rounded(0.3), "stated": assessed(agrees_with_ideal=True)}),
    "hidden selection": (
        "below-exact",
        {"counts": selected, "stated": assessed(below_reference=False)},
    ),
    "hidden rounding": (
        "regularity",
        {"counts": rounded(0), "stated": assessed(too_regular=False)},
    ),
    "another molecule": ("documents", {"stated": lambda e: replace(e, molecule="N2")}),
    "a lower constant": (
        "groups",
        {"plan": lambda p: replace(p, constant_ha=p.constant_ha - 1e-6)},
    ),
    "a term left out": ("groups", {"plan": first_group(lambda g: Group(g.basis, g.terms[:-1]))}),
    "another basis": ("groups", {"plan": first_group(lambda g: Group("XXXX", g.terms))}),
    "terms that cancel": (
        "groups",
        {
            "plan": first_group(
                lambda g: Group(g.basis, (*g.terms, Term("ZIII", 9.0), Term("ZIII", -9.0)))
            )
        },
    ),
    "a group left out": ("counts", {"late": tallies(lambda honest: honest[:-1])}),
    "one shot": ("counts", {"late": tallies(lambda honest: [{"0000": 1}, *honest[1:]])}),
    "a short outcome": ("counts", {"late": tallies(lambda honest: [{"000": 9}, *honest[1:]])}),
    "no plain scale": (
        "counts",
        {"late": lambda c: replace(c, series=(replace(c.series[0], scale=3),))},
    ),
    "a simulation as a device": ("lineage", {"step": "measured/simulate"}),
}


def test_honest_counts_pass_and_stand_as_recorded(verify):
    report = verify()
    assert with_status(report, "failed") | with_status(report, "warning") == set()
    assert {"groups", "estimate", "ideal", "below-exact", "regularity"} <= with_status(report, "ok")
    assert (standing(report), report["standing"]) == ("recorded", "recorded")
    assert "cannot be proven" in report["weakest_link"]


@pytest.mark.parametrize("lie", LIES)
def test_a_lie_fails_its_check(verify, lie):
    check, forgery = LIES[lie]
    report = verify(**forgery)
    assert with_status(report, "failed") == {check}
    assert standing(report) == "unsound"


@pytest.mark.parametrize(
    ("counts", "flag"),
    [
        (selected, "below-exact"),
        (rounded(0), "regularity"),
        (rounded(0.2), "regularity"),
        (multiplied, "regularity"),
    ],
)
def test_suspect_counts_are_flagged_and_get_no_rank(verify, counts, flag):
    report = verify(counts=counts)
    assert flag in with_status(report, "warning")
    (place,) = ledger.leaderboard("measured", ledger=verify.workspace.folder).rows()
    assert place["rank"] is None


def test_an_added_file_cannot_stand_for_the_entry(verify, pristine, tmp_path):
    flattering = codec.dump(
        replace(pristine[1].entry, reference_ha=pristine[1].entry.reference_ha - 1)
    )
    (tmp_path / "entry.json").write_bytes(flattering)
    ledger.add(tmp_path / "entry.json", ledger=verify.workspace.folder)
    report = verify(plan=lambda plan: replace(plan, entry_sha256=sha256(flattering)))
    assert with_status(report, "failed") == {"lineage"}


@pytest.mark.parametrize("shots", [20, 3000])
def test_honest_samples_are_not_called_regular(shots):
    generator, chances = np.random.default_rng(0), np.array([0.6, 0.3, 0.1, 0.0])
    for _ in range(300):
        rows = generator.multinomial(shots, chances, size=3)
        drawn = [{f"{at:02b}"[::-1]: int(n) for at, n in enumerate(row) if n} for row in rows]
        cells = [regularity.likely_cells(tally, chances) for tally in drawn]
        assert regularity.find_regularity(cells, drawn) is None
