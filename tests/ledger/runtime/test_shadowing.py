import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("own", "call"), [("verifier.py", "verify"), ("producers/__init__.py", "record_command")]
)
def test_a_user_s_module_with_the_name_of_a_package_is_named(tmp_path, own, call):
    (tmp_path / own).parent.mkdir(exist_ok=True)
    (tmp_path / own).touch()
    (tmp_path / "analysis.py").write_text(f"import ledger; ledger.{call}")
    done = subprocess.run(
        [sys.executable, tmp_path / "analysis.py"], capture_output=True, text=True
    )
    assert f"{tmp_path / own.split('/')[0]} is in the way" in done.stderr.splitlines()[-1]
