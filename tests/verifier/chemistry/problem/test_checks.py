"""A problem can be checked on its own, so that results other than circuits can rest on it."""

import subprocess
import sys
from dataclasses import replace

import pytest
from support.forgery import chain, digest

from ledger.checks import Status
from ledger.errors import LedgerError
from ledger.formats.chemistry import catalogue, codec
from verifier.chemistry.problem import checks


def statuses(molecule, integrals):
    objects = {digest(each): codec.dump(each) for each in (molecule, integrals)}
    found = checks.check(digest(molecule), digest(integrals), objects)
    return {name: check.status for name, check in found.checks.items()}


@pytest.fixture(scope="module")
def h2():
    return chain(catalogue.find("H2").molecule)


def test_an_honest_problem_passes_with_no_circuit(h2):
    expected = dict.fromkeys(("name", "integrals", "reference"), Status.OK)
    assert statuses(h2.molecule, h2.integrals) == expected


def test_a_raised_reference_fails(h2):
    raised = replace(h2.integrals, reference_ha=h2.integrals.reference_ha + 1e-7)
    assert statuses(h2.molecule, raised)["reference"] is Status.FAILED


def test_integrals_must_name_their_molecule(h2):
    with pytest.raises(LedgerError, match="name another molecule"):
        statuses(replace(h2.molecule, name="dihydrogen"), h2.integrals)


def test_it_loads_nothing_of_circuits_or_producers():
    code = "import sys, verifier.chemistry.problem.checks; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "verifier.chemistry.problem.fcidump" in loaded
    assert not [m for m in loaded if m.startswith(("verifier.chemistry.circuit", "producers"))]
