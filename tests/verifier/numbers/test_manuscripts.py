import shutil
import subprocess
from decimal import Decimal
from pathlib import Path

import docx
import pytest
from support.ledgers import assert_refused
from support.mutations import mutants

import ledger
from ledger.release import macros
from ledger.release.manuscripts import latex, reading
from ledger.release.manuscripts.contents import Passage, Place
from verifier.numbers import manuscripts, mentions


def values_in(source):
    passage = Passage(Place("a.tex", 1), latex.plain(source))
    return [mention.value for mention in mentions.find([passage])]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (r"$-1.50$, $-$2.5 and −3.5, from 1.2--3.4 or 5.6-7.8", "-1.50 -2.5 -3.5 1.2 3.4 5.6 7.8"),
        (r"$2.8\times 10^{-10}$, \num{2.8e-10}, 2.8 × 10⁻¹⁰", "2.8e-10 2.8e-10 2.8e-10"),
        (r"$(1.23 \pm 0.04)\cdot10^5$ and 1.234(5)", "1.23e5 0.04e5 1.234 0.005"),
        (r"12{,}345 and 12\,345 and 2{,}31 and \SI{9.8}{m/s^2}", "12345 12345 2.31 9.8"),
        (r"$F(2,31)=4.1$, $p=0.05$, \textbf{.84}", "2 4.1 0.05 0.84"),
        (r"Table~2.1, Sections 3.1 and 3.2, Fig. 4b, Eq.~(2.5) \cite[p.~3.5]{a2.5} [12, 13]", ""),
        (r"Python 3.11, v1.2.3, GPT-3.5, H2O, 2024-05-17, doi:10.1000/1.25, 95\% CI", ""),
        (r"\vspace{1.5cm}\begin{minipage}{0.48\textwidth} \multicolumn{2}{p{2.5cm}}{7.5}", "7.5"),
    ],
)
def test_numbers_are_told_from_names(source, expected):
    found = values_in(source)
    assert [v.as_tuple() for v in found] == [Decimal(v).as_tuple() for v in expected.split()]


ROWS = [
    {"name": "slope", "frozen": 2.4137, "digits": 2, "unit": "N/m"},
    {"name": "n_patients", "frozen": 14},
    {"name": "accuracy", "frozen": 0.8712, "digits": 1, "style": {"percent": True}},
    {"name": "p_drug", "frozen": 0.004, "digits": 3, "style": {"below": 0.001}},
    {"name": "sites", "frozen": {"columns": ["site", "mass"], "rows": [["Oak", 18.71]]}},
]
EARLIER = {"slope": 2.3068, "n_patients": 12, "accuracy": 0.8533, "p_drug": 0.0002}
EARLIER["sites"] = {"columns": ["site", "mass"], "rows": [["Oak", 17.93]]}


def judged(path, rows=ROWS, earlier=EARLIER):
    _, items = manuscripts.check([reading.read(path)], manuscripts.Claims(rows, [earlier]))
    return [(item.status, item.number) for item in items if item.status != "not_printed"]


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("The slope is 2.41 N/m, or about 2.4.", [("agrees", "slope")] * 2),
        ("It is 2.31.", [("stale", "slope")]),
        ("It is 2.41. In short, a slope of 2.3.", [("agrees", "slope"), ("near_miss", "slope")]),
        ("It is 2.413 7, for 100 200 times.", [("agrees", "slope")]),
        ("The slope is 2.14.", [("near_miss", "slope")]),
        ("The slope is 2.42.", [("near_miss", "slope")]),
        ("The rod is 2.31 kg.", [("no_evidence", None)]),
        (
            "The slope is 2.41, against 2.31 for steel.",
            [("agrees", "slope"), ("no_evidence", None)],
        ),
        ("An earlier version gave a slope of 2.31.", [("near_miss", "slope")]),
        ("The slope was 2.31. <!-- ledger: ignore -->", []),
        ("We saw 12 patients.", [("stale", "n_patients")]),
        ("We saw 14 patients for 12 months in 2012.", [("agrees", "n_patients")]),
        ("It was right in 85.3% of cases.", [("stale", "accuracy")]),
        ("The accuracy is 0.871.", [("agrees", "accuracy")]),
        ("The drug helped (p < 0.001).", [("stale", "p_drug")]),
        ("| Oak | 17.9 |\n| Elm | 3.5 |", [("stale", "sites"), ("no_evidence", None)]),
    ],
)
def test_typed_numbers(tmp_path, sentence, expected):
    (tmp_path / "a.md").write_text(sentence)
    assert judged(tmp_path / "a.md") == expected


@pytest.mark.parametrize(
    ("sentence", "earlier", "status"),
    [
        ("The effect is real (2.8 × 10⁻¹⁰).", 2.81e-10, "stale"),
        ("It has a p-value of 0.031.", 0.0312, "stale"),
        ("The gap is 0.031.", 0.0312, "near_miss"),
        ("We used a step of 3e-4.", 3.1e-4, "no_evidence"),
    ],
)
def test_a_stale_p_value_of_two_figures(tmp_path, sentence, earlier, status):
    (tmp_path / "a.md").write_text(sentence)
    rows = [{"name": "p_value", "frozen": 0.0047, "style": {"significant": 2}}]
    assert [found for found, _ in judged(tmp_path / "a.md", rows, {"p_value": earlier})] == [status]


