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
from ledger.output.text import count, for_terminal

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
    environment.filters |= {"counted": count, "figure": figure}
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


def figure(value: object, digits: int | None = None, significant: int = 10) -> str:
    """Write a frozen value to the digits that its author asked for."""
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    if isinstance(value, float):
        return f"{value:.{significant}g}" if digits is None else f"{value:.{digits}f}"
    return f"{value:,}" if isinstance(value, int) else str(value)


def _visible(value: object) -> object:
    """Direction marks and other controls are spelled out, so that text reads as it is stored."""
    return for_terminal(" ".join(value.split())) if type(value) is str else value


def _read(name: str) -> str:
    return (_TEMPLATES / name).read_text("utf-8")


def _allowance(script: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"
