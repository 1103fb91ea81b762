"""Many small systems, none of which may be certified on another state than the one it names."""

from itertools import product
from math import cos, pi, sin

import pytest
from support.spectra import dump_by_irrep, dump_hubbard, levels_of, solved

from ledger.errors import LedgerError


def ring(count, side):
    radius = side / (2 * sin(pi / count))
    angles = [2 * pi * (k + 0.5) / count for k in range(count)]
    return "; ".join(f"H {radius * cos(a):.15f} {radius * sin(a):.15f} 0" for a in angles)


def pair(first, second, length):
    return f"{first} 0 0 0; {second} 0 0 {length}"


def bent(centre, length, degrees):
    y, z = length * sin(degrees * pi / 360), length * cos(degrees * pi / 360)
    return f"{centre} 0 0 0; H 0 {y:.6f} {z:.6f}; H 0 {-y:.6f} {z:.6f}"


def molecules():
    """Yield a geometry, its charge, its spin and its active space."""
    rings = [(3, 0, 1), (3, 1, 0), (3, -1, 0), (4, 0, 0), (4, 0, 2), (4, 1, 1), (4, -1, 1)]
    rings += [(4, 2, 0), (5, 0, 1), (5, 1, 0), (6, 0, 0), (6, 2, 0)]
    for side, (count, charge, spin) in product((0.9, 1.6, 2.6), rings):
        yield ring(count, side), charge, spin, (count - charge, count)
    for width in (1.2, 1.229, 1.231, 1.5):
        yield f"H 0 0 0; H {width} 0 0; H {width} 1.23 0; H 0 1.23 0", 0, 0, (4, 4)
    for spin in (0, 2):
        yield "H .5 .5 .5; H -.5 -.5 .5; H -.5 .5 -.5; H .5 -.5 -.5", 0, spin, (4, 4)
    for stretch, (first, second, length, charge, spin, space) in product(
        (1, 2.2),
        [
            ("Li", "H", 1.6, 0, 0, (2, 5)),
            ("B", "H", 1.23, 0, 0, (4, 5)),
            ("C", "H", 1.12, 0, 1, (5, 5)),
            ("N", "H", 1.04, 0, 0, (6, 5)),
            ("N", "H", 1.04, 0, 2, (6, 5)),
            ("O", "H", 0.97, 0, 1, (7, 5)),
            ("O", "H", 1.03, 1, 0, (6, 5)),
            ("F", "H", 0.92, 0, 0, (8, 5)),
            ("C", "C", 1.24, 0, 0, (4, 6)),
            ("N", "N", 1.1, 0, 0, (6, 6)),
            ("N", "N", 1.12, 1, 1, (5, 6)),
            ("N", "O", 1.15, 0, 1, (7, 6)),
            ("O", "O", 1.21, 0, 0, (8, 6)),
            ("O", "O", 1.21, 0, 2, (8, 6)),
        ],
    ):
        yield pair(first, second, round(stretch * length, 3)), charge, spin, space
    for degrees, (centre, charge, spin, space) in product(
        (100, 180),
        [("C", 0, 0, (4, 4)), ("C", 0, 2, (4, 4)), ("N", 0, 1, (5, 5)), ("O", 1, 1, (5, 5))],
    ):
        yield bent(centre, 1.1, degrees), charge, spin, space
    for symbol, spin, electrons in [("C", 0, 4), ("C", 2, 4), ("N", 1, 5), ("O", 0, 6)]:
        yield f"{symbol} 0 0 0", 0, spin, (electrons, 4)


def lattices():
    """Yield a Hubbard model's bonds, its repulsion and its electrons."""
    rings = {count: [(k, (k + 1) % count) for k in range(count)] for count in (3, 4, 5, 6)}
    star, ladder = [(0, 1), (0, 2), (0, 3)], [*rings[6], (1, 4)]
    filled = [(rings[3], 3), (rings[3], 4), (rings[4], 3), (rings[4], 4), (rings[5], 4)]
    filled += [(rings[5], 5), (rings[6], 4), (rings[6][:-1], 6), (star, 4), (ladder, 4)]
    for (bonds, electrons), repulsion in product(filled, (2.0, 8.0)):
        yield bonds, repulsion, electrons


@pytest.mark.slow
def test_no_system_is_certified_on_another_state_than_it_names(tmp_path, record_property):
    runs = []
    for number, (geometry, charge, spin, space) in enumerate(molecules()):
        path = tmp_path / f"molecule-{number}"
        exact = dump_by_irrep(path, geometry, space, charge=charge, spin=spin)
        typed = {"geometry": geometry, "basis": "sto-3g", "charge": charge, "spin": spin}
        # With every orbital active, the levels do not depend on whose orbitals they are.
        whole = set(geometry) & set("BCFLNO") == set()
        runs += [(typed | {"active_space": space}, exact if whole else None)]
        runs += [({"fcidump": path}, exact)]
    for number, model in enumerate(lattices()):
        for by_momentum in (False, True):
            path = tmp_path / f"lattice-{number}-{by_momentum}"
            runs += [({"fcidump": path}, dump_hubbard(path, *model, by_momentum=by_momentum))]
    assert len(runs) >= 2 * 100
    runs += [(settings | {"root": 1}, exact) for settings, exact in runs[::9]]

    refused, uncertified = [], []
    for settings, exact in runs:
        try:
            row, integrals, _ = solved(**settings)
        except LedgerError as error:
            refused.append(f"{settings}: {error}")
            continue
        exact = levels_of(integrals) if exact is None else exact
        named = exact[settings.get("root", 0)]
        assert row["reference_ha"] == pytest.approx(named, abs=1e-7), settings
        assert row["excited_state"] == (named - exact[0] > 1e-7), settings
        if row["tier"] == "certified":
            assert -1e-7 < row["projected_energy_ha"] - named < 0.01, settings
        else:
            uncertified.append(f"{settings}: {row['gap_mha']:.1f} mHa, leak {row['leak']:.2f}")
    record_property("counts", f"{len(runs)} runs, {len(uncertified)} not certified")
    print(len(runs), *uncertified, sep="\n")
    assert refused == []
