from pathlib import Path

import pytest
from support.ledgers import assert_refused, contents, flip, object_file
from support.mutations import mutants
from support.study import NOTES, POEM

import ledger
from ledger.disk import schemas
from ledger.release import suites


def test_a_selection_leaves_out_what_was_added_beside_it_and_says_so(study):
    outcome = ledger.freeze(out="one", select=[study.poem])
    assert outcome.facts["left_out"] == 1
    assert object_file("one", POEM).exists()
    assert not object_file("one", NOTES).exists()
    report = ledger.verify("one", full=True)
    assert report.passed
    assert "publishes 1 of the log's 3" in str(report)
    assert ledger.query("select name from counts", release_dir="one").items == [
        {"name": "poem.txt"}
    ]


def test_a_withheld_object_makes_its_checks_skipped_and_never_passed(study, cli):
    assert cli("freeze", "--out", "part", "--exclude", "poem*").exit_code == 0
    assert not object_file("part", POEM).exists()
    plain, full = ledger.verify("part"), ledger.verify("part", full=True)
    assert (plain.exit_code, "withholds 1 object" in plain.warnings[0]) == (0, True)
    assert (full.exit_code, full.valid, full.complete, bool(full)) == (3, True, False, False)
    assert_refused(cli("get", "poem.txt", "--release-dir", "part"), 3, "withheld")


def test_withheld_rows_reach_no_table_and_their_numbers_are_skipped(study):
    import duckdb

    ledger.freeze(out="part", exclude=[study.poem])
    assert duckdb.sql("select name from 'part/tables/counts.parquet'").fetchall() == [
        ("notes.txt",)
    ]
    report = ledger.reproduce("part")
    assert report.exit_code == 3
    assert [(row["name"], row["matches"]) for row in report.numbers] == [
        ("added_files", True),
        ("total_lines", False),
    ]


def test_a_withheld_manuscript_needs_no_check(study):
    Path("manuscript.tex").write_text("secret")
    ledger.add("manuscript.tex")
    ledger.freeze(out="part", exclude=["manuscript.tex"])
    assert ledger.verify("part", full=True).passed
    assert not any(b"secret" in data for data in contents("part").values())


def test_a_dry_run_shows_what_would_be_published_and_writes_nothing(study, cli):
    before = contents(Path())
    shown = cli("freeze", "--out", "new", "--dry-run", "--exclude", "notes.txt").stdout
    assert [line.split()[0] for line in shown.splitlines() if ".txt" in line] == [
        "withhold",
        "publish",
    ]
    assert "total_lines = 4" in shown
    assert contents(Path()) == before


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["--out", "release", "--release", "2.0"], 2, "not an empty folder"),
        (["--out", ".ledger"], 2, "not an empty folder"),
        (["--out", "new", "--exclude", "peom.txt"], 2, "peom.txt"),
        (["--out", "new", "--select", "lines_"], 2, "ambiguous"),
        (["--out", "new", "absent.toml"], 2, "no suite file"),
        (["--out", "new", "poem.txt"], 1, "not valid TOML"),
    ],
)
def test_a_refusal_changes_nothing(study, cli, arguments, code, words):
    before = contents(Path())
    assert_refused(cli("freeze", *arguments), code, words)
    assert contents(Path()) == before


def test_the_same_freeze_again_changes_nothing(study, cli):
    before = contents(Path())
    assert cli("freeze", "--out", "release").exit_code == 0
    assert contents(Path()) == before


def test_a_damaged_object_is_not_published(study, cli):
    flip(object_file(study.ledger, POEM))
    before = contents(Path())
    assert_refused(cli("freeze", "--out", "new"), 1, "damaged")
    assert contents(Path()) == before


def test_reproduce_shows_frozen_beside_recomputed_and_checks_what_it_reads(study, cli):
    report = cli("reproduce", "--release-dir", "release", "--format", "json")
    schemas.validate(report.json, "reproduce-report", "it")
    assert (report.exit_code, report.json["valid"]) == (0, True)
    assert ["total_lines", "4", "4", "true", "unchecked"] in map(
        str.split, cli("reproduce").stdout.splitlines()
    )
    assert "total_lines,4,4,true" in cli("reproduce", "--format", "csv").stdout
    flip(object_file(study.release, ledger.get(study.poem)))
    assert cli("reproduce", "--release-dir", "release").exit_code == 1
    assert_refused(
        cli("reproduce", "--release-dir", "release", "--format", "latex"), 1, "no macros"
    )


def test_latex_macros_keep_text_as_text(study):
    Path("paper.toml").write_text(r"""
        [[number]]
        name = "h2_gap"
        sql = "select sum(lines) / 3e7 from counts"
        [[number]]
        name = "mean"
        sql = "select -sum(lines) / 3 from counts"
        digits = 2
        [[number]]
        name = "label"
        sql = '''select max(name) || ' 5% \input{x}' from counts'''
    """)
    ledger.freeze("paper.toml", out="paper")
    assert ledger.reproduce("paper").to_latex().splitlines() == [
        r"\newcommand{\ledgerHTwoGap}{\ensuremath{1.3333333333333334\times 10^{-7}}}",
        r"\newcommand{\ledgerMean}{\ensuremath{-1.33}}",
        r"\newcommand{\ledgerLabel}{poem.txt 5\% \textbackslash{}input\{x\}}",
    ]


def test_a_mutated_suite_is_read_or_cleanly_refused(tmp_path):
    text = (
        b'[suite]\nname = "a"\n[metadata]\ndate = 2026-01-02\n'
        b'[[table]]\nname = "t"\nfile = "t.csv"\ncolumns = { x = "DOUBLE" }\n'
        b'[[number]]\nname = "n"\nsql = "select 1"\ntolerance = 1e-3\n'
    )
    path, refused = tmp_path / "suite.toml", 0
    path.write_bytes(b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"))
    assert suites.load(path).metadata == {"date": "2026-01-02"}
    for mutant in (*mutants(text, 6, 600), b"a = " + b"[" * 5000, b"#" * 2**21):
        path.write_bytes(mutant)
        try:
            assert all(
                isinstance(number.tolerance, int | float) for number in suites.load(path).numbers
            )
        except ledger.LedgerError:
            refused += 1
    assert refused > 400
