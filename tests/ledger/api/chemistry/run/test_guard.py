import subprocess
from importlib import metadata
from pathlib import Path

import pytest

from ledger.api.workspace import Workspace

RUN = '[[run]]\nmolecule = "H2"\n'


def git(*arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    command = ["git", *identity, "-c", "commit.gpgsign=false", *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def entry_record(cli, *options):
    done = cli("run", "suite.toml", *options, "--format", "json")
    assert done.exit_code == 0, done.stderr
    (record,) = Workspace().made_by(done.json["entries"][0]["entry_sha256"])
    return record


@pytest.fixture
def committed(cli):
    Path("suite.toml").write_text(f"{RUN}[guard]\nclean_tree = true\n")
    git("init")
    git("add", ".")
    git("commit", "-m", "Add the suite")


def test_a_record_holds_the_versions_cpu_blas_and_git_state(cli, committed, tmp_path):
    record = entry_record(cli)
    stated = record.environment
    assert (stated["git_commit"], stated["git_state"]) == (git("rev-parse", "HEAD"), "clean")
    assert stated["pyscf"] == metadata.version("pyscf")
    assert stated["cpu"] and stated["blas"]
    assert str(tmp_path) not in str(stated)
    assert record.notes == {}


def test_the_ledger_itself_does_not_dirty_the_tree(cli, committed):
    entry_record(cli)
    assert entry_record(cli, "--mapping", "bk").environment["git_state"] == "clean"


@pytest.mark.parametrize("changed", ["suite.toml", "untracked.txt"])
def test_a_dirty_tree_needs_an_override_which_is_recorded(cli, committed, changed):
    with Path(changed).open("a") as file:
        file.write("# edited\n")
    refused = cli("run", "suite.toml", "--allow-env-drift")
    assert (refused.exit_code, Path(".ledger").exists()) == (2, False)
    assert "--allow-dirty" in refused.stderr
    record = entry_record(cli, "--allow-dirty")
    assert (record.environment["git_state"], list(record.notes)) == ("dirty", ["allow_dirty"])


def test_a_folder_outside_git_is_not_a_clean_tree(cli, monkeypatch, tmp_path):
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    Path("suite.toml").write_text(f"{RUN}[guard]\nclean_tree = true\n")
    assert "is in no git repository" in cli("run", "suite.toml").stderr


def test_drift_needs_an_override_which_is_recorded_and_never_blocks_verifying(cli):
    pins = f'pyscf = "1.0", click = "{metadata.version("click")}"'
    Path("suite.toml").write_text(f"{RUN}[guard]\nversions = {{ {pins} }}\n")
    refused = cli("run", "suite.toml", "--allow-dirty")
    assert (refused.exit_code, Path(".ledger").exists()) == (2, False)
    drift = f"pyscf is {metadata.version('pyscf')}, not 1.0"
    assert drift in refused.stderr
    assert entry_record(cli, "--allow-env-drift").notes == {"allow_env_drift": drift}
    assert cli("verify", "--mode", "strict", "--jobs", 1).exit_code == 0
