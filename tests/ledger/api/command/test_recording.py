import json
import os
import shutil
import socket
import sys
import venv
from dataclasses import replace
from pathlib import Path

import pytest
from support.ledgers import assert_fails, assert_refused, contents
from support.manual import run_page
from support.mutations import json_mutants

import ledger
from ledger.api.workspace import Workspace
from ledger.disk import schemas
from ledger.formats.command import commands
from ledger.records import Step
from producers.command import replaying
from verifier.command import audit as rules

BWRAP = shutil.which("bwrap")
SECRET = "made-up-value-1234"


@pytest.fixture(autouse=True)
def project(cli, monkeypatch):
    monkeypatch.setenv("PATH", f"{Path(BWRAP or '/bin/bwrap').parent}:/usr/bin:/bin")
    Path("data.csv").write_text("2\n1\n")


@pytest.fixture
def without_interpreters(monkeypatch):
    """A shell needs neither, and asking R where it lies takes longer than the test."""
    monkeypatch.setattr("producers.command.toolchain._ask", lambda *_: None)


@pytest.fixture
def shell(cli, without_interpreters):
    def run(script, *options, out="out.txt"):
        declared = ["--in", "data.csv", "--out", out, *options]
        return cli("exec", *declared, "--format", "json", "--", "sh", "-c", script)

    return run


def require_bubblewrap():
    if not BWRAP:
        pytest.skip("bubblewrap is not installed: run apt install bubblewrap")


def strict(*paths):
    """Narrowed to the commands, which spares a check of the tables that takes far longer."""
    require_bubblewrap()
    chosen = [f"@{r.index}" for r in Workspace().source.log.records() if r.step == commands.STEP]
    return ledger.verify(*paths, mode="strict", entries=chosen, acknowledge_code_execution=True)


def last_record():
    source = Workspace().source
    return source.record(source.log.size - 1)


def test_a_chain_of_commands_replays_from_a_snapshot_with_the_files_gone(cli, shell):
    first = shell("sort data.csv > out.txt; echo sorted")
    schemas.validate(first.json, "exec-report", "report")
    assert "sorted\n" in first.stderr
    assert ledger.get(first.json["log_sha256"]) == b"sorted\n"
    shell("mkdir top && head -n1 out.txt > 'top/é 1'", "--in", "out.txt", out="top")
    assert "sort data.csv" in cli("why", "top/é 1").stdout
    cli("freeze", "--out", "release")
    for name in ("data.csv", "out.txt"):
        Path(name).unlink()
    assert_refused(cli("verify", "release", "--mode", "strict"), 2, "--acknowledge-code-execution")
    report = strict("release")
    assert (report.passed, report.tally()["strict"]) == (True, {"ok": 2})
    certified = ledger.verify("release", mode="certification", acknowledge_code_execution=True)
    assert certified.tally()["certification"] == {"ok": 2}


@pytest.mark.parametrize("place", ["extra", '"$(cat data.csv)"'])
def test_an_undeclared_input_is_exposed(shell, place):
    Path("extra").write_text("x")
    Path("data.csv").write_text(str(Path("extra").absolute()))
    assert shell(f"cat {place} > out.txt").exit_code == 0
    assert ledger.verify(full=True).passed
    assert_fails(strict(), "declared inputs alone", "extra")


def test_a_replay_has_no_network_and_no_variable_that_was_not_recorded(shell, monkeypatch):
    monkeypatch.setenv("SEED", "7")
    shell("echo $SEED > a", "--env", "SEED", out="a")
    assert strict().passed
    shell("echo $SEED > b", out="b")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        Path("call").write_text(f": </dev/tcp/127.0.0.1/{listener.getsockname()[1]} && : >c")
        assert shell("bash call", "--in", "call", out="c").exit_code == 0
        report = strict()
    assert_fails(report, "b hashes to")
    assert_fails(report, "Connection refused")


def test_an_output_that_is_not_compared_is_reported_so(shell):
    script = "sort data.csv > out.txt; date +%N > stamp"
    shell(script, "--not-compared", "stamp")
    report = strict()
    assert report.passed
    assert any("stamp is declared not compared" in warning for warning in report.warnings)
    shell(script, "--out", "stamp")
    assert_fails(strict(), "stamp hashes to")


@pytest.mark.parametrize(
    ("script", "options", "code", "words"),
    [
        ("echo 1 > out.txt; exit 7", [], 1, "exited with 7"),
        (":", [], 1, "the one there is older"),
        ("echo 1 | tee data.csv > out.txt", [], 1, "changed its input data.csv"),
        ("rm data.csv; echo 1 > out.txt", [], 1, "changed its input data.csv"),
        ("echo $MY_TOKEN > out.txt", [], 1, "holds the value of MY_TOKEN"),
        (f"echo {SECRET}", [], 2, "holds the value of MY_TOKEN"),
        (":", ["--env", "MY_TOKEN"], 2, "looks like a secret"),
        (":", ["--env", "DB=postgres://me:pw@db/x"], 2, "looks like a secret"),
        (":", ["--env", "NOT_SET_ANYWHERE"], 2, "no such variable"),
        ("ls /usr/lib > out.txt", [], 2, "absolute path /usr/lib"),
        (":", ["--out", "../far"], 2, "outside the working folder"),
        (":", ["--out", "data.csv"], 2, "both an input and an output"),
        (":", ["--out", "Command.log"], 2, "the recorded log"),
        (":", ["--in", "absent"], 2, "no such file"),
    ],
)
def test_nothing_is_recorded(shell, monkeypatch, script, options, code, words):
    monkeypatch.setenv("MY_TOKEN", SECRET)
    Path("out.txt").write_text("from an earlier run")
    assert_refused(shell(script, *options), code, words)
    assert not Path(".ledger").exists()


