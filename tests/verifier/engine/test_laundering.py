"""Ways to make a number from recorded commands look better founded than it is."""

import shutil
from pathlib import Path

import pytest
from support.ledgers import assert_fails
from support.pipelines import needs_bubblewrap

import ledger

pytestmark = [pytest.mark.slow, needs_bubblewrap]


@pytest.fixture(autouse=True)
def raw(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("raw.csv").write_text("x\n4\n6\n10\n")


def run(source, made, script, **options):
    ledger.record_command(["sh", "-c", script], inputs=[source], outputs=[made], **options)


def clean():
    run("raw.csv", "clean.csv", "sed 2d raw.csv > clean.csv")


def draw():
    run("raw.csv", "clean.csv", "date +x%n1%N > clean.csv", not_compared=["clean.csv"])


def fit(source="clean.csv"):
    run(source, "fit.csv", f"(cat {source}; echo 1) > fit.csv")


def replayed(query="select sum(x) from fit"):
    Path("paper.toml").write_text(
        '[[table]]\nname = "fit"\nfile = "fit.csv"\ncolumns = { x = "BIGINT" }\n'
        f'[[number]]\nname = "total"\nsql = "{query}"'
    )
    ledger.freeze("paper.toml", out="v1")
    return ledger.reproduce("v1", mode="strict", acknowledge_code_execution=True)


def test_a_sound_study_is_replayed_with_no_warning_even_if_all_was_added_too():
    ledger.add(".")
    clean(), fit()
    ledger.add(".")
    report = replayed()
    assert (report.passed, report.warnings, report.standing) == (True, [], "replayed")
    assert str(report).endswith("2 steps were replayed.")


@pytest.mark.parametrize("retracted", [False, True])
def test_an_edit_between_two_steps_is_named_with_both_versions(retracted):
    clean()
    written = ledger.show("clean.csv").facts["digest"]
    if retracted:
        ledger.retract("clean.csv", reason="to cover the edit")
    Path("clean.csv").write_text("x\n99\n")
    fit()
    assert replayed().standing == "recorded"
    [warning] = ledger.verify("v1").warnings
    assert written[:12] in warning
    assert ledger.show("clean.csv").facts["digest"][:12] in warning


def test_a_number_downstream_of_a_random_output_is_not_cosigned_as_passed():
    draw(), fit()
    report = replayed()
    assert (report.exit_code, report.standing) == (3, "recorded")
    audit = ledger.cosign("v1", mode="strict", acknowledge_code_execution=True)
    assert audit.facts["result"] == "incomplete"


def test_adding_an_output_under_another_name_makes_no_premise_of_it():
    draw()
    shutil.copy("clean.csv", "data.csv")
    ledger.add("data.csv")
    fit("data.csv")
    [number] = replayed().numbers
    assert number["standing"] == "recorded"
    assert "record 2" in number["weakest_link"]


def test_a_renamed_derivative_of_retracted_data_is_unsound():
    clean()
    ledger.retract("raw.csv", reason="invented")
    shutil.copy("clean.csv", "data.csv")
    ledger.add("data.csv")
    fit("data.csv")
    report = replayed()
    assert_fails(report, "rests on something retracted")
    assert "The log retracts 1 record: invented" in report.notes()


def test_a_step_that_copies_a_typed_file_does_not_make_it_replayed():
    run("raw.csv", "fit.csv", "cp raw.csv fit.csv")
    report = replayed()
    assert (report.passed, report.standing) == (True, "recorded")


@pytest.mark.parametrize(
    ("query", "standing"),
    [
        ("select 0.42 + 0 * count(*) from fit", "recorded"),
        ("select y from (values (-4.2e-1)) v(y), fit limit 1", "recorded"),
        ("select sum(x) from fit having sum(x) <= 17", "replayed"),
        ("select 100 * count(*) / count(x) from fit", "replayed"),
    ],
)
def test_a_value_that_is_typed_in_its_query_is_only_recorded(query, standing):
    clean(), fit()
    report = replayed(query)
    assert (report.standing, bool(report.warnings)) == (standing, standing == "recorded")
