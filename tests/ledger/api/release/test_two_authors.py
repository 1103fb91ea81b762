import shutil
import subprocess
from pathlib import Path

import pytest

import ledger


@pytest.mark.skipif(not shutil.which("git"), reason="git is absent: install git")
def test_git_sees_no_file_of_a_ledger_however_it_was_made(cli):
    subprocess.run(["git", "init", "-q"], check=True)
    assert "ledger push" in cli("init").stdout
    ledger.pull(".ledger", ledger="clone/.ledger")
    Path("fit.py").touch()
    ledger.add("fit.py", ledger="other/.ledger")
    listed = subprocess.check_output(["git", "status", "--porcelain", "-uall"], text=True)
    assert listed == "?? fit.py\n"


def test_a_rebase_warns_only_of_paths_to_which_both_gave_different_bytes(cli):
    ledger.init()
    ledger.pull(".ledger", ledger="colleague")
    for copy in (".ledger", "colleague"):
        Path("both.csv").write_text(copy)
        Path("same.csv").write_text("same")
        Path(f"{len(copy)}.csv").write_text("own")
        ledger.add("both.csv", "same.csv", f"{len(copy)}.csv", ledger=copy)
    [warning] = ledger.pull("colleague", rebase=True).facts["warnings"]
    assert "both copies wrote both.csv" in warning
    assert ledger.get("both.csv") == b".ledger"
