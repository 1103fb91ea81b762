"""An author who holds the key, and tries to steer the checks away from what is false."""

import json
import os
import shutil
import unicodedata
from dataclasses import replace
from pathlib import Path
from unittest import mock

import pytest
from support import toy
from support.ledgers import assert_fails, assert_refused, force, object_file, resign
from support.study import NOTES, POEM

import ledger
from ledger import records
from ledger.api.release import selection
from ledger.api.workspace import Workspace, own_key
from ledger.disk import documents
from ledger.disk.packaged import SCHEMAS
from ledger.release import cosignatures, manifest, numbers, proofs
from ledger.release.snapshots import Snapshot
from ledger.signing import dsse

FALSE_TOTAL = {"total_lines": numbers.Computed(5, True)}


def freeze_falsely(out, false=FALSE_TOTAL, **options):
    honest = numbers.compute
    with mock.patch.object(numbers, "compute", lambda *a: honest(*a) | false):
        ledger.freeze(out=out, **options)


def freeze_edited(out, owner, edit):
    """Sign a snapshot in which `edit` has changed the JSON of `owner`."""
    dump = owner.dump

    def edited(self):
        document = json.loads(dump(self))
        return documents.dump(document | edit(document))

    with mock.patch.object(owner, "dump", edited):
        ledger.freeze(out=out)


def entry_file(subject, index, *carried, contents=()):
    log = Workspace().source.log
    objects = {digest: log.objects.read(digest) for digest in contents}
    ancestors = [log.record(other) for other in carried]
    Path("entry.json").write_bytes(
        proofs.build(log, subject, log.record(index), ancestors, objects)
    )
    return "entry.json"


def skips(report):
    assert report.exit_code == 3, str(report)
    return " ".join(check.detail for check in report.checks if check.status == "skipped")


def test_a_proof_of_a_number_cannot_pass_for_a_full_check(study):
    freeze_falsely("false")
    path = entry_file("total_lines", 5, contents=Workspace().source.record(5).outputs.values())
    assert ledger.verify(path).passed
    assert "whole snapshot" in skips(ledger.verify(path, full=True))


def test_an_entry_file_cannot_excuse_its_result_by_retracting_it(study):
    false = toy.record_count("poem.txt", lines=7)
    ledger.retract(false, reason="oops")
    needed = proofs.needed_objects([Workspace().source.record(5)])
    with mock.patch.object(proofs, "check"):
        path = entry_file(false, 5, 1, 6, contents=needed)
    for full in (False, True):
        assert_fails(ledger.verify(path, full=full), "retracted: oops")


def test_a_manifest_planted_in_a_ledger_does_not_make_it_a_list_of_files(study):
    toy.record_count("poem.txt", lines=7)
    Path(".ledger", manifest.SCOPE).write_text("ledger.json")
    manifest.write(study.ledger)
    assert_fails(ledger.verify(full=True), "has 3 lines")


@pytest.mark.slow
@pytest.mark.parametrize("inner", ["ledger", "decomposed", "stripped"])
def test_no_log_under_a_manifest_goes_unverified(study, inner):
    toy.record_count("poem.txt", lines=7)
    shutil.copytree(study.release, "outer/true")
    if inner == "ledger":
        shutil.copytree(study.ledger, "outer/work/.ledger")
    elif inner == "decomposed":
        ledger.freeze(out=unicodedata.normalize("NFD", "outer/é"))
    else:
        ledger.freeze(out="outer/false")
        for name in ("snapshot.json", "signer.pem", "allowed_signers"):
            Path("outer/false", name).unlink()
    resign(Path("outer"))
    words = "damaged" if inner == "stripped" else "has 3 lines"
    assert_fails(ledger.verify("outer", full=True), words)


def test_results_under_a_manifest_are_not_passed_over(study):
    ledger.prove(toy.record_count("poem.txt", lines=7), lineage=True, out="outer/result.json")
    shutil.copytree(SCHEMAS, "outer/schema")
    Path("outer/foreign.json").write_text('{"schema_version": 4, "qubit_hamiltonian": []}')
    shutil.copytree(study.release, "bag/data/snapshot")
    shutil.make_archive("outer/release", "zip", "bag")
    shutil.make_archive("outer/plain", "zip", "outer/schema")
    resign(Path("outer"))
    assert ledger.verify("outer").passed
    report = ledger.verify("outer", full=True)
    assert "name its path" in skips(report)
    skipped = [Path(check.subject).name for check in report.checks if check.status == "skipped"]
    assert skipped == ["foreign.json", "release.zip", "result.json"]


