import html
import re
import shutil
from pathlib import Path

import pytest
from support import toy
from support.ledgers import assert_refused, contents, flip, object_file
from support.manual import run_page
from support.study import POEM

import ledger
from ledger.disk import schemas


def words(path="report.html"):
    body = Path(path).read_text().partition("<body>")[2]
    return " ".join(html.unescape(re.sub("<[^>]*>", "", body)).split())


def test_it_says_who_signed_and_is_the_same_anywhere(cli, study, new_key):
    auditor, public = new_key()
    ledger.cosign(study.release, key=auditor, out="audit.json", auditor="An auditor")
    shutil.copytree(study.release, "moved/copy")
    trust = ["--trust", "author.pub", "--trust", public, "--format", "json"]
    for folder, name in [(study.release, "report.html"), ("moved/copy", "again.html")]:
        audit = shutil.copy("audit.json", Path(folder).parent / "moved")
        more = ["--output", name, "--cosignature", Path(audit).resolve(), *trust]
        done = cli("dashboard", "--release-dir", folder, *more)
    schemas.validate(done.json, "verify-report", "the report")
    assert (done.exit_code, done.json["level"], done.json["path"]) == (0, "full", "again.html")
    assert Path("report.html").read_bytes() == Path("again.html").read_bytes()
    passed = sum(check["status"] == "ok" for check in done.json["checks"])
    assert f"{passed} checks passed and none failed" in words()
    for signer in done.json["signers"]:
        assert f"{signer['key']} {signer['role']} trusted" in words()
    assert "An auditor" in words() and re.search(r"4 (proven|recorded) Total lines", words())


@pytest.mark.parametrize(
    ("damage", "fault"),
    [
        (lambda release: flip(object_file(release, POEM)), "It is poem.txt"),
        (lambda release: flip(release / "checkpoint"), "checkpoint has changed"),
        (lambda release: (release / "ARTIFACT_MANIFEST.tsv").unlink(), "cannot read"),
    ],
    ids=["object", "checkpoint", "manifest"],
)
def test_damage_is_shown_as_a_failure(study, damage, fault):
    damage(study.release)
    assert ledger.dashboard(study.release, output="report.html", level="integrity").exit_code == 1
    assert words().startswith("Verification failed") and fault in words()
    assert str(Path.cwd()) not in Path("report.html").read_text()


def test_a_number_that_differs_is_a_failure_at_any_level(study):
    numbers = study.release / "numbers.json"
    numbers.write_bytes(numbers.read_bytes().replace(b'"value":4', b'"value":5'))
    assert not ledger.dashboard(study.release, output="report.html", level="integrity")
    assert "5 differs: recomputed as 4" in words()


@pytest.mark.slow
def test_what_was_not_checked_is_not_called_verified(study):
    assert ledger.dashboard(output="report.html", level="integrity")
    assert "Integrity verified" in words() and "No result's proof was checked" in words()
    with toy.uninstalled():
        assert ledger.dashboard(study.release, output="report.html").exit_code == 3
    assert words().startswith("Verification incomplete") and "not installed" in words()


def test_refusals_change_nothing(cli, study):
    before = contents(".")
    for output, message in [("release/a.html", "outside the release"), ("poem.txt", "web page")]:
        done = cli("dashboard", "--release-dir", study.release, "--output", output)
        assert_refused(done, 2, message)
    assert_refused(cli("dashboard", "--output", ".ledger/a.html"), 2, "outside the release")
    assert contents(".") == before


@pytest.mark.slow
def test_the_manual(tmp_path):
    assert "Wrote report.html" in run_page("docs/report.md", tmp_path)
