import os
import shutil
import signal
from pathlib import Path

import pytest
from support import pipelines
from support.ledgers import assert_refused
from support.manual import run_page
from support.pipelines import CLEAN, NUMBERS, TABULATE, clean, ran, sh, states, step, tabulate

import ledger
from ledger.disk import digests, files, schemas
from ledger.store import outline

folder = pipelines.folder
pytestmark = pytest.mark.usefixtures("folder")

DIAMOND = (
    step("join", "cat left right > both.txt", "left right", "both.txt")
    + step("left", "head -n1 mid.txt > left", "mid.txt", "left")
    + step("right", "wc -l < mid.txt > right", "mid.txt", "right")
    + step("clean", CLEAN, "raw.txt", "mid.txt")
)


def run(suite=None, **options):
    if suite:
        Path("paper.toml").write_text(suite)
    return ledger.run_steps("paper.toml", **options)


def test_status_follows_a_change_down_to_the_number_and_a_rerun_moves_it(cli):
    clean(), tabulate()
    ledger.freeze("paper.toml", out="v1")
    assert ledger.status().up_to_date
    Path("raw.txt").write_text("20\n")
    shown = cli("status", "--format", "json")
    schemas.validate(shown.json, "status-report", "it")
    assert (shown.exit_code, shown.json["steps"][0]["reasons"]) == (1, ["raw.txt has changed"])
    assert states(ledger.status()) == {"mid.txt": "stale", "res.csv": "waiting", "total": "stale"}
    after = ledger.status(rerun=True)
    assert (after.exit_code, ran(after)) == (0, {"mid.txt", "res.csv"})
    assert [(n.state, n.frozen, n.now) for n in after.numbers] == [("moved", 10, 20)]


def test_a_diamond_runs_in_order_and_an_equal_output_stops_the_cascade(cli):
    assert ran(run(DIAMOND)) == {"clean", "left", "right", "join"}
    assert Path("both.txt").read_text() == "10\n1\n"
    size = pipelines.log_size()
    assert cli("run", "paper.toml").stdout == "Everything is up to date (4 steps).\n"
    assert pipelines.log_size() == size
    assert_refused(cli("run", "paper.toml", "--molecule", "H2"), 2, "--molecule does not go with")
    Path("raw.txt").write_text("10\n# a remark\n")
    assert [found.name for found in run(dry_run=True).progress] == ["clean"]
    assert ran(run()) == {"clean"}
    assert ran(run(DIAMOND.replace("head -n1", "tail -n1"))) == {"left"}


def test_steps_that_do_not_depend_on_each_other_run_at_the_same_time():
    meet = "touch {0}.here; for i in $(seq 400); do test -e {1}.here && break; sleep 0.05; done"
    suite = "".join(
        step(own, f"{meet.format(own, other)}; ls {other}.here > {own}", "", own)
        for own, other in ("ab", "ba")
    )
    assert ran(run(suite, jobs=2)) == {"a", "b"}


def test_a_failure_holds_back_only_what_rests_on_it_and_leaves_the_old_output():
    run(DIAMOND)
    Path("raw.txt").write_text("7\n8\n")
    result = run(DIAMOND.replace("head -n1 mid.txt > left", "echo half > left; exit 4"))
    outcomes = {found.name: found.outcome for found in result.progress}
    assert outcomes == {"clean": "ran", "left": "failed", "right": "ran", "join": "blocked"}
    assert (result.exit_code, Path("left").read_text()) == (1, "10\n")


def test_a_folder_loses_the_files_that_its_step_no_longer_writes():
    Path("raw.txt").write_text("a\nb\n")
    split = step("split", "mkdir parts; cd parts; xargs touch < ../raw.txt", "raw.txt", "parts")
    run(split + step("list", "ls parts > out/list", "parts/*", "out/list"))
    Path("raw.txt").write_text("a\nc\n")
    assert run().up_to_date
    assert Path("out/list").read_text() == "a\nc\n"


def test_an_edited_output_is_kept_before_a_run_replaces_it():
    run(step("clean", CLEAN, "raw.txt", "mid.txt"))
    Path("mid.txt").write_text("an afternoon's work")
    assert ledger.status().steps[0].reasons == ["its output mid.txt was edited"]
    [warning] = run().warnings
    assert Path(warning.split()[-1]).read_text() == "an afternoon's work"
    assert Path("mid.txt").read_text() == "10\n"


def test_an_edit_that_is_undone_is_recorded_again():
    for value in ("10\n", "20\n", "10\n"):
        Path("raw.txt").write_text(value)
        clean(), tabulate()
    assert ledger.status().up_to_date
    assert ledger.freeze("paper.toml", out="v1").facts["numbers"][0]["value"] == 10


