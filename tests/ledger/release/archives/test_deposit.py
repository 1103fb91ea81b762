"""Against a loopback server only. No test lets a command fall back on a real address."""

import io
import json
import os
import re
from contextlib import closing
from copy import deepcopy
from pathlib import Path

import pytest
from support import zenodo as mock
from support.archives import CITATION, members, repack
from support.ledgers import assert_refused, contents
from support.manual import blocks
from support.mutations import json_mutants, mutants

import ledger
from ledger.disk import schemas
from ledger.release.archives import transport, zenodo
from ledger.runtime import http

CREATE, UPLOAD, PUBLISH = ("POST", "depositions$"), ("PUT", "/files/"), ("POST", "publish$")


@pytest.fixture
def waits(monkeypatch):
    asked = []
    monkeypatch.setattr(http, "sleep", asked.append)
    return asked


@pytest.fixture
def server(archive, monkeypatch, waits):
    monkeypatch.setenv("ZENODO_TOKEN", mock.TOKEN)
    with mock.serving() as running:
        monkeypatch.setattr(zenodo, "LIVE", "http://127.0.0.1:1")
        monkeypatch.setattr(zenodo, "SANDBOX", running.url)
        yield running


@pytest.fixture
def deposit(cli, server):
    def run(*arguments):
        done = cli("deposit", *arguments, "--url", server.url, "--format", "json")
        assert done.exit_code == 0, done.stderr
        schemas.validate(done.json, "deposit-report", "the report")
        return done.json

    return run


def assert_holds(server, archive, *, published):
    [kept] = server.deposits.values()
    assert (kept["files"], kept["submitted"]) == ({archive.name: archive.read_bytes()}, published)


def test_it_uploads_a_draft_once(deposit, server, archive):
    first = deposit(archive)
    assert (first["published"], first["doi"]) == (False, "10.5072/zenodo.100")
    for _ in range(150):
        server.add()
    assert deposit(archive) == first
    assert (server.count(*CREATE), server.count(*UPLOAD), server.count(*PUBLISH)) == (1, 1, 0)
    packed = json.loads(members(archive)["release/data/zenodo.json"])
    view = mock.shown(server.deposits[100]["record"])
    assert [key for key in packed if packed[key] != view.get(key)] == [
        "creators",  # The view of the mock has names alone, and no links.
        "related_identifiers",
    ]
    assert server.deposits[100]["files"] == {"release.zip": archive.read_bytes()}
    stored = contents(".") | contents(os.environ["XDG_CONFIG_HOME"])
    assert not any(mock.TOKEN.encode() in data for data in stored.values())
    assert not any(mock.TOKEN in path for _, path, _ in server.requests)


@pytest.mark.parametrize(
    ("call", "faults"),
    [
        (CREATE, [503, "drop"]),
        (CREATE, [("after", 504)]),
        (UPLOAD, ["cut", 500, "corrupt", "drop"]),
        (("PUT", "draft$"), [502, "drop"]),
        (("GET", ""), [503, "cut", "drop"]),
        (PUBLISH, [503, ("after", 504)]),
    ],
    ids=str,
)
def test_passing_faults_give_one_record(deposit, server, archive, call, faults):
    server.fail(*call, *faults)
    assert deposit(archive, "--publish", "--yes")["published"]
    assert not server.faults
    assert_holds(server, archive, published=True)


def test_it_waits_as_long_as_it_is_told(deposit, server, archive, waits):
    server.fail(*UPLOAD, 429, "drop")
    deposit(archive)
    assert (waits, server.count(*UPLOAD)) == ([7, 2], 2)


def test_after_giving_up_it_resumes_the_same_draft(cli, deposit, server, archive):
    server.fail(*UPLOAD, *["corrupt"] * 5)
    done = cli("deposit", archive, "--url", server.url, "--publish", "--yes")
    assert (done.exit_code, "another checksum; gave up" in done.stderr) == (1, True)
    assert (server.deposits[100]["files"], server.count(*PUBLISH)) == ({}, 0)
    deposit(archive)
    assert_holds(server, archive, published=False)


@pytest.mark.parametrize(("typed", "code"), [("", 2), ("n\n", 2), ("\n", 2), ("y\n", 0)])
def test_publishing_needs_a_confirmation(cli, server, archive, monkeypatch, typed, code):
    monkeypatch.setattr("sys.stdin", io.StringIO(typed))
    done = cli("deposit", archive, "--url", server.url, "--publish")
    assert (done.exit_code, "cannot be undone" in done.stderr) == (code, True)
    assert_holds(server, archive, published=not code)


