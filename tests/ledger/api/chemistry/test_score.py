import csv
import json
import subprocess
import sys
import tomllib
from collections import defaultdict

import pytest
from support.manual import ROOT, blocks, run_page

import ledger
from ledger.disk import schemas
from ledger.disk.packaged import MANIFESTS
from ledger.formats.chemistry import catalogue

LIH = -7.9837729770
PUBLISHED = tomllib.loads((MANIFESTS / "published-gaps.toml").read_text())


def test_the_figures_are_those_that_qencode_gives():
    result = ledger.score(
        -7.9835, molecule="LiH", active_space=(4, 4), optimizer="COBYLA", ansatz="hea"
    )
    assert result.gap_mha == pytest.approx(0.272977, abs=1e-6)
    assert result.margin_share == pytest.approx(0.972702, abs=1e-6)
    assert (result.rank, result.ranked, result.amplifying) == (3, 4, True)
    assert not result.beats_hartree_fock
    assert "3 of 4" in result.report()
    for schema in ("report", "score-report"):
        schemas.validate(result.to_dict(), schema, "the score")


@pytest.mark.parametrize(
    ("gap_mha", "tier", "accurate", "thin", "rank"),
    [
        (-0.000009, "certified", True, False, 1),
        (0.095831, "certified", True, False, 2),  # Equal to a published gap.
        (1.59, "certified", True, False, 3),
        (1.61, "certified", False, False, 3),
        (7.99, "certified", False, False, 4),
        (8.01, "certified", False, True, 4),
        (10.01, "research", False, False, 4),
    ],
)
def test_thresholds(gap_mha, tier, accurate, thin, rank):
    result = ledger.score(LIH + gap_mha / 1000, "LiH")
    found = result.tier, result.chemical_accuracy, result.thin_margin, result.rank
    assert found == (tier, accurate, thin, rank)


def test_the_share_of_correlation_runs_from_hartree_fock_to_the_reference():
    result = ledger.score((-108.9542224390 + 3 * -109.0899581524) / 4, "N2")
    assert result.correlation_share == pytest.approx(0.75)
    assert "75.0% recovered" in result.report()


@pytest.mark.parametrize("energy", [LIH - 2e-8, -8.0])
def test_an_energy_below_the_reference_earns_nothing(cli, energy):
    done = cli("score", energy, "--molecule", "LiH", "--format", "json")
    assert done.exit_code == 1
    assert done.json["below_reference"] and not done.json["chemical_accuracy"]
    assert {done.json[key] for key in ("tier", "rank", "margin_mha", "correlation_share")} == {None}
    schemas.validate(done.json, "score-report", "the score")
    assert "BELOW" in cli("score", energy, "--molecule", "LiH").stdout


@pytest.mark.parametrize(
    ("optimizer", "ansatz", "amplifying"),
    [
        ("Nelder-Mead", "UCCSD", True),
        ("SPSAOptimizer", "my own", True),
        ("cobyla", "ADAPT-VQE", False),
        ("L-BFGS-B", "hea", False),
        ("adam", None, False),
        ("adaptive-search", "hea", None),
        ("cobyla", None, None),
        (None, "adapt", None),
    ],
)
def test_amplifying(optimizer, ansatz, amplifying):
    assert ledger.score(LIH, "LiH", optimizer=optimizer, ansatz=ansatz).amplifying is amplifying


@pytest.mark.parametrize("typed", ["-7.9835", "−7.9835", "-0.79835D+01", "-.79835e1", " -7.9835"])
def test_a_negative_number_as_people_type_it(cli, typed):
    same = ["--molecule", "lih", "--basis", "cc-pVDZ", "--active-space", "(4, 4)"]
    for arguments in ([typed, *same], [*same, typed]):
        assert cli("score", *arguments, "--format", "json").json["energy_ha"] == -7.9835


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-7.9", "--active-space", "2,2"], "active space (4, 4), not (2, 2)"),
        (["-7.9", "--basis", "sto-3g"], "basis cc-pvdz"),
        (["-7.9", "--orbital-opt", "casscf"], "hf orbitals"),
        (["-7.9", "--molecule", "LiHe"], "the catalogue has"),
        (["-7,9"], "such as -7.9835"),
        (["nan"], "such as -7.9835"),
        (["-1e999"], "real number"),
        (["--molecul", "-7.9"], "--molecul"),
    ],
)
def test_refusals(cli, arguments, message):
    done = cli("score", "--molecule", "LiH", *arguments)
    assert (done.exit_code, done.stdout) == (2, "")
    assert message in done.stderr


def test_a_molecule_with_no_published_entry_has_no_rank():
    result = ledger.score(-230.79, "benzene-pi")
    assert (result.tier, result.rank) == ("certified", None)
    assert "no entry is published" in result.report()


def test_scoring_loads_neither_numpy_nor_duckdb():
    program = (
        "import sys; from ledger.cli import execute;"
        "assert execute(['score', '-7.9835', '--molecule', 'LiH']) == 0;"
        "assert not {'numpy', 'duckdb'} & sys.modules.keys()"
    )
    subprocess.run([sys.executable, "-c", program], check=True, capture_output=True)


def test_the_published_gaps_agree_with_the_catalogue():
    schemas.validate(PUBLISHED, "published-gaps", "the gaps")
    for name, listing in catalogue.listings().items():
        best = min(PUBLISHED.get(name, ()), default=None)
        assert best == pytest.approx(listing.best_published_gap_mha, abs=5e-5)


def test_the_published_gaps_are_those_of_the_entries_that_pass(reference_data):
    with (reference_data / "qencode" / "expected_audit.tsv").open() as file:
        audit = {row["file"]: row for row in csv.DictReader(file, delimiter="\t")}
    expected = defaultdict(list)
    for path in (reference_data / "qencode" / "v4").iterdir():
        if abs(float(audit[path.name]["ground_minus_casci_ha"] or 0)) < 1e-6:
            name = json.loads(path.read_text())["problem"]["name"]
            expected[name].append(float(audit[path.name]["claimed_gap_mha"]))
    assert {name: pytest.approx(sorted(g), abs=6e-5) for name, g in expected.items()} == PUBLISHED


def test_the_notebook_prints_what_it_shows():
    import nbformat
    from nbclient import NotebookClient

    def printed(notebook):
        outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
        return "".join(output.get("text") or output["data"]["text/plain"] for output in outputs)

    notebook = nbformat.read(ROOT / "examples" / "scoring.ipynb", as_version=4)
    shown = printed(notebook)
    assert "3 of 4" in shown
    assert printed(NotebookClient(notebook, timeout=120).execute()) == shown


@pytest.mark.slow
def test_the_manual(tmp_path):
    (shown,) = (text for language, _, text in blocks("docs/scoring.md") if language == "text")
    assert shown in run_page("docs/scoring.md", tmp_path)
    assert "parity,hea" in (tmp_path / "boards.csv").read_text()