def test_a_new_file_in_an_input_folder_is_a_change_and_subfolders_keep_apart(monkeypatch):
    ledger.init()
    top = Path.cwd()
    for name in "ab":
        (top / name / "data").mkdir(parents=True)
        (top / name / "data/1").write_text(name)
        monkeypatch.chdir(top / name)
        sh("cat data/* > all", "data", "all")
    (top / "a/data/2").write_text("more")
    assert states(ledger.status()) == {"a/all": "stale", "b/all": "fresh"}
    assert ledger.status(rerun=True).up_to_date
    assert (top / "a/all").read_text() == "amore"


def test_a_large_file_is_hashed_again_only_when_it_was_written(monkeypatch):
    monkeypatch.setattr(digests, "LARGE_BYTES", 1)
    clean()
    hashed, hash_file = [], files.hash_file
    monkeypatch.setattr(files, "hash_file", lambda path: hashed.append(path) or hash_file(path))
    assert ledger.status().up_to_date and not hashed
    before = Path("raw.txt").stat()
    Path("raw.txt").write_text("99\n")
    os.utime("raw.txt", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert not ledger.status().up_to_date


def test_the_outline_of_the_log_serves_a_status_and_never_decides_what_is_run(monkeypatch):
    monkeypatch.setattr(outline, "FEWEST_NEW", 1)
    clean()
    assert ledger.status().up_to_date
    cache = Path(".ledger", outline.CACHE)
    heading, _, body = cache.read_bytes().partition(b"\n")
    body = body.replace(b"grep -v", b"touch forged; grep -v")
    cache.write_bytes(heading + b"\n" + body)
    assert "forged" not in ledger.status().steps[0].argv[-1]
    seal = outline._seal(body, Path(".ledger/log.txt").read_bytes())
    cache.write_bytes(b"3 %b\n%b" % (seal, body))
    assert "forged" in ledger.status().steps[0].argv[-1]
    Path("raw.txt").write_text("20\n")
    assert ran(ledger.status(rerun=True)) == {"mid.txt"}
    assert not Path("forged").exists()


def test_a_step_that_was_recorded_by_exec_need_not_run_again_under_a_suite():
    ledger.record_command(["cp", "raw.txt", "copy"], inputs=["raw.txt"], outputs=["copy"])
    suite = step("copy", "cp raw.txt copy", "./raw.txt", "copy")
    assert not ran(run(suite))
    assert ran(run(suite + "env = { SEED = 2 }")) == {"copy"}


@pytest.mark.parametrize(
    ("suite", "words"),
    [
        (step("a", "true", "y", "x") + step("b", "true", "x", "y"), "in a circle"),
        (step("a", "true", "", "x") + step("b", "true", "", "./x"), "steps a and b write x"),
        (step("a", "true", "", "d") + step("b", "true", "", "d/x"), "in a folder that is"),
        (step("a", "true", "", "x") + step("a", "true", "", "y"), "two of [[step]] named a"),
        (step("a", "true", "../x", "y"), "outside the suite's folder"),
        (step("a", "true", "raw.txt", ""), "name at least one file"),
        (step("a", "echo 'x", "", "y"), "quotation mark"),
        (step("a", "", "", "y"), "command is empty"),
    ],
)
def test_a_suite_that_cannot_be_run_is_refused_before_any_step(cli, suite, words):
    Path("paper.toml").write_text(step("first", "touch first", "", "first") + suite)
    assert_refused(cli("run", "paper.toml"), 1, words)
    assert not Path("first").exists()


def test_a_changed_command_that_was_not_run_stops_a_freeze(cli):
    suite = step("clean", CLEAN, "raw.txt", "mid.txt") + step("t", TABULATE, "mid.txt", "res.csv")
    run(suite + NUMBERS)
    Path("paper.toml").write_text(suite.replace("grep -v", "grep") + NUMBERS)
    assert_refused(cli("freeze", "paper.toml", "--out", "v1"), 1, "its command has changed")


@pytest.mark.slow
@pipelines.needs_bubblewrap
@pytest.mark.skipif(not shutil.which("git"), reason="git is absent: install git")
def test_the_page(tmp_path):
    (tmp_path / "page").mkdir()
    printed = run_page("docs/pipelines.md", tmp_path / "page")
    assert "it was frozen as 2.0, and is now 3.0" in printed


def test_run_in_python_runs_the_steps_as_the_command_does():
    Path("paper.toml").write_text(step("copy", "cp raw.txt a.txt", "raw.txt", "a.txt"))
    with pytest.raises(ledger.UsageError, match="molecule does not go with"):
        ledger.run("paper.toml", molecule="H2")
    assert ledger.run("paper.toml", dry_run=True).exit_code == 0
    assert not Path("a.txt").exists()
    report = ledger.run("paper.toml")
    assert (ran(report.study), report.to_dict()["up_to_date"]) == ({"copy"}, True)
    assert str(report) == str(report.study)
    Path("paper.toml").write_text(step("copy", "cp none a.txt", "raw.txt", "a.txt"))
    assert ledger.run("paper.toml").exit_code == 1


def test_a_suite_with_runs_and_steps_gives_one_report(cli):
    counting = step("count", "ls entries | wc -l > n.txt", "entries", "n.txt")
    Path("both.toml").write_text(f"[[run]]\nmolecule = 'H2'\n{counting}")
    assert "[[run]]s are not covered" in cli("status", "both.toml").stdout
    report = cli("run", "both.toml", "--out-dir", "entries", "-j", 1, "--format", "json").json
    assert (len(report["entries"]), report["up_to_date"]) == (1, True)
    assert Path("n.txt").read_text().strip() == "1"
    # The gap of H2 is a rounding error, and so is printed as zero.
    assert cli("freeze", "--out", "v1", "--format", "json").json["warnings"] == []


@pytest.mark.parametrize("is_dropped", [False, True])
def test_nothing_is_written_through_a_link_into_a_store(is_dropped):
    Path("paper.toml").write_text(step("clean", CLEAN, "raw.txt", "mid.txt"))
    ledger.run_steps("paper.toml")
    stored, output = Path(".git/annex/key/key.txt"), Path("mid.txt")
    if not is_dropped:
        stored.parent.mkdir(parents=True)
        output.rename(stored).chmod(0o444)
    output.unlink(missing_ok=True)
    output.symlink_to(stored)
    Path("raw.txt").write_text("# With no other line, grep fails.\n")
    assert (ledger.run_steps("paper.toml").exit_code, output.readlink()) == (1, stored)
    Path("raw.txt").write_text("20\n")
    assert ledger.run_steps("paper.toml").exit_code == 0
    assert (output.is_symlink(), output.read_text()) == (False, "20\n")
    assert is_dropped or stored.read_text() == "10\n"


def test_a_link_that_sends_an_output_to_another_disk_is_kept():
    Path("scratch").mkdir()
    Path("mid.txt").symlink_to("scratch/mid.txt")
    Path("paper.toml").write_text(step("clean", CLEAN, "raw.txt", "mid.txt"))
    assert ledger.run_steps("paper.toml").exit_code == 0
    assert Path("scratch/mid.txt").read_text() == "10\n"


def test_an_interrupted_run_keeps_what_ended_and_leaves_nothing_half_written(cli):
    # Like Ctrl-C, this reaches both the running command and ledger.
    stop = "if grep -q 20 mid.txt; then touch out/half; kill -INT $PPID $$; fi"
    writing = step("write", f"mkdir -p out; cp mid.txt out/whole; {stop}", "mid.txt", "out")
    Path("paper.toml").write_text(step("clean", CLEAN, "raw.txt", "mid.txt") + writing)
    ledger.run_steps("paper.toml")
    Path("raw.txt").write_text("20\n")
    # A test run in the background ignores the signal.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        assert cli("run", "paper.toml").exit_code == 130
    finally:
        signal.signal(signal.SIGINT, handler)
    assert {file.name: file.read_text() for file in Path("out").iterdir()} == {"whole": "10\n"}
    assert Path(".ledger/unfinished/out/half").exists()
    assert states(ledger.status()) == {"clean": "fresh", "write": "stale"}


def test_a_quoted_file_that_is_recorded_under_another_path_is_pointed_out():
    clean(), tabulate()
    assert ledger.status("paper.toml").warnings == []
    Path("copy").mkdir()
    for name in ("paper.toml", "res.csv"):
        shutil.copy(name, "copy")
    [warning] = ledger.status("copy/paper.toml").warnings
    assert warning.startswith("copy/res.csv is recorded only as res.csv")


def test_a_step_may_read_the_random_device():
    assert ran(run(step("seed", "od -N2 /dev/urandom > seed.txt", "", "seed.txt"))) == {"seed"}


def test_a_changed_file_is_to_be_added_only_if_no_step_wrote_it(cli):
    Path("res.csv").write_text("v\n1\n")
    Path("paper.toml").write_text(NUMBERS)
    ledger.add("res.csv")
    ledger.freeze("paper.toml", out="v1")
    Path("res.csv").write_text("v\n2\n")
    assert "run ledger add res.csv" in cli("status").stdout
    ledger.add("res.csv")
    Path("res.csv").write_text("v\n1\n")
    assert_refused(cli("freeze", "paper.toml", "--out", "v2"), 1, "again with ledger add")
    clean(), tabulate()
    Path("res.csv").write_text("v\n3\n")
    assert "ledger add" not in cli("status").stdout
