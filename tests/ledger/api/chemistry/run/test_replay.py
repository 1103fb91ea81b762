"""No option of `run` puts an entry beyond replay."""

from pathlib import Path

import pytest

from ledger.cli.chemistry.run import run

ADAPT = "--molecule BeH2 --no-classical --ansatz adapt"
HEA = "--molecule BeH2 --no-classical --ansatz hea"
RUNS = [
    "--molecule LiH --mapping bk --no-taper",
    "--molecule H2 --basis 6-31g --orbital-opt casscf --active-space 2,3",
    "--xyz ion.xyz --charge 1 --spin 2 --active-orbitals 0,1,2",
    "--geometry H,0,0,0;H,0,0,0.9",
    "--fcidump model",
    "--fcidump model --root 1",
    "--geometry H;H,1,{r} --scan 0.8,1.4 --basis sto-3g --orbital-opt casscf --avas H",
    "--geometry Li;H,1,1.6 --basis ccecp-cc-pvdz --ecp Li:ccecp --irrep A1 --no-classical",
    "--molecule LiH --basis sto-3g --active-irreps A1:2 --core-irreps A1:1",
    f"{HEA} --reps 1 --multistart 3 --seed 5 --no-early-stop --penalty 0.5",
    f"{HEA} --optimizer adam --learning-rate 0.02 --max-iter 40 --multistart 2",
    f"{HEA} --optimizer cobyla --max-iter 40 --multistart 1",
    f"{HEA} --backend lightning.qubit --multistart 2",
    f"{ADAPT} --target-mha 0.5",
    f"{ADAPT} --adapt-threshold 0.02 --adapt-max-ops 2 --adapt-inner l-bfgs-b",
    f"{ADAPT} --adapt-engine qnode",
    f"{ADAPT} --pool ceo",
]
WITH_SHOTS = (
    "--molecule H2 --shots 2000 --noise 0.01 --readout-error 0.01 --zne 1,3 --extrapolation linear "
    "--shot-seed 3"
)
OF_BOUNDS = (
    "--method --samples --bit-order --determinants --samples-per-batch --batches --controls "
    "--problem --published --published-source"
)
"""These make no VQE entry, and are tested with the bounds."""
BEARING_ON_NO_RESULT = "--out-dir --dry-run --allow-dirty --allow-env-drift --jobs --scheduler"
MODEL = """&FCI NORB=2, NELEC=2, MS2=0 &END
0.67 1 1 1 1
0.66 2 2 1 1
0.18 2 1 2 1
0.70 2 2 2 2
-1.25 1 1 0 0
-0.48 2 2 0 0
0.71 0 0 0 0
"""


def test_the_runs_cover_every_option():
    covered = " ".join(
        [
            *RUNS,
            WITH_SHOTS,
            BEARING_ON_NO_RESULT,
            OF_BOUNDS,
            "suite --ledger --key --format --output",
        ]
    )
    assert [option.opts for option in run.params if option.opts[0] not in covered.split()] == []


@pytest.mark.parametrize("arguments", RUNS)
def test_an_entry_replays_in_both_modes(cli, arguments):
    Path("ion.xyz").write_text("2\n\nHe 0 0 0\nH 0 0 1.5\n")
    Path("model").write_text(MODEL)
    done = cli("run", *arguments.split())
    assert done.exit_code == 0, done.stderr
    for mode in ("strict", "certification"):
        report = cli("verify", "--mode", mode, "--jobs", 1, "--format", "json").json
        assert report["passed"], report["errors"]
        assert {"ok"} == {check["status"] for check in report["checks"] if check["check"] == mode}


@pytest.mark.parametrize("mode", ["strict", "certification"])
def test_a_measured_entry_replays_and_its_counts_are_named_as_samples(cli, mode):
    assert cli("run", *WITH_SHOTS.split()).exit_code == 0
    report = cli("verify", "--mode", mode, "--jobs", 1, "--format", "json").json
    assert report["passed"], report["errors"]
    replays = [check for check in report["checks"] if check["check"] == mode]
    assert [check["subject"][:3] for check in replays if check["status"] == "ok"] == ["H2_"]
    assert all("random samples" in c["detail"] for c in replays if c["status"] != "ok")
