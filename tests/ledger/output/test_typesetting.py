import shutil
import subprocess

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from ledger.output import latex, rounding, typesetting
from ledger.output.style import Column, Style
from ledger.release import macros, numbers, statements

# The keys of a [[number]], its value, its uncertainty, and what a reader sees.
CASES = [
    ({}, -109.08922966, None, "-109.08922966"),
    ({}, 2.8e-10, None, "2.8 × 10⁻¹⁰"),
    ({}, 10**20, None, "100000000000000000000"),
    ({"digits": 2}, -0.001, None, "0.00"),
    ({"digits": 2}, 17, None, "17"),
    ({"significant": 2}, 2.8e-10, None, "2.8 × 10⁻¹⁰"),
    ({"significant": 3}, 0.5, None, "0.500"),
    ({"significant": 2}, 9.96, None, "10"),
    ({"significant": 2}, 12345, None, "12000"),
    ({"significant": 2}, 0.0, None, "0.0"),
    ({"significant": 2, "notation": "fixed"}, 2.8e-6, None, "0.0000028"),
    ({"digits": 1, "notation": "scientific"}, 9996.0, None, "1.0 × 10⁴"),
    ({"digits": 1, "percent": True}, 0.81304, None, "81.3%"),
    ({"percent": True}, 0.07, None, "7%"),
    ({"digits": 1, "thousands": True}, -1234567.89, None, "-1,234,567.9"),
    ({"digits": 3, "below": 0.001, "symbol": "p"}, 2.8e-10, None, "p < 0.001"),
    ({"digits": 3, "below": 0.001, "symbol": "p", "leading_zero": False}, 0.0321, None, "p = .032"),
    ({"significant": 2, "below": 1e-15}, 0.0, None, "< 1 × 10⁻¹⁵"),
    ({}, 9.81234, 0.0234, "9.812 ± 0.023"),
    ({"significant": 1}, 9.81234, 0.096, "9.8 ± 0.1"),
    ({"significant": 1, "concise": True}, -1.23456, 0.0052, "-1.235(5)"),
    ({}, 12345.6, 234.0, "12350 ± 230"),
    ({}, 1.2341e-7, 4.1e-9, "(1.234 ± 0.041) × 10⁻⁷"),
    ({"digits": 1, "unit": "m/s^2", "with_unit": True}, 9.81, 0.2, "(9.8 ± 0.2) m/s²"),
    ({"digits": 1, "unit": "µg", "with_unit": True}, 9.81, None, "9.8 µg"),
    ({"digits": 1, "unit": "°C", "with_unit": True}, -4.0, None, "-4.0 °C"),
    ({"digits": 2, "symbol": "χ²"}, 4.123, None, "χ² = 4.12"),
]
TABLE = {"columns": ["site", "n", "mean", "se"], "rows": [["α_1 ≥ 2", 1204, 2.345, 0.12]]}
COLUMNS = {
    "site": {"heading": "Site", "align": "center"},
    "mean": {"heading": "Δm", "unit": "kg", "digits": 1, "uncertainty": "se"},
}
AWKWARD = 'a_b #1 50% {x} $y$ \\z ~^ <b> @c *d* [e] "f" // g'


def rows_of(keys, value, uncertainty=None, name="x"):
    stated = [{"name": name, "sql": "select 1", **keys}]
    if uncertainty is not None:
        stated[0]["uncertainty"] = f"{name}_se"
        stated.append({"name": f"{name}_se", "sql": "select 1"})
    found, _ = statements.read(stated, [], "suite")
    pairs = zip(found, (value, uncertainty), strict=False)
    return [numbers.describe(number) | {"frozen": frozen} for number, frozen in pairs]


@pytest.mark.parametrize(("keys", "value", "uncertainty", "expected"), CASES)
def test_what_is_printed(keys, value, uncertainty, expected):
    printed = macros.lay_out(rows_of(keys, value, uncertainty))["x"]
    assert typesetting.as_text(printed) == expected


@given(st.floats(allow_nan=False, allow_infinity=False), st.integers(0, 16))
def test_digits_are_those_of_printf(value, digits):
    assert (
        format(rounding.round_value(value, Style(digits)).mantissa, "f") == f"{value:z.{digits}f}"
    )
    rounded = rounding.round_value(value, Style(digits, notation="scientific"))
    assert not value or f"{rounded.mantissa:f}e{rounded.exponent:+03}" == f"{value:.{digits}e}"


