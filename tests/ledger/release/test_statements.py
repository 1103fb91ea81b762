import json
from pathlib import Path

import pytest
from support.ledgers import assert_refused

import ledger
from ledger.release import suites

NUMBER = '[[number]]\nname = "slope"\nsql = "select 1"\n'
TABLE = '[[table]]\nname = "t"\nfile = "t.csv"\n'


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (NUMBER + 'digits = "1"', 'number "slope": digits must be a whole number, such as 1, with'),
        (NUMBER + "digits = 1.5", "digits must be a whole number, not 1.5"),
        (NUMBER + "digits = -1", "digits must be at least 0"),
        (NUMBER + "digit = 1", 'there is no key "digit"; did you mean digits?'),
        (NUMBER + 'table = "true"', "table must be true or false, such as true, without quotes"),
        (NUMBER + "unit = 5", "unit must be text in quotes"),
        (NUMBER + "digits = 1\nsignificant = 2", "either digits or significant"),
        (NUMBER + 'uncertainty = "se"', "must name another [[number]]"),
        (NUMBER + 'table = true\ncolumns.x.align = "r"', 'columns.x: align must be "left" or'),
        (NUMBER.replace("slope", "2 x"), "name must be a letter and then"),
        (NUMBER.replace("[[number]]", "[number]"), "has two brackets"),
        ('[[number]]\nsql = "select 1"', "number 1: name is missing"),
        ('[[number]]\nname = "a"', "state sql, or else a JSON file and a path"),
        (TABLE + 'missing = "NA"', 'table "t": missing must be a list, such as ["NA"]'),
        (TABLE + 'decimal = ";"', 'decimal must be "." or ","'),
    ],
)
def test_a_mistake_in_a_suite_is_named_in_plain_words(tmp_path, text, words):
    (tmp_path / "paper.toml").write_text(text)
    with pytest.raises(ledger.LedgerError) as raised:
        suites.load(tmp_path / "paper.toml")
    assert words in str(raised.value)


RESULTS = {
    "fit": {"p.value": 2.8e-10, "n": 2**60 + 1, "ok": True, "terms": [{"b": 2.5}, {"b": 0.5}]},
    "loss": float("nan"),
}
SUITE = """
number = [
  { name = "p", file = "fit.json", path = "fit.p.value", digits = 2 },
  { name = "n", file = "fit.json", path = "/fit/n" },
  { name = "ok", file = "fit.json", path = "$.fit.ok" },
  { name = "last", file = "fit.json", path = "fit.terms[-1].b" },
  { name = "terms", file = "fit.json", path = "fit.terms", table = true },
  { name = "private", sql = "select sum(x) from secret" },
]
table = [
  { name = "coefficients", file = "fit.json", path = "fit.terms" },
  { name = "secret", file = "secret.csv", columns = { x = "DOUBLE" } },
]
"""


@pytest.fixture
def study(cli):
    Path("fit.json").write_text(json.dumps(RESULTS))
    Path("secret.csv").write_text("x\n1\n2\n")
    Path("paper.toml").write_text(SUITE)
    ledger.add("fit.json", "secret.csv")


def test_paths_into_json_are_frozen_and_their_tables_can_be_queried(study, cli):
    total = "select sum(b) as total from coefficients"
    assert cli("sql", total, "--format", "json").json["rows"] == [{"total": 3.0}]
    frozen = ledger.freeze("paper.toml", out="release", exclude=["secret.csv"]).data()
    assert [number["value"] for number in frozen["numbers"]] == [
        *(2.8e-10, 2**60 + 1, True, 0.5),
        {"columns": ["b"], "rows": [[2.5], [0.5]]},
        3.0,
    ]
    assert any("p holds 2.8e-10, which rounds to zero" in line for line in frozen["warnings"])
    Path("paper.toml").unlink()
    assert ledger.query(total).to_arrow().to_pylist() == [{"total": 3.0}]
    none = ledger.query("from coefficients where b > 9", release_dir="release")
    assert list(none.to_pandas().columns) == ["b"]
    assert_refused(cli("sql", "from secret", "--release-dir", "release"), 3, "withheld")
    written = cli("reproduce", "--release-dir", "release", "--format", "latex")
    assert (written.exit_code, "ledgerPrivate" in written.stdout) == (3, False)
    assert r"\newcommand{\ledgerLast}{\ensuremath{0.5}}" in written.stdout


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("fit.slope", "fit has only the keys p.value, n, ok, terms"),
        ("fit.terms[2].b", "fit.terms is a list of 2"),
        ("fit", "lengthen the path"),
        ("loss", "loss is nan"),
    ],
)
def test_a_path_that_gives_no_number_is_refused(study, cli, path, words):
    Path("paper.toml").write_text(
        f'number = [{{ name = "a", file = "fit.json", path = "{path}" }}]'
    )
    assert_refused(cli("freeze", "paper.toml", "--out", "release"), 1, words)
