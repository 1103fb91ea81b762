"""What `run` prints of one entry."""

import re

import pytest

ROOT = ("run", "--geometry", "H 0 0 0; H 0 0 0.9", "--basis", "sto-3g", "--root", "2")


def energies(text):
    return {name: float(value) for name, value in re.findall(r"(\w+): +(\S+) Ha", text)}


def test_the_printed_gap_follows_from_the_printed_energies(cli):
    leaking = energies(cli(*ROOT, "--ansatz", "adapt", "--penalty", "0").stdout)
    assert leaking["Energy"] < leaking["Reference"] - 0.02
    assert leaking["Projected"] == pytest.approx(leaking["Reference"], abs=1e-8)

    contained = energies(cli(*ROOT, "--ansatz", "adapt").stdout)
    assert contained.keys() == {"Energy", "Reference"}
    assert contained["Energy"] == pytest.approx(contained["Reference"], abs=1e-8)
