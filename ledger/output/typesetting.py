"""Spells rounded values and tables in plain text, Markdown, Quarto, Typst and LaTeX."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal

from ledger.output import latex, text
from ledger.output.rounding import EXACT, Cell, Grid, Rounded

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_UNIT_POWER = re.compile(r"\^\{?(-?[0-9]+)\}?")
_UNSPACED_UNITS = ("%", "°", "′", "″")
_RULES = {"left": ":--", "center": ":-:", "right": "--:"}
_NO_BREAK = "\u00a0"


@dataclass(frozen=True)
class _Spelling:
    """The signs by which the formats differ."""

    escape: Callable[[str], str]
    power: Callable[[int], str]
    minus: str = "-"
    space: str = " "
    comma: str = ","
    plus_minus: str = " ± "
    less: str = "<"


def as_text(printed: Cell | Grid) -> str:
    """Spell a value for the terminal or the report. A table is only described."""
    if isinstance(printed, Grid):
        return f"table of {len(printed.rows)} × {len(printed.headings)}"
    return _spell(printed, _TEXT)


def as_markdown(printed: Cell | Grid) -> str:
    return _pipes(printed, _MARKDOWN) if isinstance(printed, Grid) else _spell(printed, _MARKDOWN)


def as_quarto(printed: Cell | Grid) -> str:
    """Spell a value in Pandoc's Markdown, which Quarto reads its variables as."""
    return _pipes(printed, _QUARTO) if isinstance(printed, Grid) else _spell(printed, _QUARTO)


def as_typst(printed: Cell | Grid) -> str:
    if not isinstance(printed, Grid):
        return f"[{_spell(printed, _TYPST)}]"
    lines = [
        f"columns: {len(printed.headings)}",
        f"align: ({', '.join(printed.alignments)},)",
        f"table.header({', '.join(map(as_typst, printed.headings))})",
        *(", ".join(map(as_typst, row)) for row in printed.rows),
    ]
    return "table(\n" + "".join(f"  {line},\n" for line in lines) + ")"


def as_latex(printed: Cell | Grid) -> str:
    if isinstance(printed, str):
        return latex.escape(printed)
    if isinstance(printed, Rounded):
        return _siunitx(printed) if printed.style.siunitx else _latex_math(printed)
    lines = [
        # The braces stop a cell that starts with [ or * from being read as an option of \\.
        " & ".join(f"{{{as_latex(cell)}}}" for cell in row) + r" \\"
        for row in (printed.headings, *printed.rows)
    ]
    start = f"\\begin{{tabular}}{{{''.join(side[0] for side in printed.alignments)}}}"
    return "\n".join([start, lines[0] + r" \hline", *lines[1:], r"\end{tabular}"])


def _spell(cell: Cell, spelling: _Spelling) -> str:
    if isinstance(cell, str):
        return spelling.escape(cell)
    style, space = cell.style, spelling.space
    lead = f"{spelling.less}{space}" if cell.is_bound else f"={space}" if style.symbol else ""
    if style.symbol:
        lead = f"{spelling.escape(style.symbol)}{space}{lead}"
    return lead + _digits(cell, spelling) + _unit(cell, spelling)


def _digits(rounded: Rounded, spelling: _Spelling) -> str:
    def spell(value: Decimal) -> str:
        plain = format(value, ",f" if rounded.style.thousands else "f")
        if not rounded.style.leading_zero:
            plain = re.sub(r"^(-?)0\.", r"\1.", plain)
        return plain.replace(",", spelling.comma).replace("-", spelling.minus)

    digits = spell(rounded.mantissa)
    if rounded.uncertainty is not None and rounded.style.concise:
        digits += f"({_in_last_digits(rounded.uncertainty)})"
    elif rounded.uncertainty is not None:
        digits += spelling.plus_minus + spell(rounded.uncertainty)
        if rounded.exponent is not None or rounded.unit or rounded.style.percent:
            digits = f"({digits})"
    return digits if rounded.exponent is None else digits + spelling.power(rounded.exponent)