@pytest.mark.parametrize(
    ("language", "paper", "file", "text"),
    [
        ("latex", "a.tex", "n.tex", "\\input{n}\\begin{document}$\\ledgerSlope$\\end{document}"),
        ("quarto", "a.qmd", "_variables.yml", "It is {{< var slope >}}, {{< var own >}}."),
        ("typst", "a.typ", "n.typ", '#import "n.typ": *\nIt is #ledgerSlope.'),
    ],
)
def test_a_macro_file_must_be_current(tmp_path, language, paper, file, text):
    (tmp_path / paper).write_text(text)
    assert ("unchecked", "slope") in judged(tmp_path / paper)
    (tmp_path / file).write_text(macros.write(ROWS, language))
    assert judged(tmp_path / paper) == [("agrees", "slope")]
    (tmp_path / file).write_text(macros.write([ROWS[0] | {"frozen": 2.3}, *ROWS[1:]], language))
    assert judged(tmp_path / paper) == [("outdated", "slope")] * 2


def test_a_docx_is_read_with_its_changes_accepted(tmp_path):
    document = docx.Document()
    paragraph = document.add_paragraph("The slope is 2.")
    paragraph.add_run("41")
    paragraph.add_run("12").font.superscript = True
    deleted = paragraph.add_run(", not 2.31")._r
    paragraph._p.append(wrapper := docx.oxml.OxmlElement("w:del"))
    wrapper.append(deleted)
    cells = document.add_table(1, 2).rows[0].cells
    cells[0].text, cells[1].text = "Oak", "17.9"
    document.save(tmp_path / "a.docx")
    assert judged(tmp_path / "a.docx") == [("agrees", "slope"), ("stale", "sites")]


SUITE = """
number = [{ name = "slope", file = "fit.json", path = "slope", digits = 2 }]
figure = [{ name = "fit", file = "fit.png" }]
"""
PAPER = r"""\documentclass{article}\usepackage[draft]{graphicx}
\begin{document}
\input{results} % 2.31
\end{document}
"""


@pytest.fixture
def revised(cli):
    """A study that was frozen twice, and archived."""
    Path("paper.toml").write_text(SUITE)
    for release, slope in (("first", "2.3068"), ("second", "2.4137")):
        Path("fit.json").write_text(f'{{"slope": {slope}}}')
        Path("fit.png").write_text(slope)
        ledger.add("fit.json", "fit.png")
        ledger.freeze("paper.toml", out=release)
    Path("paper.tex").write_text(PAPER)


def test_a_paper_is_held_against_a_release(revised, cli):
    def check(*more):
        done = cli("reproduce", "--manuscript", "paper.tex", "--format", "json", *more)
        keys = ("file", "line", "text", "number", "status")
        return done.exit_code, [tuple(map(row.get, keys)) for row in done.json["manuscript"]]

    assert check()[0] == 3
    Path("results.tex").write_text("\\includegraphics{fit}\nThe slope is 2.41.")
    figure, number = ("results.tex", 1, "fit.png", "fit"), ("results.tex", 2, "2.41", "slope")
    assert check("--release-dir", "second") == (0, [(*figure, "agrees"), (*number, "agrees")])
    Path("fit.png").write_text("2.3068")
    Path("results.tex").write_text("\\includegraphics{fit}\nThe slope is 2.31.")
    assert check() == (1, [(*figure, "changed"), ("results.tex", 2, "2.31", "slope", "stale")])
    Path("broken.pdf").write_text("%PDF-1.5")
    assert_refused(cli("reproduce", "--manuscript", "broken.pdf"), 1, "cannot be read")
    assert_refused(cli("reproduce", "--manuscript", "fit.png"), 2, "is no manuscript")


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_a_reviewer_needs_only_the_pdf_and_the_release(revised):
    shutil.rmtree(".ledger")
    for slope, status in (("2.41", "agrees"), ("2.31", "stale")):
        Path("results.tex").write_text(f"The slope is ${slope}$.\\footnote{{In 2024.}}")
        subprocess.run(["pdflatex", "-halt-on-error", "paper"], check=True, capture_output=True)
        report = ledger.reproduce("second", manuscript="paper.pdf")
        assert [(row["page"], row["status"]) for row in report.manuscript] == [(1, status)]
        assert report.passed is (status == "agrees")


@pytest.mark.slow
@pytest.mark.parametrize(
    "paper", ["learning/paper.tex", "psychology/paper.md", "materials/paper.typ"]
)
def test_a_mutated_manuscript_is_judged_or_cleanly_refused(tmp_path, paper):
    source = Path(__file__).parents[3] / "benchmarks/papers" / paper
    path, judgements = tmp_path / source.name, 0
    for mutant in mutants(source.read_bytes(), 13, 100):
        path.write_bytes(mutant)
        try:
            judgements += bool(judged(path))
        except ledger.LedgerError as error:
            assert "UTF-8" in str(error)
    assert judgements > 20