def test_a_file_cannot_stand_in_for_an_id_or_a_digest(study, cli):
    invented, digest = "lines_epic__sha256_0123456789abcdef", documents.sha256(POEM)
    for name in (invented, digest, "lines_poem"):
        Path(name).write_text("an impostor")
    ledger.add(invented, digest, "lines_poem")
    assert ledger.get(digest) == POEM
    assert ledger.get(f"./{digest}") == b"an impostor"
    assert_refused(cli("show", invented), 2, "nothing here")
    assert_refused(cli("verify", "--entry", invented), 2, "nothing here")
    for name in ("lines_poem", "numbers.json"):
        assert_refused(cli("verify", "--entry", name), 2, "claims no result")


def test_stored_tables_cannot_point_an_id_at_another_result(study, cli):
    false = toy.record_count("poem.txt", lines=7)
    shutil.rmtree(".ledger/tables")
    true = Workspace().source.record(2).outputs["count.json"]
    forged = replace(toy.KIND, results=lambda r, read: {false: true} if r.index == 2 else {})
    with toy.installed(forged):
        ledger.history()
    for arguments in (["verify", "--entry", false], ["show", false]):
        assert_refused(cli(*arguments), 1, "tables disagree")


def test_a_selection_cannot_be_made_to_look_complete(study):
    toy.record_count("poem.txt", lines=7)
    choose = selection.choose

    def padded(*arguments):
        chosen = choose(*arguments)
        return replace(chosen, records=[*chosen.records, Workspace().source.record(0)])

    with mock.patch.object(selection, "choose", padded):
        ledger.freeze(out="padded", select=[study.poem])
    assert "publishes 1 of the log's 4" in str(ledger.verify("padded"))
    freeze_edited("repeated", Snapshot, lambda d: {"records": d["records"] * 2})
    assert "publishes 4 of the log's 4" in str(ledger.verify("repeated"))


def test_an_unknown_kind_excuses_only_numbers_that_could_read_its_rows(study):
    Path("s.toml").write_text(
        '[[number]]\nname = "steps"\nsql = "select count(*) from records"\n'
        '[[number]]\nname = "found"\nsql = "select count(*) from results"'
    )
    false = {"steps": numbers.Computed(99, True), "found": numbers.Computed(0, True)}
    freeze_falsely("false", false, suite="s.toml")
    with toy.uninstalled():
        report = ledger.reproduce("false")
    statuses = {c.subject: c.status for c in report.checks if c.check == "number"}
    assert statuses == {"steps": "failed", "found": "skipped"}


def test_a_file_that_poses_as_the_table_of_checked_results_is_flagged(study):
    Path("counts.csv").write_text("lines\n99\n")
    Path("s.toml").write_text(
        '[[table]]\nname = "counts"\nfile = "counts.csv"\ncolumns = { lines = "BIGINT" }\n'
        '[[number]]\nname = "total"\nsql = "select sum(lines) from counts"'
    )
    ledger.add("counts.csv")
    ledger.freeze("s.toml", out="posing", select=[study.poem])
    assert "counts is the author's file" in ledger.reproduce("posing").warnings[0]
    ledger.retract("counts.csv", reason="invented")
    assert "later retracted" in ledger.reproduce(study.ledger).warnings[-1]