def _in_last_digits(uncertainty: Decimal) -> int:
    places = len(format(uncertainty, "f").partition(".")[2])
    return int(uncertainty.scaleb(places, EXACT))


def _unit_text(rounded: Rounded) -> str:
    if rounded.style.percent:
        return "%"
    return _UNIT_POWER.sub(lambda power: power[1].translate(_SUPERSCRIPTS), rounded.unit)


def _unit(rounded: Rounded, spelling: _Spelling) -> str:
    unit = _unit_text(rounded)
    return (
        spelling.escape(unit)
        if unit in ("", *_UNSPACED_UNITS)
        else (spelling.space + spelling.escape(unit))
    )


def _latex_math(rounded: Rounded) -> str:
    digits = _digits(rounded, _LATEX)
    return f"\\ensuremath{{{_latex_lead(rounded)}{digits}}}{_unit(rounded, _LATEX)}"


def _latex_lead(rounded: Rounded) -> str:
    if symbol := rounded.style.symbol:
        return f"{latex.symbol(symbol)} {'<' if rounded.is_bound else '='} "
    return "< " if rounded.is_bound else ""


def _siunitx(rounded: Rounded) -> str:
    style, digits, options = rounded.style, format(rounded.mantissa, "f"), []
    if rounded.uncertainty is not None:
        digits += f" +- {rounded.uncertainty:f}"
        options.append(f"uncertainty-mode={'compact' if style.concise else 'separate'}")
    if rounded.exponent is not None:
        digits += f"e{rounded.exponent}"
    if style.thousands:
        options.append("group-digits=integer,group-minimum-digits=4,group-separator={,}")
    if not style.leading_zero:
        options.append("print-zero-integer=false")
    stated = f"[{','.join(options)}]" if options else ""
    if unit := _unit_text(rounded):
        command = f"\\qty{stated}{{{digits}}}{{\\text{{{latex.escape(unit)}}}}}"
    else:
        command = f"\\num{stated}{{{digits}}}"
    lead = _latex_lead(rounded)
    return f"\\ensuremath{{{lead}{command}}}" if lead else command


def _pipes(grid: Grid, spelling: _Spelling) -> str:
    rows = [[_spell(cell, spelling) for cell in row] for row in (grid.headings, *grid.rows)]
    rows.insert(1, [_RULES[side] for side in grid.alignments])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _raised(exponent: int) -> str:
    return f" × 10{str(exponent).translate(_SUPERSCRIPTS)}"


def _escape_for_pandoc(words: str) -> str:
    """Pandoc also gives a meaning to ^, @ and quotes, and Quarto to {{< shortcodes >}}."""
    return re.sub(r"""[\^@{}"']|(?<=-)-""", r"\\\g<0>", text.for_markdown(words))


def _escape_for_typst(words: str) -> str:
    # The semicolon ends the expression, so that no text after it is read as a call or a field.
    return f"#{json.dumps(text.for_terminal(words), ensure_ascii=False)};" if words else ""


_TEXT = _Spelling(text.for_terminal, _raised)
_MARKDOWN = _Spelling(text.for_markdown, _raised)
_TIMES_TEN = f"{_NO_BREAK}×{_NO_BREAK}10"
_QUARTO = _Spelling(
    _escape_for_pandoc,
    lambda exponent: f"{_TIMES_TEN}^{str(exponent).replace('-', '−')}^",
    minus="−",
    space=_NO_BREAK,
)
_TYPST = _Spelling(
    _escape_for_typst,
    lambda exponent: f"~×~10#super(typographic: false)[{str(exponent).replace('-', '−')}]",
    minus="−",
    space="~",
    less=r"\<",
)
_LATEX = _Spelling(
    latex.escape,
    lambda exponent: f"\\times 10^{{{exponent}}}",
    space=r"\,",
    comma="{,}",
    plus_minus=r" \pm ",
)
