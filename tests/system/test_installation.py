"""A real install, with only the declared dependencies, used outside the checkout."""

import os
import re
import subprocess
import sys
import zipfile

import pytest
from support.manual import ROOT

pytestmark = pytest.mark.slow


def output(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    output(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, ROOT)
    return next(folder.glob("*.whl"))


def test_the_wheel_takes_no_name_that_belongs_to_others(wheel):
    names = zipfile.ZipFile(wheel).namelist()
    tops = {name.split("/")[0] for name in names if ".dist-info" not in name}
    assert tops == {"ledger", "producers", "verifier"}
    assert {"ledger/data/schema/record.schema.json", "ledger/data/manifests/vqe-suite.toml"} < set(
        names
    )


def test_the_wheel_and_a_git_url_each_run_the_main_job(wheel, tmp_path):
    output(sys.executable, "-m", "venv", tmp_path / "environment")
    programs = tmp_path / "environment/bin"
    sources = {"wheel": wheel} | (
        {"git": f"git+{ROOT.as_uri()}"} if (ROOT / ".git").exists() else {}
    )
    for name, source in sources.items():
        output(programs / "pip", "uninstall", "--yes", "artifact-ledger")
        output(programs / "pip", "install", "--constraint", ROOT / "requirements.txt", source)
        (tmp_path / name).mkdir()

        def ledger(arguments, folder=tmp_path / name):
            variables = {k: v for k, v in os.environ.items() if k != "PYTHONPATH"}
            return output(programs / "ledger", *arguments.split(), cwd=folder, env=variables)

        made = ledger("run --molecule LiH --mapping parity --ansatz uccsd")
        entry = re.search(r"LiH_ccpvdz_PAR_UCCSD_v1_tapered__sha256_[0-9a-f]{16}", made)[0]
        assert "H 0.0 0.0 1.6" in ledger(f"why {entry}")
        ledger("freeze --out release")
        assert "Passed: release (full)" in ledger("verify release --full")
        assert "Passed" in ledger("reproduce --release-dir release")
