"""Push and pull, against a folder, a real web server and a real S3 server."""

import functools
import http.server
import itertools
import os
import shutil
import threading
from pathlib import Path
from unittest import mock

import httpx
import pytest
from support.ledgers import assert_refused, contents, flip, object_file, overwrite
from support.servers import free_ports, running, wait_until
from support.study import POEM

import ledger
from ledger.store import remotes


@pytest.fixture(scope="module")
def s3_endpoint(tmp_path_factory):
    if not shutil.which("weed"):
        pytest.skip("SeaweedFS is not installed: put its program, weed, on PATH")
    folder, parts = tmp_path_factory.mktemp("s3"), ("master", "volume", "filer", "s3")
    flags = [f"-{part}.port{suffix}" for part in parts for suffix in ("", ".grpc")]
    ports = dict(zip(flags, free_ports(len(flags)), strict=True))
    command = ["weed", "server", "-s3", f"-dir={folder}", "-ip=127.0.0.1", "-ip.bind=127.0.0.1"]
    command += ["-master.telemetry=false", "-s3.port.iceberg=0", "-master.volumeSizeLimitMB=16"]
    command += ["-volume.max=64", "-volume.minFreeSpace=0"]
    command += [f"{flag}={port}" for flag, port in ports.items()]
    credentials = {"AWS_ACCESS_KEY_ID": "tester", "AWS_SECRET_ACCESS_KEY": "not-a-secret"}
    endpoint = f"http://127.0.0.1:{ports['-s3.port']}"

    def has_bucket():
        try:
            httpx.get(endpoint)
            filer = f"http://127.0.0.1:{ports['-filer.port']}"
            return httpx.put(f"{filer}/buckets/lab/first", content=b"x").is_success
        except httpx.TransportError:
            return False

    with running(command, cwd=folder, env=os.environ | credentials):
        wait_until(has_bucket)
        yield credentials | {"AWS_ENDPOINT_URL": endpoint}


@pytest.fixture
def bucket(s3_endpoint, monkeypatch):
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name, value in s3_endpoint.items():
        monkeypatch.setenv(name, value)
    return f"s3://lab/{os.urandom(4).hex()}"


@pytest.fixture(params=["folder", pytest.param("bucket", marks=pytest.mark.slow)])
def remote(request, study):
    return "remote" if request.param == "folder" else request.getfixturevalue("bucket")


@pytest.fixture
def web(study):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=Path.cwd())
    with (
        http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server,
        mock.patch.object(handler.func, "log_message"),
    ):
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def add(name, to):
    Path(name).write_text(name)
    return ledger.add(name, ledger=to).facts["record"]


def digests(folder):
    return (Path(folder) / "log.txt").read_text().split()


def test_only_what_is_missing_is_copied(remote):
    assert ledger.push(remote).facts == {"records": 5, "objects": 12}
    assert ledger.pull(remote, ledger="copy", trust="author.pub").facts["objects"] == 12
    Path("large").write_bytes(os.urandom(11 * 2**20))
    ledger.add("large")
    assert ledger.push(remote).facts == {"records": 1, "objects": 2}
    assert ledger.push(remote).facts == {"records": 0, "objects": 0}
    assert ledger.pull(remote, ledger="copy").facts == {"records": 1, "objects": 2, "ahead": 0}
    assert contents("copy/objects") == contents(".ledger/objects")
    assert ledger.verify("copy", full=True).passed


def test_of_two_diverging_pushes_one_fails_and_a_rebase_keeps_both(remote, cli):
    ledger.push(remote)
    ledger.pull(remote, ledger="copy")
    first, second = add("first", ".ledger"), add("second", "copy")
    ledger.freeze(out="draft", ledger="copy")
    ledger.push(remote)
    before = contents("copy")
    for command in ("push", "pull"):
        assert_refused(cli(command, remote, "--ledger", "copy"), 1, "diverged")
    assert contents("copy") == before
    assert "freeze again" in str(ledger.pull(remote, ledger="copy", rebase=True))
    ledger.push(remote, ledger="copy")
    ledger.pull(remote)
    assert digests(".ledger") == digests("copy") == [*digests("release"), first, second]
    assert ledger.verify("copy", full=True, since="release").passed
    assert ledger.get("second") == b"second"


