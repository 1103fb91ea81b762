import contextlib
import json
from pathlib import Path

import pytest
import yaml
from support.archives import CITATION
from support.mutations import json_mutants, mutants

from ledger import LedgerError
from ledger.disk import schemas
from ledger.release.archives import citation
from ledger.release.snapshots import Snapshot

SNAPSHOT = Snapshot("study", "", "What was counted", 1, [], [], [], {})
TOML = """\
[metadata]
title = "Lines in two texts"
version = "1.10"
licence = "CC-BY-4.0"
keywords = ["counting", "no"]
repository_code = "https://example.org/lines"
authors = [
  { given_names = "Josiah", family_names = "Carberry", affiliation = "Brown University",\
 orcid = "0000-0002-1825-0097" },
  "The line counters",
]
"""
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


@pytest.fixture
def cite(tmp_path):
    def read(content, name="CITATION.cff"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return citation.of(citation.read(tmp_path / name), SNAPSHOT, "2026-01-02", None, name)

    return read


def test_each_way_to_write_it_gives_the_same(cite):
    plain = cite(CITATION)
    assert (plain.abstract, plain.date) == ("What was counted", "2026-01-02")
    assert cite("\ufeff" + CITATION.replace("\n", "\r\n") + "\r\n\r\n") == plain
    assert cite(CITATION + "doi: 10.5281/zenodo.1\nabstract:\n") == plain
    assert cite(TOML, "suite.toml") == plain
    assert cite(plain.to_cff()) == plain


def test_markup_stays_text_on_zenodo(cite):
    described = cite(CITATION + "abstract: a <b> & c").to_zenodo()
    assert described["description"] == "<p>a &lt;b&gt; &amp; c</p>"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (CITATION.replace("license: cc-by-4.0\n", ""), "license is missing"),
        (CITATION.replace("cc-by-4.0", "Creative Commons"), "not an SPDX identifier"),
        (CITATION.replace("cc-by-4.0", "CC-BY-9.0"), "not an SPDX identifier"),
        (CITATION.replace("0097", "0098"), "mistyped digit"),
        (CITATION.replace("name: The line counters", "email: a@example.org"), "an author needs"),
        (CITATION + "  - {family-names: C, orcid: 0000-0002-1825-0097}", "two authors"),
        (CITATION.replace("keywords", "keyword"), "keyword"),
        (CITATION.replace("https://example.org", "javascript:"), "repository-code"),
        (CITATION + "date-released: 2026-02-30", "is not a date"),
        (CITATION + "date-released: 01/02/2026", "date-released"),
        (CITATION + "title: Again", "a key is repeated"),
        (CITATION + "licence: MIT", "two spellings"),
        (CITATION + "#" * 300_000, "the limit is"),
        (BOMB, "aliases expand"),
        ("&a [*a]", "not valid YAML"),
        ("[" * 600, "not valid YAML"),
        ("", "must be a set of keys"),
    ],
    ids=lambda value: value[-20:],
)
def test_bad_metadata_is_named(cite, text, words):
    with pytest.raises(LedgerError, match=words):
        cite(text)


@pytest.mark.slow
def test_mutants_are_refused_or_give_valid_files(cite):
    as_json = json.dumps(yaml.load(CITATION, yaml.BaseLoader)).encode()
    accepted = []
    for mutant in [*mutants(CITATION.encode(), 3, 200), *json_mutants(as_json, 3, 100)]:
        with contextlib.suppress(LedgerError):
            accepted.append(cite(mutant))
    assert 0 < len(accepted) < 200
    for cited in accepted:
        schemas.validate(cited.to_zenodo(), "zenodo", "the metadata")
        assert cite(cited.to_cff()) == cited


def test_a_licence_that_zenodo_lacks_is_refused_or_named_by_its_address(cite):
    newer = CITATION.replace("cc-by-4.0", "CDLA-Permissive-2.0")
    with pytest.raises(LedgerError, match="add license-url"):
        cite(newer)
    cited = cite(f"{newer}license-url: https://example.org/terms\n")
    written = yaml.safe_load(cited.to_cff())
    assert ("license" in written, written["license-url"]) == (False, "https://example.org/terms")
    schemas.validate(cited.to_zenodo(), "zenodo", "zenodo.json")
    assert "license" not in cited.to_zenodo()
    assert "CDLA-Permissive-2.0" in cited.to_zenodo()["description"]


@pytest.mark.parametrize(
    ("line", "code", "words"),
    [
        ('license = "CDLA-Permissive-2.0"', 1, "would refuse the license"),
        ('authors = [{ name = "A", orcid = "0000-0002-1825-0098" }]', 1, "mistyped digit"),
        ('access = "embargoed"', 1, "go together"),
        ('title = "Only a title"', 0, "archive will refuse"),
        ('license = "MIT"\nauthors = ["A"]\nembargo_date = 2999-01-01', 0, "release"),
    ],
)
def test_freeze_checks_the_metadata_before_it_signs(cli, study, line, code, words):
    Path("suite.toml").write_text(f"[metadata]\n{line}\n")
    done = cli("freeze", "suite.toml", "--out", "next-release")
    assert (done.exit_code, words in done.stdout + done.stderr) == (code, True), done
    assert Path("next-release").exists() == (not code)