def test_a_private_key_is_refused_as_an_argument_or_a_variable(shell, new_key):
    key = new_key()[0].read_text()
    assert_refused(shell(f": '{key}' > out.txt"), 2, "argument 2 holds a private key")
    assert_refused(shell(": > out.txt", "--env", f"ID={key}"), 2, "holds a private key")
    assert not Path(".ledger").exists()


def test_a_venv_is_found_again_and_no_path_or_secret_is_stored(cli, tmp_path, monkeypatch):
    venv.create("env", symlinks=True)
    [library] = Path("env").glob("lib/*/site-packages")
    (library / "only_here.py").write_text("ANSWER = 42")
    (library / "only_here-1.0.dist-info").mkdir()
    Path("fit.py").write_text(
        "import only_here, os, sys; open('fit', 'w').write(str(only_here.ANSWER))\n"
        "print(os.getcwd(), sys.base_prefix, os.getenv('MY_TOKEN'))"
    )
    monkeypatch.setenv("MY_TOKEN", SECRET)
    program = [tmp_path / "env/bin/python", tmp_path / "fit.py"]
    done = cli("exec", "--in", "fit.py", "--out", "fit", "--", *program)
    assert done.exit_code == 0, done.stderr
    record = last_record()
    assert record.parameters["argv"] == ["python", "./fit.py"]
    assert "only_here 1.0" in record.environment[commands.SOFTWARE]
    stored = repr(record).encode() + b"".join(contents(".ledger/objects").values())
    for private in (SECRET, str(tmp_path), sys.base_prefix + " "):
        assert private.encode() not in stored
    assert strict().passed

    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "another-machine"))
    venv.create("bare", symlinks=True)
    system = os.environ["PATH"]
    monkeypatch.setenv("PATH", f"{tmp_path}/bare/bin:{system}")
    report = strict()
    [skipped] = [check.detail for check in report.checks if check.status == "skipped"]
    assert report.exit_code == 3
    assert "`pip install only-here==1.0`" in skipped and "No module named 'only_here'" in skipped
    monkeypatch.setenv("PATH", f"{tmp_path}/env/bin:{system}")
    assert strict().passed


def test_a_script_keeps_its_mode_and_a_large_input_is_mounted(
    cli, monkeypatch, without_interpreters
):
    monkeypatch.setattr(replaying, "_LARGE_BYTES", 2)
    Path("run.sh").write_text("#!/bin/sh\nawk '/1/ {print}' data.csv > there/a; ln there/a there/b")
    Path("run.sh").chmod(0o755)
    Path("there").mkdir()
    Path("there/old").touch()
    done = cli("exec", "--in", "run.sh", "--in", "data.csv", "--out", "there", "./run.sh")
    assert "Left out 1 file" in done.stderr
    assert list(last_record().outputs) == [commands.LOG, "there/a", "there/b"]
    assert strict().passed


@pytest.mark.skipif(not shutil.which("Rscript", path="/usr/bin"), reason="run apt install r-base")
def test_r(cli):
    script = "write.csv(mean(scan('data.csv')), 'mean.csv')"
    cli("exec", "--in", "data.csv", "--out", "mean.csv", "--", "Rscript", "-e", script)
    assert any(name.startswith("R:stats ") for name in last_record().environment[commands.SOFTWARE])
    assert strict().passed


def forge(argv, **changes):
    parameters = last_record().parameters | {"argv": argv} | changes
    step = Step(commands.STEP, {"out.txt": b"forged", commands.LOG: b""}, parameters=parameters)
    Workspace().append([step])


def test_a_signed_output_that_the_command_does_not_give_fails(shell):
    shell("echo honest > out.txt")
    forge(["sh", "-c", "echo honest > out.txt"])
    assert_fails(strict(), "out.txt hashes to")
    forge(["true"])
    assert_fails(strict(), "did not write out.txt")
    forge(["true"], folders=["../up"])
    assert_fails(ledger.verify(full=True), "stays inside the folder")


def test_what_cannot_run_is_skipped(shell, monkeypatch, tmp_path):
    shell("echo 1 > out.txt")
    forge(["no-such-program"])
    forge(["sleep", "100"])
    monkeypatch.setattr(rules, "BASE_SECONDS", 0.5)
    report = strict()
    assert report.exit_code == 3
    assert any("no-such-program is not on PATH" in check.detail for check in report.checks)
    assert any("time limit" in check.detail for check in report.checks)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert strict().tally()["strict"] == {"skipped": 3}


def test_damaged_parameters_are_refused_cleanly(shell):
    shell("mkdir -p d; echo 1 > d/out", "--env", "A=1", "--not-compared", "d/out", out="d")
    record, refused = last_record(), 0
    for mutant in json_mutants(json.dumps(record.parameters).encode(), 5, 400):
        try:
            commands.Command.of(replace(record, parameters=json.loads(mutant)))
        except ledger.LedgerError:
            refused += 1
    assert refused > 250


@pytest.mark.slow
def test_the_page(tmp_path):
    require_bubblewrap()
    assert "declared not compared" in run_page("docs/recording.md", tmp_path)