def test_a_reserved_doi_goes_inside_and_a_new_version_follows(cli, deposit, server, archive, study):
    doi = deposit("--reserve", study.release)["doi"]
    assert deposit("--reserve", archive)["doi"] == doi
    deposit(archive)
    ledger.archive(study.release, out=archive, doi=doi)
    assert deposit(archive, "--publish", "--yes")["doi"] == doi
    assert deposit(archive, "--publish", "--yes")["published"]
    assert_holds(server, archive, published=True)
    done = cli("deposit", archive, "--url", server.url, "--new-version-of", doi)
    assert_refused(done, 2, "reserve a new one")

    ledger.freeze(out="second", release="2")
    server.fail("POST", "newversion$", "drop")
    second = deposit("--reserve", "--new-version-of", doi)["doi"]
    ledger.archive("second", out="second.zip", doi=second)
    assert deposit("second.zip", "--publish", "--yes")["doi"] == second != doi
    files = [list(kept["files"]) for kept in server.deposits.values()]
    assert (files, server.deposits[102]["record"]["metadata"]["version"]) == (
        [["release.zip"], ["second.zip"]],
        "2",
    )
    pulled = ledger.pull_doi("10.5072/zenodo.99", out="latest.zip", url=server.url)
    assert (pulled.passed, pulled.facts["doi"]) == (True, second)


def test_a_new_version_replaces_what_it_inherits(deposit, server, archive):
    old = server.add({"title": "Old"}, {"release.zip": b"1", "old.csv": b"2"}, submitted=True)
    for more in ([], ["--publish", "--yes"], ["--publish", "--yes"]):
        assert deposit(archive, "--new-version-of", old, *more)["id"] == 102
    assert server.deposits[102]["files"] == {"release.zip": archive.read_bytes()}
    assert (len(server.deposits), len(server.deposits[old]["files"])) == (2, 2)


def test_a_version_opened_on_the_website_is_left_alone(deposit, server, archive):
    deposit(archive, "--publish", "--yes")
    opened = server.add(mock.shown(server.deposits[100]["record"]), concept=99)
    assert (deposit(archive)["id"], server.deposits[opened]["files"]) == (100, {})


def test_a_new_version_is_found_after_a_timeout_though_the_listing_lags(deposit, server, archive):
    old = server.add({"title": "Old"}, {"old.csv": b"2"}, submitted=True)
    server.fail("POST", "newversion$", ("after", 504))
    assert deposit(archive, "--new-version-of", old)["id"] == 102
    server.deposits[102]["files"]["old.csv"] = b"2"  # The author brings it back on the website.
    server.fail("GET", "depositions$", b"[]", b"[]")
    assert deposit(archive, "--new-version-of", old, "--publish", "--yes")["id"] == 102
    assert list(server.deposits[102]["files"]) == ["release.zip", "old.csv"]


EMBARGO = {"files": "restricted", "embargo": {"active": True, "until": "2999-01-01"}}


@pytest.mark.parametrize("records_api", [True, False])
@pytest.mark.parametrize(
    ("on_website", "asked", "words"),
    [
        ({}, "", "open to everyone"),
        (EMBARGO, "", "under embargo until 2999-01-01"),
        ({"files": "restricted"}, "", "restricted"),
        ({}, "embargo-date: 2998-05-06", "under embargo until 2998-05-06"),
        ({}, "access: restricted", "restricted"),
        (EMBARGO, "embargo-date: 2998-05-06", "under embargo until 2999-01-01"),
        (EMBARGO, "access: restricted", "restricted"),
        ({}, "embargo-date: 2001-01-01", "open to everyone"),
    ],
)
def test_access_is_never_loosened(server, study, records_api, on_website, asked, words):
    server.records_api, questions = records_api, []
    doi = ledger.deposit(reserve=True, url=server.url).facts["doi"]
    server.deposits[100]["record"]["access"] |= on_website
    Path("asked.cff").write_text(f"{CITATION}{asked}\n")
    ledger.archive(study.release, out="asked.zip", doi=doi, metadata="asked.cff", jobs=1)
    done = ledger.deposit(
        "asked.zip", publish=True, url=server.url, confirm=lambda q: not questions.append(q)
    )
    assert f"with its files {words}?" in questions[0]
    assert f"with its files {words}." in str(done)
    is_public = server.deposits[100]["record"]["access"]["files"] == "public"
    assert is_public == (words == "open to everyone")


