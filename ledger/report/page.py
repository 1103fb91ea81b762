"""Renders the page. Equal content gives equal bytes: it holds no clock time and no path.

A stranger's text is escaped by Jinja, or reaches the scripts as JSON. The page's content security
policy then lets only our own scripts run, and forbids every request.
"""

import base64
import hashlib
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path

import jinja2

from ledger.kinds import ReportSection
from ledger.output import typesetting
from ledger.output.rounding import Grid
from ledger.output.text import count, for_terminal
from ledger.release import macros
from ledger.results import Row

_TEMPLATES = Path(__file__).parent / "templates"


def render(content: Mapping[str, object], sections: Sequence[ReportSection]) -> bytes:
    """Render the page around the kinds' sections. It holds Plotly only if one has a script."""
    scripts = [section.script.read_text("utf-8") for section in sections if section.script]
    if scripts:
        plotly = (files("plotly") / "package_data/plotly.min.js").read_text("utf-8")
        scripts = [plotly, _read("common.js"), *scripts]
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_visible,
    )
    environment.filters |= {"counted": count, "figure": figure, "printed": _printed}
    environment.filters["spelled"] = typesetting.as_text
    environment.policies["json.dumps_kwargs"] = {"sort_keys": True, "separators": (",", ":")}
    page = environment.get_template("page.html").render(
        content,
        sections=[(s, environment.from_string(s.template.read_text("utf-8"))) for s in sections],
        charted={section.name: section.data for section in sections if section.script},
        style=_read("style.css"),
        scripts=scripts,
        allowed_scripts=" ".join(map(_allowance, scripts)) or "'none'",
    )
    return page.encode(errors="backslashreplace")


def figure(value: object) -> str:
    """Write a count or a threshold of the report's own."""
    if isinstance(value, float):
        return f"{value:.10g}"
    return f"{value:,}" if isinstance(value, int) else str(value)


def _printed(number: Row, numbers: Sequence[Row]) -> str | Grid:
    """Give a frozen value with the digits that a manuscript gets for it."""
    spread = number.get("style", {}).get("uncertainty")
    values = (
        {other["name"]: other["frozen"] for other in numbers if other["name"] == spread}
        if spread
        else {}
    )
    laid_out = macros.lay_out_row({**number, "unit": ""}, values)
    return laid_out if isinstance(laid_out, Grid) else typesetting.as_text(laid_out)


def _visible(value: object) -> object:
    """Direction marks and other controls are spelled out, so that text reads as it is stored."""
    return for_terminal(" ".join(value.split())) if type(value) is str else value


def _read(name: str) -> str:
    return (_TEMPLATES / name).read_text("utf-8")


def _allowance(script: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"
