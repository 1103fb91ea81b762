import hashlib
import os
import unicodedata
from pathlib import Path

import pytest
from support import toy
from support.ledgers import assert_fails, assert_refused, contents, flip, object_file
from support.study import POEM

import ledger
from ledger import records
from ledger.api.workspace import Workspace
from ledger.release import manifest


def write(name, data=b"data"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(data)


def test_add_then_get_by_name_prefix_and_tree(cli):
    binary = bytes(range(256)) * 3000
    write("data/raw.bin", binary)
    write("data/deep/empty", b"")
    added = cli("add", "data", "--format", "json")
    digest = hashlib.sha256(binary).hexdigest()
    assert "Made a ledger" in added.stderr
    assert {"name": "data/raw.bin", "sha256": digest, "bytes": 768000} in added.json["files"]
    assert object_file(".ledger", digest).read_bytes() == binary
    for target in (digest, digest[:8].upper(), "data/raw.bin"):
        assert cli("get", target).stdout_bytes == binary
    assert cli("get", added.json["record"][:10], "--tree", "out").exit_code == 0
    assert contents("out/data") == contents("data")
    write("out/data/raw.bin", b"edited since")
    assert_refused(cli("get", "@1", "--tree", "out"), 2, "is not replaced")


def test_adding_the_same_files_again_records_nothing(study):
    before = contents(study.ledger)
    assert ledger.add("notes.txt", "poem.txt").facts["index"] == 1
    assert contents(study.ledger) == before


def test_the_ledger_is_found_upward_or_named(study, cli, monkeypatch, tmp_path_factory):
    folder = study.ledger.resolve()
    write("deep/er/file")
    monkeypatch.chdir("deep/er")
    assert cli("get", "poem.txt").stdout_bytes == POEM
    monkeypatch.chdir(tmp_path_factory.mktemp("elsewhere"))
    assert_refused(cli("log"), 2, "no ledger")
    assert cli("get", "poem.txt", "--ledger", folder).stdout_bytes == POEM
    monkeypatch.setenv("LEDGER_DIR", str(folder))
    monkeypatch.setenv("LEDGER_FORMAT", "json")
    assert len(cli("log").json["records"]) == 5


def test_init_is_repeatable_and_takes_over_no_other_folder(cli):
    assert cli("init", "--origin", "example.org/lab", "--format", "json").json["created"]
    assert not cli("init", "--format", "json").json["created"]
    assert Path(".ledger/checkpoint").read_text().startswith("example.org/lab\n1\n")
    write("papers/draft.tex")
    assert_refused(cli("init", "--ledger", "papers"), 2, "neither a ledger nor an empty folder")


def test_a_ledger_in_a_folder_with_awkward_characters(cli):
    write("file")
    assert cli("add", "file", "--ledger", "it's a=b [1]*/é").exit_code == 0
    assert cli("freeze", "--out", "o'ut [x]*", "--ledger", "it's a=b [1]*/é").exit_code == 0
    assert ledger.verify("it's a=b [1]*/é", "o'ut [x]*", full=True).passed


def test_names_are_recorded_composed(cli):
    write(unicodedata.normalize("NFD", "data/café.txt"))
    assert cli("add", "data", "--format", "json").json["files"][0]["name"] == "data/café.txt"


@pytest.mark.parametrize(
    ("names", "words"),
    [
        (["C1CCCCC1.sdf", "c1ccccc1.sdf"], "differ only by case"),
        (["café", unicodedata.normalize("NFD", "café")], "differ only by case or Unicode form"),
        (["a\rb"], "control character"),
        (["a\tb"], "control character"),
        ([os.fsdecode(b"\xff")], "not UTF-8"),
    ],
)
def test_names_that_would_not_travel_are_refused(cli, names, words):
    for name in names:
        write(f"data/{name}")
    assert_refused(cli("add", "data"), 1, words)
    assert not Path(".ledger").exists()


def test_an_edit_of_the_original_does_not_reach_the_store(study):
    assert Path("poem.txt").stat().st_nlink == 1
    with Path("poem.txt").open("r+b") as file:
        file.write(b"ONE")
    assert ledger.get("poem.txt") == POEM


def test_verify_reads_the_bytes_whatever_the_size_and_time_say(study):
    path = object_file(study.ledger, POEM)
    before = path.stat()
    flip(path)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert_fails(ledger.verify(), "is damaged")


def test_ignores_come_first_then_links_are_refused_by_name(cli):
    write("project/.venv/real")
    write("project/fit.py")
    Path("project/.venv/python").symlink_to("real")
    Path("project/empty").mkdir()
    added = cli("add", "project", "--format", "json")
    assert [file["name"] for file in added.json["files"]] == ["project/fit.py"]
    assert "project/empty is empty" in added.stderr
    Path("project/empty").rmdir()
    Path("project/latest").symlink_to("fit.py")
    assert "project/latest" in cli("add", "project").stdout
    assert cli("add", "project", "--ignore", "latest").exit_code == 0


def test_a_pipe_is_refused_without_waiting(cli):
    os.mkfifo("pipe")
    assert_refused(cli("add", "pipe"), 1, "not a regular file")


def test_a_private_key_is_never_stored(study, cli, new_key):
    before = contents(study.ledger)
    assert_refused(cli("add", "author.pub", new_key()[0]), 1, "private key")
    assert contents(study.ledger) == before


def test_records_hold_no_user_host_or_path(study):
    import base64
    import getpass
    import json
    import socket

    outside = Path.cwd().parent / f"{Path.cwd().name}.txt"
    outside.write_text("outside")
    envelope = json.loads(ledger.get(ledger.add(outside).facts["record"]))
    statement = base64.b64decode(envelope["payload"]).decode()
    assert str(outside.parent) not in statement
    assert f'"{getpass.getuser()}"' not in statement
    assert f'"{socket.gethostname()}"' not in statement


@pytest.mark.parametrize("lose", [flip, Path.unlink])
def test_a_damaged_object_is_named_with_its_results_and_mended_by_adding(study, cli, lose):
    lose(object_file(study.ledger, POEM))
    assert_fails(ledger.verify(), hashlib.sha256(POEM).hexdigest(), "poem.txt", study.poem)
    assert_refused(cli("get", "poem.txt"), 1, "object")
    ledger.add("poem.txt")
    assert ledger.verify(full=True).passed


def test_even_the_first_record_is_mended_by_adding(study):
    first = (study.ledger / "log.txt").read_text()[:64]
    flip(object_file(study.ledger, first))
    ledger.add(object_file(study.release, first))
    assert ledger.verify().passed


@pytest.mark.parametrize("name", ["log.txt", "checkpoint", "ledger.json"])
@pytest.mark.parametrize("lose", [flip, Path.unlink, lambda path: path.write_bytes(b"")])
def test_a_damaged_ledger_is_refused_and_left_as_it_is(study, cli, name, lose):
    lose(study.ledger / name)
    before = contents(study.ledger)
    for arguments in (["add", "author.pub"], ["log"], ["freeze", "--out", "new"], ["init"]):
        assert_refused(cli(*arguments), 1, "")
    assert cli("verify").exit_code == 1
    assert contents(study.ledger) == before


def test_retraction(study, cli):
    assert cli("retract", study.poem[:12], "--reason", "miscounted").exit_code == 0
    assert ledger.query("select name from counts").items == [{"name": "notes.txt"}]
    assert "RETRACTED: miscounted" in cli("show", study.poem).stdout
    report = ledger.verify(full=True)
    assert report.passed
    assert study.poem not in {check.subject for check in report.checks}
    assert "rests on what is retracted" in report.warnings[0]
    assert_refused(cli("retract", study.poem, "--reason", "again"), 2, "already retracted")
    assert_refused(cli("prove", study.poem), 1, "is retracted")
    ledger.freeze(out="second")
    assert ledger.verify("second", full=True, since=study.release).passed
    moved = ledger.diff(study.release, "second").to_dict()
    assert [(row["name"], row["change"]) for row in moved["entries"]] == [
        ("lines_poem.txt", "removed")
    ]
    assert moved["numbers"] == [{"name": "total_lines", "change": "changed", "old": 4, "new": 1}]


def test_a_retracted_step_is_not_reused_and_can_be_made_again(study):
    recipe = ("toy/count", 1, {}, {"text": hashlib.sha256(POEM).hexdigest()})
    assert Workspace().find(*recipe).index == 2
    ledger.retract(study.poem, reason="in doubt")
    assert Workspace().find(*recipe) is None
    assert toy.record_count("poem.txt") == study.poem
    assert "reinstates" in Workspace().find(*recipe).notes
    assert ledger.verify(full=True).passed


def test_what_rests_on_a_retracted_step_fails_until_it_goes_too(study, cli):
    assert_refused(cli("retract", "@0", "--reason", "x"), 2, "cannot be retracted")
    assert len(ledger.retract("@1", reason="the wrong files").facts["dependents"]) == 2
    assert_fails(ledger.verify(full=True), "was retracted: the wrong files")
    assert_refused(cli("freeze", "--out", "new"), 1, "retracted")
    with pytest.raises(ledger.LedgerError, match="was retracted"):
        toy.record_count("poem.txt", lines=9)
    ledger.add("poem.txt", reinstate="only the notes were wrong")
    ledger.retract(study.notes, reason="its input was wrong")
    assert ledger.verify(full=True).passed
    assert len(ledger.retract("poem.txt", reason="no", cascade=True).facts["retracted"]) == 2
    assert ledger.verify(full=True).passed


def test_a_step_cannot_hold_itself_up(study):
    claim = Workspace().resolve(study.poem).digest
    outputs = {"count.json": ledger.get(claim), "copy": POEM}
    Workspace().append(
        [records.Step("toy/count", outputs, {"text": hashlib.sha256(POEM).hexdigest()})]
    )
    ledger.retract("@1", reason="wrong")
    assert sum(f"{study.poem}: lineage" in e for e in ledger.verify(full=True).errors) == 2


def test_two_freezes_of_one_selection_list_the_same_objects_in_order(study):
    ledger.freeze(out="second")
    first, second = (
        manifest.parse((Path(n) / manifest.NAME).read_bytes()) for n in ("release", "second")
    )
    assert list(second) == sorted(second)
    assert first["tables/counts.parquet"] == second["tables/counts.parquet"]
    assert ledger.diff("release", "second").to_dict()["identical"]
