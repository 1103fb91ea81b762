"""Users' own molecules, and the examples in the docs."""

import re
from pathlib import Path

import pytest
from support.chemistry import WATER
from support.manual import blocks, run_page

from ledger.api.chemistry.run.settings import plans
from ledger.errors import UsageError
from ledger.formats.chemistry import catalogue


def molecule_of(**settings):
    (plan,) = plans(settings)
    return plan.subject.molecule


@pytest.mark.parametrize(
    ("settings", "name", "size"),
    [
        ({"geometry": WATER, "charge": 1}, "H2O+", (5, 5)),
        ({"geometry": WATER}, "H2O", (4, 4)),
        ({"geometry": WATER.replace("586", "587")}, "H2O-custom", (4, 4)),
        ({"geometry": WATER, "molecule": "my water_2"}, "my-water-2", (4, 4)),
        ({"geometry": "O 0 0 0; O 0 0 1.2", "spin": 2}, "O2", (6, 6)),
        ({"geometry": "H 0 0 0; H 0 0 0.74"}, "H2-custom", (2, 2)),
        ({"molecule": "lih", "active_space": [2, 3]}, "LiH-custom", (2, 3)),
        ({"molecule": "LiH", "charge": 1}, "LiH-custom", (3, 4)),
        ({"molecule": "LiH", "basis": "STO-3G", "orbital_opt": "casscf"}, "LiH", (4, 4)),
        ({"molecule": "N2", "active_orbitals": [5, 7]}, "N2-custom", (2, 2)),
    ],
)
def test_names_and_active_spaces(settings, name, size):
    molecule = molecule_of(**settings)
    assert (molecule.name, (molecule.active_electrons, molecule.active_orbitals)) == (name, size)


def test_a_catalogue_problem_typed_out_is_the_catalogues():
    chain = "; ".join(f"H 0 0 {z}" for z in range(10))
    typed = molecule_of(geometry=chain, active_space=[10, 10], orbital_opt="casscf")
    assert typed == catalogue.find("H10").molecule


def test_an_xyz_file_and_a_typed_geometry_give_the_catalogues_water(cli):
    Path("water.xyz").write_bytes(b"\xef\xbb\xbf3\r\n\r\n" + WATER.replace("; ", "\r\n").encode())
    from_file, typed = (
        cli("run", *source, "--format", "json").json["entries"][0]
        for source in (["--xyz", "water.xyz"], ["--geometry", WATER.lower()])
    )
    assert from_file["id"] == typed["id"]
    assert typed["reference_ha"] == pytest.approx(catalogue.find("H2O").casci_ha, abs=1e-6)


def test_a_window_that_cuts_a_degenerate_shell_is_warned_of_each_time(cli):
    cutting = ["run", "--molecule", "HF", "--no-classical", "--active-space"]
    for _ in range(2):
        assert "cuts a degenerate shell" in cli(*cutting, "2,3").stderr
    assert "Warning" not in cli(*cutting, "4,3").stderr


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"geometry": "Xx 0 0 0"}, "Xx is not an element"),
        ({"geometry": "H 0 0 0; H 0 0 0"}, "atoms 1 and 2"),
        ({"geometry": "H 0 0 0", "charge": 1}, "leaves 0 electrons"),
        ({"geometry": WATER, "ecp": "def2-svp"}, "no core potential def2-svp"),
        ({"geometry": WATER, "basis": "O:sto-3g"}, "names none for H"),
        ({"geometry": "U 0 0 0"}, "no basis cc-pvdz for U"),
        ({"geometry": WATER, "basis": "6-31g(q,z)"}, "no basis"),
        ({"molecule": "benzene", "basis": "cc-pvqz"}, "over the limit of 300"),
        ({"geometry": WATER, "spin": 2, "active_orbitals": [3, 4]}, "impossible"),
        ({"geometry": WATER, "xyz": "water.xyz"}, "one of"),
    ],
)
def test_an_impossible_molecule_is_refused_by_its_cause(settings, cause):
    with pytest.raises(UsageError, match=cause):
        molecule_of(**settings)


def test_no_text_reaches_pyscfs_eval_or_its_file_readers(cli):
    Path("cc-pvdz").write_text("H S\n open('ran','w') 1.0\n")
    assert cli("run", "--geometry", "H 0 0 0; H 0 0 0.8").exit_code == 2
    for geometry in ("H 0 0 0; H 0 0 open('ran','w')", "cc-pvdz"):
        assert cli("run", "--geometry", geometry, "--basis", "sto-3g").exit_code == 2
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    "page", ["docs/own-molecule.md", pytest.param("docs/vqe.md", marks=pytest.mark.slow)]
)
@pytest.mark.slow
def test_the_examples_in_the_docs_print_what_they_show(page, tmp_path):
    digests = re.compile(r"sha256_\w+")
    printed = digests.sub("", run_page(page, tmp_path))
    shown = [text for language, title, text in blocks(page) if (language, title) == ("text", "")]
    assert shown
    for text in shown:
        assert digests.sub("", text) in printed