def test_a_table_takes_headings_formats_and_alignment():
    rows = rows_of({"table": True, "significant": 2, "thousands": True, "columns": COLUMNS}, TABLE)
    assert typesetting.as_markdown(macros.lay_out(rows)["x"]).splitlines() == [
        "| Site | n | Δm (kg) |",
        "| :-: | --: | --: |",
        "| α_1 ≥ 2 | 1,204 | 2.3 ± 0.1 |",
    ]
    assert macros.write(rows, "latex").startswith(r"\newcommand{\ledgerX}{\begin{tabular}{crr}")


def test_what_rounds_to_zero_is_found():
    assert rounding.lost_values(2.8e-10, Style(2)) == [2.8e-10]
    assert rounding.lost_values(1.0, Style(1), 0.001) == [0.001]
    assert rounding.lost_values(TABLE, Style(columns=(Column("se", style=Style(0)),))) == [0.12]
    assert not rounding.lost_values(0.0, Style(2))
    assert not rounding.lost_values(2.8e-10, Style(2, below=0.01))
    assert not rounding.lost_values(0.01, Style(1), 0.3)


def test_a_number_is_blocked_with_its_uncertainty():
    rows = [*rows_of({}, 1.5, 0.25), *rows_of({}, 7, name="y")]
    written = macros.write(rows, "quarto", blocked={"x_se": "it is withheld"})
    assert yaml.safe_load(written) == {"y": "7"}


def every_row(**more):
    cases = [rows_of(k | more, v, u, f"x{i}") for i, (k, v, u, _) in enumerate(CASES)]
    table = rows_of({"table": True, "columns": COLUMNS, **more}, TABLE, name="t")
    return [row for rows in (*cases, table, rows_of({}, AWKWARD, name="words")) for row in rows]


def assert_shows_every_case(text):
    def squeezed(words):
        return "".join(words.translate(str.maketrans("−⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "--0123456789", "^")).split())

    for *_, expected in CASES:
        if not set(expected) & set("µ°χ"):  # Each font has its own code for these.
            assert f"|{squeezed(expected)}|" in squeezed(text)


def text_of(path):
    return "".join(
        page.extract_text() for page in pytest.importorskip("pypdf").PdfReader(path).pages
    )


@pytest.mark.slow
@pytest.mark.parametrize("siunitx", [False, True])
def test_pdflatex_prints_them(tmp_path, siunitx):
    if not shutil.which("pdflatex") or subprocess.call(["kpsewhich", "siunitx.sty"]):
        pytest.skip("needs pdflatex and siunitx")
    rows = every_row(siunitx=siunitx)
    symbols = "".join(latex._MATH) + " x₂⁻¹ Å é ü ℃"
    uses = "\n\n".join(f"$|$\\{macros.macro_name(row['name'])}$|$" for row in rows)
    in_math = " ".join(
        f"${{\\{macros.macro_name(r['name'])}}}$" for r in rows if r["name"][0] == "x"
    )
    (tmp_path / "a.tex").write_text(
        "\\documentclass{article}"
        + "\\usepackage{siunitx}" * siunitx
        + macros.write(rows, "latex")
        + f"\\begin{{document}}{uses}\n\n{in_math} {latex.escape(symbols)}\\end{{document}}"
    )
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "a.tex"],
        cwd=tmp_path,
        capture_output=True,
        stdin=subprocess.DEVNULL,
    )
    assert done.returncode == 0, done.stdout.decode()[-600:]
    text = text_of(tmp_path / "a.pdf")
    assert_shows_every_case(text)
    assert "≥2" in "".join(text.split())


@pytest.mark.slow
def test_typst_prints_them(tmp_path):
    typst, rows = pytest.importorskip("typst"), every_row()
    uses = "\n\n".join(f"|#{macros.macro_name(row['name'])};|" for row in rows)
    (tmp_path / "a.typ").write_text(f"{macros.write(rows, 'typst')}\n{uses}")
    typst.compile(tmp_path / "a.typ", output=tmp_path / "a.pdf")
    assert_shows_every_case(text := text_of(tmp_path / "a.pdf"))
    assert AWKWARD in text


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pandoc"), reason="needs pandoc")
def test_pandoc_reads_quartos_variables():
    variables = yaml.safe_load(macros.write(every_row(), "quarto"))
    table = variables.pop("t")
    source = "\n\n".join([*(f"\\|{value}\\|" for value in variables.values()), table])
    text = subprocess.check_output(
        ["pandoc", "-t", "plain", "--wrap=none"], input=source, text=True
    )
    assert_shows_every_case(text)
    assert AWKWARD in text