def test_what_is_set_on_the_website_is_kept(deposit, server, archive, study):
    doi = deposit("--reserve")["doi"]
    edits = {
        "subjects": [{"id": "mesh:D011789", "subject": "Quantum Theory"}],
        "additional_titles": [{"title": "Zeilen", "type": {"id": "translated-title"}}],
        "funding": [{"funder": {"name": "A foundation"}}],
        "dates": [{"date": "2026-01-01", "type": {"id": "collected"}}],
    }
    metadata = server.deposits[100]["record"]["metadata"]
    metadata |= deepcopy(edits)
    metadata["additional_descriptions"].append(mock.note("With thanks."))
    ledger.archive(study.release, out=archive, doi=doi, jobs=1)
    deposit(archive)
    metadata = server.deposits[100]["record"]["metadata"]
    assert all(items[0] in metadata[key] for key, items in edits.items())
    assert {"subject": "counting"} in metadata["subjects"]
    assert metadata["additional_descriptions"][:-1] == [mock.note("With thanks.")]
    assert metadata["creators"][1]["person_or_org"] == {
        "type": "organizational",
        "name": "The line counters",
    }
    metadata["title"] = "A better title"
    metadata["additional_descriptions"].append(mock.note("A later note."))
    before = deepcopy(metadata)
    deposit(archive, "--publish", "--yes")
    assert server.deposits[100]["record"]["metadata"] == before


def test_a_server_with_only_the_deposit_api_is_written_to_once(deposit, server, study):
    server.records_api = False
    Path("suite.toml").write_text('[metadata]\nauthors = ["A group"]\nlicense = "GPL-3.0"\n')
    ledger.freeze("suite.toml", out="cited")
    doi = deposit("--reserve", "cited")["doi"]
    metadata = server.deposits[100]["record"]["metadata"]
    metadata["dates"] = [{"date": "2026-01-01", "type": {"id": "collected"}}]
    ledger.archive("cited", out="cited.zip", doi=doi, jobs=1)
    assert deposit("cited.zip", "--publish", "--yes")["published"]
    assert server.deposits[100]["record"]["metadata"] is metadata
    assert metadata["rights"] == [{"id": "gpl-3.0-only"}]


def test_a_sandbox_never_gives_a_live_doi(cli, server, archive, study, monkeypatch):
    assert "10.5072/zenodo.100" in cli("deposit", "--reserve", "--sandbox").stdout
    ledger.archive(study.release, out=archive, doi="10.5281/zenodo.100", jobs=1)
    assert_refused(cli("deposit", archive, "--sandbox"), 2, "this server gives 10.5072/zenodo.100")
    server.add({}, {"a.zip": archive.read_bytes()}, submitted=True)
    server.deposits[100] = server.deposits.pop(102)
    assert not ledger.pull_doi("10.5072/zenodo.100").valid
    monkeypatch.setattr(zenodo, "LIVE", server.url)
    assert "10.5281/zenodo.102" in cli("deposit", "--reserve").stdout


def test_a_field_that_the_server_drops_is_reported(cli, server, archive, monkeypatch):
    server.add()
    ledger.archive("release", out=archive, doi="10.5072/zenodo.100", jobs=1)
    monkeypatch.setattr(mock, "LICENSES", ())
    assert_refused(cli("deposit", archive, "--sandbox"), 1, "left out the draft's metadata.rights")
    again = cli("deposit", archive, "--sandbox", "--publish", "--yes")
    assert_refused(again, 1, "left out the draft's metadata.rights")
    assert not server.deposits[100]["submitted"]


def test_refusals_send_nothing(cli, server, archive, study, monkeypatch):
    bad = repack("bad.zip", (members(archive) | {"release/data/report.html": b""}).items())
    for arguments, code, words in [
        ([bad], 1, "report.html has changed"),
        ([study.release], 2, "name the ZIP"),
        ([], 2, "name the ZIP"),
        (["--reserve", "--publish", "--yes"], 2, "does not go with --reserve"),
        ([archive, "--sandbox"], 2, "not both"),
        ([archive, "--new-version-of", "10.1000/1"], 2, "not one of Zenodo's"),
    ]:
        assert_refused(cli("deposit", *arguments, "--url", server.url), code, words)
    with pytest.raises(ledger.UsageError, match="needs a confirmation"):
        ledger.deposit(archive, publish=True, url=server.url)
    monkeypatch.delenv("ZENODO_TOKEN")
    assert_refused(cli("deposit", archive, "--url", server.url), 2, "set ZENODO_TOKEN")
    assert server.requests == []


@pytest.mark.parametrize("url", ["http://a.invalid", "a.invalid", "https://u:p@a.invalid", ""])
def test_an_address_that_would_expose_the_token_is_refused(url):
    with pytest.raises(ledger.UsageError, match="--url is https"):
        transport.Server(url)  # Which makes no request.


