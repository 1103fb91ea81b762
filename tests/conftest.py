import contextlib
import io
import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from ledger.cli import execute
from ledger.signing import keyring

pytest_plugins = ["support.study"]
pytest.register_assert_rewrite("support")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@dataclass
class Completed:
    exit_code: int
    stdout_bytes: bytes
    stderr: str

    @property
    def stdout(self):
        return self.stdout_bytes.decode()

    @property
    def json(self):
        return json.loads(self.stdout)


@pytest.fixture(scope="session", autouse=True)
def own_configuration(tmp_path_factory):
    """No test sees the user's keys or ledger."""
    with pytest.MonkeyPatch.context() as patch:
        for name in ("LEDGER_DIR", "LEDGER_KEY", "LEDGER_FORMAT", "LEDGER_KEY_PASSPHRASE"):
            patch.delenv(name, raising=False)
        patch.setenv("XDG_CONFIG_HOME", str(tmp_path_factory.mktemp("configuration")))
        yield


@pytest.fixture(autouse=True)
def no_lasting_revocation(own_configuration):
    """The tests share one default key, which a test that revokes it must not take from the rest."""
    revoked = keyring.folder() / "revoked.d"
    yield
    shutil.rmtree(revoked, ignore_errors=True)


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Runs a command line in this process, in the test's own folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        output, errors = io.TextIOWrapper(io.BytesIO(), encoding="utf-8"), io.StringIO()
        with contextlib.redirect_stdout(output), contextlib.redirect_stderr(errors):
            code = execute([str(argument) for argument in arguments])
        output.flush()
        return Completed(code, output.buffer.getvalue(), errors.getvalue())

    return run


@pytest.fixture(scope="session")
def reference_data():
    default = Path(__file__).resolve().parents[2] / "shared"
    folder = Path(os.environ.get("LEDGER_REFERENCE_DATA", default))
    if not (folder / "vectors").is_dir():
        pytest.skip("the reference data is not beside the checkout: set LEDGER_REFERENCE_DATA")
    return folder
