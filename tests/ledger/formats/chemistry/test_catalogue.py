from dataclasses import replace

import pytest

from ledger.formats.chemistry import catalogue


def test_respelling_the_basis_does_not_escape_the_catalogues_energies():
    listing = catalogue.find("n2")
    assert catalogue.listing_of(replace(listing.molecule, basis="ccpvdz")) == listing
    assert catalogue.listing_of(replace(listing.molecule, basis="cc-pvtz")) is None
    assert catalogue.listing_of(replace(listing.molecule, orbitals="hf")) is None


@pytest.mark.parametrize(
    ("wanted", "given"),
    [
        ("LiH", "LiH-custom"),
        ("L1H", "L1H-custom"),
        ("water-dimer", "water-dimer-custom"),
        ("my_molecule", "my-molecule"),
        ("H2O+", "H2O+"),
    ],
)
def test_another_problem_gets_a_name_that_it_may_have(wanted, given):
    other = replace(catalogue.find("LiH").molecule, name=wanted, active_orbitals=5)
    renamed = catalogue.with_honest_name(other)
    assert renamed.name == given
    assert catalogue.name_fault(renamed) is None
    assert (catalogue.name_fault(other) is None) == (wanted == given)