def test_the_token_is_not_echoed_or_sent_on(cli, server, archive, monkeypatch):
    with mock.serving() as other:
        server.links_to = other.url
        assert_refused(cli("deposit", archive, "--url", server.url), 1, "another server")
        assert other.requests == []
    monkeypatch.setenv("ZENODO_TOKEN", "a-mistyped-token")
    server.requests.clear()
    assert_refused(cli("deposit", archive, "--url", server.url), 2, "Bearer [token]")
    assert len(server.requests) == 1


def test_pull_fetches_and_verifies(cli, server, archive):
    server.add({}, {"paper.pdf": b"%PDF", "the release.zip": archive.read_bytes()}, submitted=True)
    server.fail("GET", "content$", "cut", "corrupt", 503)
    pull = ["pull", "https://doi.org/10.5072/zenodo.100", "--url", server.url]
    done = cli(*pull, "--full", "--trust", "author.pub", "--format", "json")
    schemas.validate(done.json, "verify-report", "the report")
    assert (done.exit_code, done.json["level"], done.json["path"]) == (0, "full", "the release.zip")
    assert Path("the release.zip").read_bytes() == archive.read_bytes()
    assert cli(*pull).exit_code == 0
    assert server.count("GET", "content$") == 4
    assert_refused(cli(*pull, "--out", "poem.txt"), 2, "is not replaced")
    assert_refused(cli(*pull, "--rebase"), 2, "does not go with a DOI")
    assert {token for _, _, token in server.requests} == {None}


def test_pull_keeps_nothing_that_fails(cli, server, archive, study, new_key):
    good = archive.read_bytes()
    swapped = repack("x.zip", (members(archive) | {"release/data/report.html": b""}).items())
    ledger.archive(study.release, out="y.zip", doi="10.5072/zenodo.5")
    before = contents(".")
    for held, more, code, words in [
        ({"a.zip": swapped.read_bytes()}, [], 1, "report.html has changed"),
        ({"a.zip": Path("y.zip").read_bytes()}, [], 1, "signed for 10.5072/zenodo.5"),
        ({"a.zip": good}, ["--trust", new_key()[1]], 1, "is not trusted"),
        ({"../a.zip": good}, [], 1, "stays inside"),
        ({"a.zip": good, "b.zip": b""}, [], 2, "--file"),
        ({"a.zip": good, "b.zip": b""}, ["--file", "b.zip"], 1, "no ZIP file"),
    ]:
        doi = f"10.5072/zenodo.{server.add({}, held, submitted=True)}"
        done = cli("pull", doi, "--url", server.url, *more)
        assert (done.exit_code, words in done.stdout + done.stderr) == (code, True), done
        assert contents(".") == before
    assert_refused(cli("pull", "10.5072/zenodo.7", "--url", server.url), 1, "404")


@pytest.mark.slow
def test_mutated_replies_end_cleanly(server, archive):
    number = server.add({}, {"a.zip": archive.read_bytes()}, submitted=True)
    record = json.dumps(server.answer("GET", f"/api/records/{number}", {}, b"", None)[1]).encode()
    draft = json.dumps(server.deposition(server.add())).encode()
    with closing(transport.Server(server.url, mock.TOKEN)) as connection:
        api, refused = zenodo.Zenodo(connection), 0
        for reply, action in [
            (record, lambda: api.download(api.record(number).files[0], Path("a.zip"))),
            (draft, lambda: api.upload(api.get(102), archive, zenodo.md5_of(archive))),
        ]:
            for mutant in [*json_mutants(reply, 4, 50), *mutants(reply, 4, 20)]:
                if set(re.findall(rb"//[^/]*", mutant)) - set(re.findall(rb"//[^/]*", reply)):
                    continue  # It would name a server that is not ours.
                server.fail("GET", "", mutant)
                try:
                    action()
                except (ledger.LedgerError, IndexError):  # The latter if no file is listed.
                    refused += 1
    assert refused > 40
    assert Path("a.zip").exists()
    assert server.deposits[102]["files"] == {"release.zip": archive.read_bytes()}


@pytest.mark.slow
def test_the_manual(cli, server, study):
    page = blocks("docs/archiving.md")
    Path("suite.toml").write_text(next(text for _, title, text in page if title))
    script = "".join(text for language, _, text in page if language == "shell")
    commands = re.findall(r"^ledger (.*?)(?: +#.*)?$", script, re.M)
    assert len(commands) > 8
    for command in commands:
        done = cli(*command.replace("zenodo.1234", "zenodo.100").split())
        assert done.exit_code == 0, (command, done.stderr)
    assert [kept["submitted"] for kept in server.deposits.values()] == [True, False]
