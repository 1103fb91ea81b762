"""Renders the page. Equal content gives equal bytes: it holds no clock time and no path.

A stranger's text is escaped by Jinja, or reaches the scripts as JSON. The page's content security
policy then lets only our own scripts run, and forbids every request.
"""

import base64
import csv
import hashlib
import io
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path

import jinja2

from ledger.kinds import ReportSection
from ledger.output import typesetting
from ledger.output.rounding import Grid
from ledger.output.text import count, for_spreadsheet, for_terminal
from ledger.release import macros
from ledger.results import Row

_TEMPLATES = Path(__file__).parent / "templates"
_COMMON = ("elements.js", "address.js", "saving.js", "tables.js", "charts.js")


def render(content: Mapping[str, object], sections: Sequence[ReportSection]) -> bytes:
    """Render the page around the kinds' sections. It holds Plotly only if one has a script."""
    own = [section.script.read_text("utf-8") for section in sections if section.script]
    scripts = [*map(_read, _COMMON), *own, _read("start.js")]
    if own:
        scripts.insert(0, (files("plotly") / "package_data/plotly.min.js").read_text("utf-8"))
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_visible,
    )
    environment.filters |= {"counted": count, "figure": figure, "printed": _printed}
    environment.filters |= {"spelled": typesetting.as_text, "verbatim": _verbatim, "csv": _csv}
    environment.policies["json.dumps_kwargs"] = {"sort_keys": True, "separators": (",", ":")}
    page = environment.get_template("page.html").render(
        content,
        sections=[(s, environment.from_string(s.template.read_text("utf-8"))) for s in sections],
        charted={section.name: section.data for section in sections if section.script},
        style=_read("style.css"),
        scripts=scripts,
        allowed_scripts=" ".join(map(_allowance, scripts)),
    )
    return page.encode(errors="backslashreplace")


def figure(value: object) -> str:
    """Write a count or a threshold of the report's own."""
    if isinstance(value, float):
        return f"{value:.10g}"
    return f"{value:,}" if isinstance(value, int) else str(value)


def _printed(number: Row, numbers: Sequence[Row]) -> str | Grid:
    """Give a frozen value with the digits that a manuscript gets for it.

    A long value that its author did not round is shortened. All its digits stand beside its query.
    """
    spread = number.get("style", {}).get("uncertainty")
    values = (
        {other["name"]: other["frozen"] for other in numbers if other["name"] == spread}
        if spread
        else {}
    )
    laid_out = macros.lay_out_row({**number, "unit": ""}, values)
    if isinstance(laid_out, Grid):
        return laid_out
    text, value = typesetting.as_text(laid_out), number["frozen"]
    is_unrounded = isinstance(value, float) and number.get("digits") is None
    if is_unrounded and not number.get("style") and float(f"{value:.10g}") != value:
        return f"≈ {value:.7g}"
    return text


def _verbatim(text: str) -> str:
    """Keep the lines and tabs of a query, on which a comment or a string in it may depend."""
    lines = ("\t".join(map(for_terminal, line.split("\t"))) for line in text.strip().splitlines())
    return "\n".join(lines)


def _csv(rows: Sequence[Sequence[object]]) -> str:
    """Write rows with all their digits, for the page to save. No cell starts as a formula does."""
    output = io.StringIO()
    csv.writer(output, lineterminator="\n").writerows(
        [for_spreadsheet(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    return output.getvalue()


def _visible(value: object) -> object:
    """Direction marks and other controls are spelled out, so that text reads as it is stored.

    Text that a template has already escaped, with `| e`, keeps its spaces and lines.
    """
    return for_terminal(" ".join(value.split())) if type(value) is str else value


def _read(name: str) -> str:
    return (_TEMPLATES / name).read_text("utf-8")


def _allowance(script: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"