@pytest.mark.slow
def test_a_table_cannot_leave_out_a_record_whose_rows_cannot_be_derived(study):
    with toy.installed(
        replace(toy.KIND, rows=lambda r, read: [("counts", {"lines": 1})][: r.index % 2])
    ):
        ledger.freeze(out="short")
    broken = replace(toy.KIND, rows=lambda r, read: [("counts", {"lines": 1 // (r.index % 2)})])
    with toy.installed(broken):
        assert_fails(ledger.verify("short", full=True), "tables", "record 2")


def test_a_false_size_is_not_hidden_by_a_true_one(study):
    statement = records.statement
    with mock.patch.object(
        records, "statement", lambda s, o, _: statement(s, o, {"big": (documents.sha256(NOTES), 9)})
    ):
        force(records.Step(records.ADD, {"big": NOTES}), [own_key(None)])
    force(records.Step(records.ADD, {"small": NOTES}), [own_key(None)])
    ledger.freeze(out="sized")
    assert_fails(ledger.verify("sized"), "size")
    with pytest.raises(ledger.LedgerError, match="size"):
        ledger.pull(study.ledger, ledger="copy")


@pytest.mark.slow
def test_keys_of_a_snapshot_under_a_manifest_count_as_its_log_says(study, new_key):
    private, public = new_key()
    ledger.rotate_key(private)
    ledger.freeze(out="outer/second", key=private)
    resign(Path("outer"), private)
    with pytest.raises(ledger.UsageError, match="has rotated the key"):
        ledger.cosign("outer", key="default", out="old.json")
    ledger.cosign("outer", key=private, out="new.json")
    signed = cosignatures.open_verified(Path("new.json").read_bytes(), "new.json")
    by_old_key = cosignatures.sign(signed.manifest_sha256, signed.audit, own_key("default"))
    Path("old.json").write_bytes(by_old_key)
    report = ledger.verify(
        "outer", trust=["author.pub", public], cosignatures=["old.json"], threshold=2
    )
    assert_fails(report, "1 trusted key")
    assert ledger.verify("outer", trust="author.pub").passed
    resign(Path("outer"), "default")
    assert_fails(ledger.verify("outer", trust="author.pub"), "signature", "had rotated")


@pytest.mark.parametrize(
    "arguments",
    [
        ["verify", ""],
        ["verify", "release", "--since", ""],
        ["verify", "release", "--manifest", ""],
        ["reproduce", "--release-dir", ""],
    ],
)
def test_an_unset_shell_variable_drops_no_demand(study, cli, arguments):
    assert_refused(cli(*arguments), 2, "empty")


@pytest.mark.slow
def test_whole_numbers_may_be_written_with_a_point(study, cli):
    seal = dsse.seal
    with mock.patch.object(
        dsse, "seal", lambda p, keys: seal(p.replace(b'"version":1', b'"version":1.0'), keys)
    ):
        ledger.add("author.pub")
    assert type(Workspace().source.record(5).version) is int
    freeze_edited(
        "one", Snapshot, lambda d: {"records": [*map(float, d["records"])], "log_size": 6.0}
    )
    freeze_edited(
        "two", numbers.Frozen, lambda d: {"numbers": [n | {"digits": 2.0} for n in d["numbers"]]}
    )
    assert ledger.verify("one", full=True).passed
    assert [type(number["digits"]) for number in ledger.reproduce("two").numbers] == [int, int]


@pytest.mark.parametrize(("tables", "columns"), [("tT", "a"), ("t", "aA")])
def test_a_table_or_a_column_is_not_stated_twice(tables, columns):
    common = {"sha256": "0" * 64, "format": "csv", "decimal": ".", "missing": [], "totals": None}
    common["columns"] = [{"name": name, "type": "BIGINT"} for name in columns]
    stated = [common | {"name": name} for name in tables]
    with pytest.raises(ledger.LedgerError, match="repeats"):
        numbers.Frozen.parse(
            documents.dump({"format": 1, "log_size": 1, "tables": stated, "numbers": []})
        )


@pytest.mark.parametrize("body", [b"[5,1]", b'[5,["x"],[0]]', b'[5,[],["a"]]'])
def test_a_forged_cache_is_dropped(study, body):
    seal = documents.sha256(body + Path(".ledger/log.txt").read_bytes())
    Path(".ledger/log.cache").write_bytes(seal.encode() + body)
    assert len(ledger.history().items) == 5


def test_a_pipe_in_a_ledger_is_a_fault_and_no_hang(study):
    for path in (object_file(study.ledger, POEM), next(study.ledger.glob("tables/records-*"))):
        path.unlink()
        os.mkfifo(path)
    report = ledger.verify(full=True)
    assert_fails(report, "missing or unreadable", "poem.txt")
    assert "missing or damaged" in report.warnings[0]


def test_a_namespace_restricts_a_key_even_without_its_quotes(study, cli):
    Path("signers").write_text("me namespaces=git " + Path("author.pub").read_text())
    assert_refused(cli("verify", "release", "--trust", "signers"), 2, "no Ed25519 public key")
