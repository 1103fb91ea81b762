"""Scans: their points, and what is carried from one to the next."""

from math import dist
from pathlib import Path

import pytest

from ledger.api.chemistry.curves import curves
from ledger.api.chemistry.run.settings import plans
from ledger.errors import UsageError
from ledger.formats.chemistry import codec
from ledger.formats.chemistry.documents import Integrals
from ledger.formats.chemistry.identity import curve_key

STRETCH = "O; H 1 {r}; H 1 {r} 2 104.5"


def molecules(**settings):
    return [plan.subject.molecule for plan in plans({"basis": "sto-3g"} | settings)]


@pytest.mark.parametrize(
    "geometry",
    [
        "O; H 1 r; H 1 r 2 theta",
        "O; H 1 {r}; H 1 {2*r/2} 2 {theta}",
        "O 0 0 0; H 0 {r*sind(theta/2)} {r*cosd(theta/2)}; H 0 -{r*sin(radians(theta)/2)} {r*cos(pi*theta/360)}",  # noqa: E501
    ],
)
def test_two_variables_give_a_curve_for_each_value_of_the_shorter(geometry):
    found = molecules(geometry=geometry, scan={"theta": [90, 180], "r": [1, 2, 3]})
    assert [m.name for m in found[:2]] == ["H2O-r1.0-theta90.0", "H2O-r2.0-theta90.0"]
    assert len(set(map(curve_key, found))) == 2
    apart = [dist(m.atoms[1][1:], m.atoms[2][1:]) / m.scan.coordinate for m in found]
    assert apart == pytest.approx([2**0.5] * 3 + [2] * 3)


@pytest.mark.parametrize(
    ("geometry", "scan", "cause"),
    [
        ("H 0 0 0; H 0 0 {r}", None, "which no `scan` gives"),
        ("H 0 0 0; H 0 0 1", [1], "the geometry has none"),
        ("H 0 0 {a}; H 0 0 {b}", {"a": [1]}, "`scan` gives a"),
        ("H 0 0 0; H 0 0 {1/(r-1)}", [1], "division by zero"),
        ("H 0 0 0; H 0 0 {sin(r)}", [104.5], "sind takes degrees"),
        ("H 0 0 0; H 0 0 {r.real}", [1], "it may hold numbers"),
        ("H 0 0 0; H 0 0 {r^9^9^9}", [2], "cannot be computed"),
        ("H 0 0 {a}; H 0 0 {b}", {"a": list(range(40)), "b": list(range(40))}, "limit is 1,000"),
    ],
)
def test_a_faulty_scan_is_refused_by_its_cause(geometry, scan, cause):
    with pytest.raises(UsageError, match=cause):
        molecules(geometry=geometry, scan=scan)


def test_frames_are_a_curve_whose_coordinate_is_a_column(cli):
    Path("path.xyz").write_text("".join(f"2\n\nH 0 0 0\nH 0 0 {r}\n" for r in (0.7, 0.9, 1.3)))
    run = ["run", "--xyz", "path.xyz", "--basis", "sto-3g", "--no-classical", "--format", "json"]
    rows = cli(*run, "--jobs", 1).json["entries"]
    assert [(r["coordinate_name"], r["coordinate"]) for r in rows] == [
        ("frame", n) for n in (1, 2, 3)
    ]
    (curve,) = curves(rows)
    assert [point["energy_ha"] for point in curve["points"]] == [row["energy_ha"] for row in rows]
    assert cli(*run, "--jobs", 1).json["reused"] == 3
    carried = "select count(*) as n from records where parameters like '%start_rotations%'"
    assert cli("sql", carried, "--format", "csv").stdout.split() == ["n", "2"]


def test_carried_angles_make_the_same_state_when_orbitals_swap_and_change_sign():
    from dataclasses import replace

    import numpy as np
    from pyscf import ao2mo, lib

    from ledger.api.chemistry.run.producing import compute
    from producers.chemistry.amplitudes import load_amplitudes
    from producers.chemistry.electrons.carrying import carried_angles
    from producers.chemistry.engine.rotations import Rotations
    from producers.chemistry.engine.sector import pose

    chain = {"geometry": "H 0 0 0; H 0 0 1; H 0 0 2.3; H 0 0 3.1", "basis": "sto-3g"}
    _, objects = compute(chain | {"classical": False})
    amplitudes = load_amplitudes(next(d for d in objects.values() if b"vqe-amplitudes" in d))
    before = codec.load(Integrals, next(d for d in objects.values() if b"vqe-integrals" in d))
    turn = np.eye(4)[:, [1, 0, 3, 2]] * [1, -1, -1, 1]
    after = replace(
        before,
        coefficients=tuple(map(tuple, turn.T @ before.coefficients)),
        one_body=tuple(lib.pack_tril(turn.T @ lib.unpack_tril(np.array(before.one_body)) @ turn)),
        two_body=tuple(ao2mo.restore(8, ao2mo.full(np.array(before.two_body), turn), 4)),
    )

    def energy(integrals, rotations):
        matrix = pose(integrals).hamiltonian
        chosen = np.array(list(map(matrix.space.excitations.index, rotations.excitations)))
        form = Rotations(matrix.space, rotations.start, chosen)
        return matrix.expectation(form.state(np.array(rotations.angles)))

    (molecule,) = molecules(**chain)
    carried = carried_angles(amplitudes, (molecule, before), (molecule, after))
    assert energy(after, carried) == pytest.approx(energy(before, amplitudes), abs=1e-12)
    assert energy(after, amplitudes) > 1e-3


def test_a_break_in_the_active_space_reaches_the_author_and_the_reviewer(cli):
    scan = ["--geometry", "O; H 1 {r}; H 1 {r} 2 104.5", "--scan", "r=0.9,1.0,1.8", "--jobs", 1]
    done = cli("run", *scan, "--basis", "sto-3g", "--no-classical", "--ansatz", "adapt")
    assert done.stderr.count("has a break") == 1
    checks = cli("verify", "--full", "--jobs", 1, "--format", "json").json["checks"]
    (warning,) = [check for check in checks if check["check"] == "curve"]
    assert (warning["status"], warning["subject"][:8]) == ("warning", "H2O-r1.8")
    assert "between 1 and 1.8" in warning["detail"]


@pytest.mark.slow
def test_casscf_keeps_the_lowest_active_space_along_a_stretch(cli):
    """The energies are PySCF's, for two a₁ and two b₂ orbitals."""
    scan = ["--geometry", STRETCH, "--scan", "0.96,1.2,1.5,1.8", "--orbital-opt", "casscf"]
    report = cli("run", *scan, "--no-classical", "--jobs", 1, "--format", "json").json
    expected = [-76.077930, -76.019843, -75.910864, -75.838802]
    assert [row["reference_ha"] for row in report["entries"]] == pytest.approx(expected, abs=1e-6)
    assert report["warnings"] == []
    shown = cli("show", report["entries"][0]["id"]).stdout
    assert (shown.count(" A1 "), shown.count(" B2 ")) == (2, 2)