@pytest.mark.slow
@pytest.mark.parametrize("started", [False, True])
def test_a_push_that_loses_the_race_on_s3_fails_and_damages_nothing(study, bucket, started):
    if started:
        ledger.push(bucket)
    ledger.pull(".ledger", ledger="copy")
    winner = add("winner", "copy")
    add("loser", ".ledger")
    swap = remotes.Bucket.swap

    def overtaken(*arguments):
        with mock.patch.object(remotes.Bucket, "swap", swap):
            ledger.push(bucket, ledger="copy")
        return swap(*arguments)

    with (
        mock.patch.object(remotes.Bucket, "swap", overtaken),
        pytest.raises(ledger.LedgerError, match="diverged"),
    ):
        ledger.push(bucket)
    ledger.pull(bucket, ledger="third")
    assert digests("third")[-1] == winner


@pytest.mark.slow
def test_a_wrong_secret_gets_one_line(study, bucket, cli, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong-secret")
    refused = cli("push", bucket)
    assert_refused(refused, 1, bucket)
    assert "wrong-secret" not in refused.stderr


def test_pulling_mends_any_object(remote):
    ledger.push(remote)
    flip(object_file(".ledger", POEM))
    object_file(".ledger", digests(".ledger")[0]).unlink()
    assert ledger.pull(remote).facts["objects"] == 2
    assert ledger.verify().passed


def test_pull_over_http_from_a_ledger_or_a_snapshot(web, cli):
    for source in (".ledger", "release"):
        ledger.pull(f"{web}/{source}/", ledger=f"from{source}")
        assert contents(f"from{source}/objects") == contents(".ledger/objects")
    assert_refused(cli("pull", f"{web}/absent"), 1, "404")
    assert_refused(cli("push", web), 2, "only be pulled from")


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda: flip(object_file(".ledger", POEM)), "is damaged"),
        (lambda: overwrite(object_file(".ledger", POEM), POEM * 9), "longer than 14 bytes"),
        (lambda: object_file(".ledger", POEM).unlink(), "404"),
        (lambda: flip(Path(".ledger/checkpoint"), -9), "checkpoint"),
        (lambda: Path(".ledger/log.txt").write_text(f"{'0' * 64}\n" * 5), "does not match"),
        (lambda: Path(".ledger/ledger.json").write_text('{"format": 2}'), "has format 2"),
    ],
    ids=["object", "oversized", "missing", "signature", "log", "format"],
)
def test_a_damaged_remote_is_refused_whole(web, cli, damage, words):
    damage()
    assert_refused(cli("pull", f"{web}/.ledger", "--ledger", "copy"), 1, words)
    assert not Path("copy").exists()


def test_another_ledger_an_untrusted_one_and_an_older_one_are_not_taken(study, cli, new_key):
    ledger.init("other")
    assert_refused(cli("pull", "other"), 1, "different ledgers")
    assert_refused(cli("push", "other"), 1, "different ledgers")
    assert_refused(cli("pull", ".", "--ledger", "copy", "--trust", new_key()[1]), 1, "not trusted")
    latest = add("latest", ".ledger")
    assert ledger.pull("release").facts == {"records": 0, "objects": 0, "ahead": 1}
    assert digests(".ledger")[-1] == latest


def test_a_rebase_refuses_what_the_remote_has_revoked_the_key_of(study, cli, new_key):
    private, public = new_key()
    ledger.authorize_key(public)
    ledger.pull(".ledger", ledger="copy")
    ledger.add("author.pub", ledger="copy", key=private)
    ledger.revoke_key(public, reason="lost")
    before = contents("copy")
    assert_refused(cli("pull", ".ledger", "--ledger", "copy", "--rebase"), 1, "had revoked")
    assert contents("copy") == before


@pytest.mark.parametrize("moved", [True, False])
def test_a_rebase_never_signs_two_histories_under_one_origin(study, moved):
    signed = []

    def note_what_the_copy_signed():
        origin = Path("copy/checkpoint").read_text().splitlines()[0]
        signed.append((origin, digests("copy")))

    ledger.pull(".ledger", ledger="copy")
    for turn in range(2):
        add(f"theirs{turn}", ".ledger")
        if moved:
            add(f"ours{turn}", "copy")
        else:
            ledger.freeze(out=f"draft{turn}", ledger="copy")
        note_what_the_copy_signed()
        ledger.pull(".ledger", ledger="copy", rebase=True)
        if moved:
            note_what_the_copy_signed()
        ledger.push(".ledger", ledger="copy")
        add(f"later{turn}", ".ledger")
        ledger.pull(".ledger", ledger="copy")
    add("last", "copy")
    note_what_the_copy_signed()
    for (origin, earlier), (other, later) in itertools.combinations(signed, 2):
        assert origin != other or later[: len(earlier)] == earlier
    ledger.freeze(out="final", ledger="copy")
    ledger.prove("last", out="proof.json", ledger="copy")
    assert ledger.verify("final", full=True, since="release").passed
    assert ledger.verify("proof.json").passed
