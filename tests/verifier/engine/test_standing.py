"""How a third party's results and the numbers on them stand, and what a run says it did not do."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from support import toy
from support.ledgers import assert_fails, assert_refused, flip, force, in_process, object_file
from support.study import NOTES, POEM

import ledger
from ledger import records
from ledger.api.workspace import Workspace, own_key
from ledger.checks import Check, Doubt, Standing, Status
from ledger.disk import documents
from ledger.kinds import Number
from ledger.release import numbers
from verifier.engine import links

EACH = (
    Number("total", "select sum(lines) from counts"),
    Number("poem", "select lines from counts where name = 'poem.txt'"),
    Number("notes", "select lines from counts where name = 'notes.txt'"),
)


def freeze(*wanted, out="second", **options):
    with toy.installed(replace(toy.KIND, numbers=lambda records, read: wanted)):
        return ledger.freeze(out=out, **options)


def standings(report):
    found = report.to_dict()["numbers"]
    return {n["name"]: n["standing"] for n in found if n["name"] != "added_files"}


def checked(name, status=Status.OK, establishes=None):
    return Check("it", name, status, "why", establishes)


@pytest.mark.parametrize(
    ("checks", "expected"),
    [
        ([checked("energy")], "proven"),
        ([checked("energy", Status.WARNING)], "proven"),
        ([checked("lineage"), checked("schemas")], None),
        ([checked("energy", Status.NOT_APPLICABLE)], None),
        ([checked("strict")], "replayed"),
        ([checked("strict", Status.WARNING)], None),
        ([checked("strict"), checked("strict", Status.SKIPPED)], None),
        ([checked("energy"), checked("strict", Status.SKIPPED)], "proven"),
        ([checked("energy"), checked("state", Status.SKIPPED)], "unchecked"),
        ([checked("energy"), checked("strict", Status.FAILED)], "unsound"),
        ([checked("energy"), checked("source", establishes=Standing.RECORDED)], "recorded"),
        ([checked("a", establishes=s) for s in (Standing.RECORDED, Standing.PROVEN)], "proven"),
        ([checked("a", establishes=s) for s in (Standing.UNCHECKED, Standing.PROVEN)], "unchecked"),
    ],
)
def test_what_checks_establish(checks, expected):
    link = links.from_checks("it", checks)
    assert (link and link.standing) == expected


def test_the_last_line_says_what_was_not_checked_and_require_insists(study, cli):
    quick = cli("reproduce", "--release-dir", "release", "--require", "recorded")
    assert quick.exit_code == 1
    assert "total_lines: standing: it is unchecked, and must be recorded" in quick.stdout
    assert quick.stdout.endswith(
        "2 numbers follow from the signed records; the 2 results behind them were not checked "
        "(add --full).\n"
    )
    full = cli("reproduce", "--release-dir", "release", "--full", "--format", "json")
    assert (full.exit_code, full.stderr, full.json["standing"]) == (0, "", "recorded")
    assert [result["standing"] for result in full.json["results"]] == ["proven", "proven"]


def test_a_false_result_spoils_only_the_numbers_that_depend_on_it(study, cli):
    ledger.retract(study.poem, reason="to be inflated")
    false = toy.record_count("poem.txt", lines=30)
    freeze(*EACH)
    quick = cli("reproduce", "--release-dir", "second", "--format", "latex")
    assert "were not checked (add --full)" in quick.stderr
    assert_refused(
        cli("reproduce", "--release-dir", "second", "--full", "--format", "latex"), 1, ""
    )
    report = ledger.reproduce("second", full=True)
    assert standings(report) == {"total": "unsound", "poem": "unsound", "notes": "proven"}
    assert report.numbers[-3]["weakest_link"].startswith(false)
    assert cli("show", false, "--format", "json").json["standing"] == "unsound"


@pytest.mark.slow
def test_a_doubt_reaches_the_numbers_that_depend_on_it_at_every_level(study):
    def doubts(record, read):
        return [Doubt(Standing.UNCHECKED, "it is hearsay")] if record.index == 2 else []

    freeze(*EACH)
    with toy.installed(replace(toy.KIND, doubts=doubts)):
        for full in (False, True):
            report = ledger.reproduce("second", full=full)
            assert [warning.split(":")[0] for warning in report.warnings] == ["total", "poem"]
    assert standings(report) == {"total": "unchecked", "poem": "unchecked", "notes": "proven"}


@pytest.mark.slow
def test_a_retraction_stops_the_macros_and_proofs_of_what_rests_on_it(study, cli):
    freeze(*EACH)
    assert "keeps 1 file" in cli("retract", "poem.txt", "--reason", "not ours").stdout
    report = ledger.reproduce(study.ledger)
    assert standings(report) == {"total": "unsound", "poem": "unsound", "notes": "unchecked"}
    assert_refused(cli("reproduce", "--format", "latex"), 1, "not ours")
    assert_refused(cli("prove", "poem"), 1, "not ours")
    assert_refused(cli("prove", study.poem), 1, "not ours")
    assert cli("prove", "notes").exit_code == 0


def test_retracted_bytes_come_back_only_with_a_reason_that_reviewers_see(study, cli):
    ledger.retract("poem.txt", reason="not ours", cascade=True)
    shutil.copy("poem.txt", "renamed.txt")
    assert_refused(cli("add", "renamed.txt"), 1, "not ours")
    assert_refused(cli("add", "notes.txt", "--reinstate", "why not"), 2, "none of these files")
    assert_refused(cli("add", "poem.txt", "--reinstate", " "), 2, "needs a reason")
    ledger.add("poem.txt", reinstate="we have leave")
    toy.record_count("poem.txt")
    ledger.freeze(out="second")
    seen = cli("verify", "second", "--full", "--format", "csv")
    assert seen.exit_code == 0
    assert "not ours; record 8 reinstates it: we have leave" in seen.stderr
    proof = ledger.prove(study.poem, lineage=True).facts["path"]
    assert "we have leave" in ledger.verify(proof).warnings[0]
    ledger.retract("poem.txt", reason="the leave is withdrawn", cascade=True)
    assert_refused(cli("add", "poem.txt"), 1, "the leave is withdrawn")


@pytest.mark.slow
def test_the_verifier_fails_retracted_bytes_that_were_added_behind_its_back(study):
    ledger.retract("@1", reason="invented")
    force(records.Step(records.ADD, {"poem.txt": POEM}), [own_key(None)])
    assert ledger.verify().valid  # The fault may have been the other file's, as format 1 allowed.
    assert any("poem.txt: retracted" in warning for warning in ledger.verify().warnings)
    force(records.Step(records.ADD, {"other.txt": NOTES}), [own_key(None)])
    assert_fails(ledger.verify(), "adds it again with no reason", "invented")
    assert standings(ledger.reproduce(study.ledger, full=True)) == {"total_lines": "unsound"}


def test_a_retracted_step_that_is_run_again_is_pointed_out(study):
    ledger.retract(study.poem, reason="miscounted")
    toy.record_count("poem.txt")
    assert any("same step" in w and "miscounted" in w for w in ledger.verify().warnings)


@pytest.mark.slow
def test_the_places_of_retractions_are_kept_only_for_the_lines_that_were_read(study, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(Path("cache").absolute()))
    monkeypatch.setattr("ledger.store.retractions.WORTH_KEEPING", 1)
    shutil.copytree(study.ledger, "fork")
    ledger.add("author.pub")
    assert ledger.show(study.poem, check=False).facts["retracted"] is None
    assert len(list(Path("cache").rglob("retractions-*"))) == 1
    for folder in ("fork", study.ledger):
        ledger.retract(study.poem, reason="miscounted", ledger=folder)
        for _ in range(2):
            assert ledger.show(study.poem, ledger=folder).facts["retracted"] == "miscounted"


def test_show_and_prove_do_not_believe_stored_tables_on_retractions(study, cli, monkeypatch):
    ledger.retract(study.poem, reason="miscounted")
    monkeypatch.setattr("ledger.store.tables.Tables.retractions", lambda self: {})
    shown = cli("show", study.poem, "--format", "json").json
    assert (shown["retracted"], shown["standing"]) == ("miscounted", "unsound")
    assert cli("why", study.poem).stdout.startswith("RETRACTED")
    assert_refused(cli("prove", study.poem), 1, "miscounted")


@pytest.mark.parametrize(
    ("stated", "digits", "status"),
    [
        (900, None, "failed"),
        (2.04, 1, "warning"),
        (2.06, 1, "failed"),
        (2 + 1e-12, None, "warning"),
    ],
)
@pytest.mark.slow
def test_a_tolerance_may_not_change_the_printed_digits(study, monkeypatch, stated, digits, status):
    number = Number("n", "select avg(lines) from counts", tolerance=1000, digits=digits)
    dump = numbers.Frozen.dump

    def overstate(frozen):
        return dump(replace(frozen, values={**frozen.values, "n": stated}))

    with monkeypatch.context() as patch:
        patch.setattr(numbers.Frozen, "dump", overstate)
        freeze(number)
    assert ledger.reproduce("second").tally()["number"].get(status) == 1


@pytest.mark.slow
def test_the_warning_on_a_constant_reaches_stderr_in_every_format(study, cli):
    freeze(Number("p", "select 0.42"))
    for form in ("text", "json", "markdown", "csv", "latex", "quarto", "typst"):
        found = cli("reproduce", "--release-dir", "second", "--format", form)
        assert "p: number: its query reads no evidence" in found.stderr, form


@pytest.mark.slow
def test_results_that_a_snapshot_leaves_out_are_counted(study, cli):
    freeze(*EACH[:1], select=[study.notes])
    said = "The snapshot leaves out 1 of the 2 results of toy/count in its log."
    assert said in cli("reproduce", "--release-dir", "second", "--format", "latex").stderr
    assert ledger.dashboard("second", output="page.html").warnings == []
    assert said in Path("page.html").read_text()
    of_ledger = cli("reproduce").stdout
    assert said not in of_ledger
    assert "This ledger's last freeze leaves out 1 of the 2 results" in of_ledger


@pytest.mark.parametrize("part", ["input", "result"])
@pytest.mark.slow
def test_damage_is_reported_once_and_taints_what_rests_on_it(study, part):
    freeze(*EACH)
    flip(object_file("second", POEM if part == "input" else Workspace().resolve(study.poem).digest))
    for report in (
        ledger.reproduce("second", full=True),
        ledger.dashboard("second", output="p.html"),
    ):
        [error] = report.errors
        assert ("poem.txt" if part == "input" else "count.json") in error
        spared = "proven" if part == "input" else "unchecked"
        assert standings(report) == {"total": "unsound", "poem": "unsound", "notes": spared}


@pytest.mark.slow
def test_a_replay_of_nothing_says_so_and_is_not_signed_as_one(study, cli):
    report = ledger.verify("release", mode="strict")
    assert "0 steps were replayed" in report.warnings[0]
    assert "Not replayed: notes.txt, poem.txt: they are added files." in str(report)
    assert ledger.cosign("release", mode="strict").facts["level"] == "full"


@pytest.mark.slow
def test_a_reader_can_demand_the_level_of_cosignatures(study, new_key):
    private, public = new_key()
    quick = ledger.cosign("release", key=private, out="quick.json")
    assert quick.facts["standing"] == "unchecked"
    ledger.cosign("release", full=True, key=private, out="full.json")

    def verify(audit, level=None):
        demands = {"trust": ["author.pub", public], "threshold": 2, "cosignature_level": level}
        return ledger.verify("release", cosignatures=[audit], **demands)

    assert "checked no result" in verify("quick.json").warnings[0]
    assert "The weakest co-signature is at level integrity" in str(verify("quick.json"))
    assert_fails(verify("quick.json", "full"), "at level integrity, and not full")
    assert (verify("full.json", "full").passed, verify("full.json").warnings) == (True, [])
    assert_fails(verify("full.json", "strict"), "1 trusted key")


@pytest.mark.parametrize("keep", [0, 30, -30])
def test_a_truncated_entry_file_is_a_failed_check(study, cli, keep):
    ledger.prove(study.poem, lineage=True, out="entries/good.json")
    Path("entries/cut.json").write_bytes(Path("entries/good.json").read_bytes()[:keep])
    for target in ("entries", "entries/cut.json"):
        found = cli("verify", target, "--format", "json")
        assert (found.exit_code, found.json["standing"]) == (1, "unsound")
        assert "cut.json" in found.json["errors"][0]


@pytest.mark.parametrize(("error", "code"), [(OSError(28, "No space"), 3), (KeyError("x"), 1)])
@pytest.mark.slow
def test_a_check_that_breaks_off_proves_nothing(study, error, code):
    def check(audit):
        yield from toy.KIND.check(audit)
        raise error

    with toy.installed(replace(toy.KIND, check=check)):
        report = ledger.verify("release", full=True)
    assert (report.exit_code, standings(report)) == (code, {"total_lines": "unchecked"})


@pytest.mark.slow
def test_each_distinct_query_runs_once_for_all_freezes(study, monkeypatch):
    Path("t.csv").write_text("x\n1\n")
    Path("s.toml").write_text(
        '[[table]]\nname = "t"\nfile = "t.csv"\ncolumns = { x = "BIGINT" }\n'
        '[[number]]\nname = "x"\nsql = "select sum(x) from t"'
    )
    ledger.add("t.csv")
    for name in "abc":
        ledger.freeze("s.toml", out=name)
    asked, run = [], numbers.confined.run
    monkeypatch.setattr(
        numbers.confined, "run", lambda q, *a, **k: asked.extend(q) or run(q, *a, **k)
    )
    report = ledger.verify(full=True)
    assert sum(check.subject.startswith("x of record") for check in report.checks) == 3
    assert asked.count("select sum(x) from t") == 1


@pytest.mark.slow
def test_why_follows_a_long_chain_to_its_end(study, cli):
    steps, text = [], POEM
    for place in range(500):
        made = json.dumps({"name": f"step{place}", "lines": 0}).encode()
        inputs = {"text": documents.sha256(text)}
        steps.append(records.Step("toy/count", {"count.json": made}, inputs))
        text = made
    last = Workspace().append(steps)[-1]
    shown = cli("why", f"@{last.index}").stdout
    assert all(f"@{index} toy/count" in shown for index in range(last.index - 499, last.index))
    assert "@1 ledger/add" in shown
    assert max(map(len, shown.splitlines()[:-1])) < 200
    tree = ledger.why(f"@{last.index}")
    assert tree.rows()[-1]["depth"] == 500
    assert len(json.loads(tree.to_json())["continuations"]) == 19


@pytest.mark.slow
def test_a_doubt_can_spare_other_tables_and_the_count_of_verdicts(study):
    def standing(*doubts, **more):
        with toy.installed(replace(toy.KIND, doubts=lambda record, read: doubts, **more)):
            return standings(ledger.reproduce("release", full=True))["total_lines"]

    assert standing(Doubt(Standing.RECORDED, "hearsay", table="counts")) == "recorded"
    assert standing(Doubt(Standing.RECORDED, "hearsay", table="others")) == "proven"
    failed = Doubt(Standing.UNSOUND, "it was imported as wrong")
    assert standing(failed, audit_queries=["select sum(lines) from counts"]) == "proven"


@pytest.mark.slow
def test_a_column_that_was_corrected_since_a_freeze_gives_a_warning(study):
    def rows(record, read):
        return [(table, row | {"name": "new"}) for table, row in toy.KIND.rows(record, read)]

    later = replace(toy.KIND, rows=rows)
    with toy.installed(later):
        assert_fails(ledger.verify("release", full=True), "table counts does not follow")
    with toy.installed(replace(later, corrected={"counts": {"claimed": ["name"]}})):
        report = ledger.verify("release", full=True)
    assert report.passed
    assert "before its columns name were corrected" in report.warnings[0]


@pytest.mark.slow
def test_a_broken_plugin_is_named_and_stops_no_command(study, monkeypatch):
    Path("site/bad-1.dist-info").mkdir(parents=True)
    Path("site/bad-1.dist-info/METADATA").write_text("Name: bad\nVersion: 1\n")
    Path("site/bad-1.dist-info/entry_points.txt").write_text("[ledger.kinds]\nbad = bad:KIND\n")
    Path("site/bad.py").write_text("import absent_library\n")
    monkeypatch.setenv("PYTHONPATH", "site", prepend=":")
    done = in_process("add", "author.pub")
    assert (done.returncode, done.stderr.count("bad:KIND")) == (0, 1)
