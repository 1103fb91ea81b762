import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from ledger.api.chemistry import doctor
from ledger.errors import UnavailableError, UsageError
from producers import sandbox
from producers.programs import evaluator
from producers.sandbox import bubblewrap, container
from producers.sandbox.view import View, installed_under


def require_bubblewrap():
    if not shutil.which("bwrap"):
        pytest.skip("bubblewrap is not installed: run apt install bubblewrap")


def confined(*program, **view):
    require_bubblewrap()
    view = View(scratch={"/tmp": 2**20}, variables={"PATH": "/usr/bin:/bin"}, **view)
    line = bubblewrap.command(view, [str(word) for word in program])
    return subprocess.run(line, env={}, capture_output=True, text=True)


def test_the_namespace_alone_keeps_a_loopback_listener_out_of_reach():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        connect = ["bash", "-c", f": </dev/tcp/127.0.0.1/{listener.getsockname()[1]}"]
        assert "refused" in confined(*connect).stderr
        assert subprocess.run(connect).returncode == 0


def test_no_capabilities_and_no_other_process():
    status = confined("cat", "/proc/self/status", processes=True).stdout
    assert "CapEff:\t0000000000000000" in status
    assert "NoNewPrivs:\t1" in status
    listed = confined("ls", "/proc", processes=True).stdout.split()
    assert [name for name in listed if name.isdecimal()] == ["1", "2"]


def test_the_scratch_folder_has_a_size():
    assert "No space" in confined("sh", "-c", "head -c 2000000 /dev/zero >big").stderr


def test_a_private_folder_within_software_is_hidden_but_not_software_within_that(tmp_path):
    for name in ("tool", "home/key", "home/venv/bin/python", "token"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("x")
    view = {
        "software": [tmp_path, tmp_path / "home/venv/bin"],
        "private": [tmp_path / "home", tmp_path / "token"],
    }
    found = confined("find", tmp_path, "-type", "f", "-size", "1c", "-printf", "%P ", **view).stdout
    assert sorted(found.split()) == ["home/venv/bin/python", "tool"]
    for folder in (tmp_path, tmp_path / "home", tmp_path.parent):
        assert "Read-only" in confined("touch", folder / "new", **view).stderr


def test_an_environment_shows_its_software_and_not_what_lies_beside_it(tmp_path):
    for name in ("bin", "lib", "data", ".ledger"):
        (tmp_path / name).mkdir()
    (tmp_path / "pip.conf").touch()
    assert [path.name for path in installed_under(tmp_path)] == ["bin", "lib"]


def test_with_no_sandbox_there_is_a_refusal(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UnavailableError, match="bubblewrap is not installed; docker is not"):
        sandbox.choose()
    (tmp_path / "bwrap").write_text("#!/bin/sh\necho no namespaces >&2; exit 1")
    (tmp_path / "bwrap").chmod(0o755)
    with pytest.raises(UnavailableError, match=r"cannot start \(no namespaces\)"):
        sandbox.choose()
    with pytest.raises(UsageError):
        sandbox.choose("none")


def test_an_engine_is_the_second_choice_and_its_image_is_named_by_id(tmp_path, monkeypatch):
    """With a script for the engine: this tests what we ask of one, and not its walls."""
    (tmp_path / "podman").write_text('#!/bin/sh\ncase "$*" in *absent) exit 1;; esac; echo abc123')
    (tmp_path / "podman").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert sandbox.choose() == "podman"
    assert container.identity("podman", evaluator.IMAGE) == "sha256:abc123"
    with pytest.raises(UnavailableError, match="--build-image"):
        container.identity("podman", "absent")
    line = evaluator.command("podman", evaluator.Confinement(), *evaluator.SERVER)
    assert {"--network=none", "--read-only", "--cap-drop=ALL", "--pull=never"} <= set(line)
    [mount] = [word for word in line if word.startswith(("--mount", "--volume"))]
    assert mount.endswith("target=/opt/evaluator/inside,readonly")


def test_the_evaluator_refuses_to_serve_unconfined():
    folder = Path(evaluator.__file__).parent
    ended = subprocess.run(
        [sys.executable, "-B", *evaluator.SERVER],
        env=os.environ | {"PYTHONPATH": str(folder)},
        input=b"",
        capture_output=True,
    )
    assert ended.returncode == 1
    assert b"only as the first process" in ended.stderr


def test_the_image_pins_the_qiskit_of_the_scoring_rules():
    assert f"qiskit=={evaluator.QISKIT} " in evaluator.DOCKERFILE.read_text()


def test_doctor_names_the_usable_sandbox(tmp_path, monkeypatch):
    require_bubblewrap()
    assert doctor._sandbox() == {"sandbox": "bubblewrap"}
    monkeypatch.setenv("PATH", str(tmp_path))
    assert doctor._sandbox()["sandbox"].startswith("none (no sandbox is usable")
