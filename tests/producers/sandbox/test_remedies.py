import pytest

from ledger import UnavailableError
from producers import sandbox


@pytest.mark.parametrize(
    ("said", "remedy"),
    [
        ("bwrap: Unknown option --size", "0.7.0 or newer"),
        ("bwrap: The --size option is not permitted in setuid mode", "not setuid"),
        ("bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted", "/etc/apparmor.d/bwrap"),
        ("bwrap: setting up uid map: Permission denied", "/etc/apparmor.d/bwrap"),
        ("bwrap: Creating new namespace failed: Operation not permitted", "user namespaces"),
    ],
)
def test_a_bubblewrap_that_cannot_start_gets_its_remedy(tmp_path, monkeypatch, said, remedy):
    (tmp_path / "bwrap").write_text(f"#!/bin/sh\necho '{said}' >&2\nexit 1\n")
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UnavailableError, match=remedy):
        sandbox.choose()
