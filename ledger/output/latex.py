"""Keeps text as text in LaTeX, in commands that pdfLaTeX knows without any package."""

import re
import unicodedata

from ledger.output.text import for_terminal

_SMALL_GREEK = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi - pi rho "
    "varsigma sigma tau upsilon varphi chi psi omega"
)
_CAPITAL_GREEK = "Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
_SYMBOLS = (
    "≥geq ≤leq ⩾geq ⩽leq ≠neq ≈approx ≃simeq ≅cong ≡equiv ∼sim ∝propto ≪ll ≫gg ±pm ∓mp ×times "
    "÷div ·cdot ⋅cdot ∙cdot ∞infty √surd ∂partial ∇nabla ∑sum ∏prod ∫int ∈in ∉notin ∩cap ∪cup "
    "⊂subset ⊆subseteq ∅emptyset ∧wedge ∨vee ⊗otimes ⊕oplus ⊙odot ☉odot ⊥perp ∥parallel ∗ast "
    "→rightarrow ←leftarrow ↔leftrightarrow ⇒Rightarrow ⇌rightleftharpoons ↑uparrow ↓downarrow "
    "⟨langle ⟩rangle ℏhbar ħhbar ℓell µmu ∆Delta ϵepsilon ϕphi ϑvartheta ✓surd ★star"
)
_MATH = (
    {chr(0x3B1 + i): f"\\{name}" for i, name in enumerate(_SMALL_GREEK.split())}
    | {c: f"\\{name}" for c, name in zip("ΓΔΘΛΞΠΣΥΦΨΩ", _CAPITAL_GREEK.split(), strict=True)}
    | {c: f"\\mathrm{{{like}}}" for c, like in zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧ", "ABEZHIKMNOPTX", strict=True)}
    | {entry[0]: f"\\{entry[1:]}" for entry in _SYMBOLS.split()}
    | {"ο": "o", "−": "-", "′": "{}'", "″": "{}''", "°": r"{}^\circ"}
)
_TEXT = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_{}"}
    | {character: f"\\ensuremath{{{command}}}" for character, command in _MATH.items()}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "℃": r"\ensuremath{{}^\circ}C",
        "‐": "-",
        "‑": "-",
    }
)
_SCRIPTS = re.compile("([⁰¹²³⁴-⁾ⁱⁿ]+)|([₀-ₜᵢ]+)")
_ODD_SPACE = re.compile("[\u00a0\u2009\u202f]")


def escape(words: str) -> str:
    """Write text for LaTeX. Scripts other than Latin and Greek are left for XeLaTeX or LuaLaTeX."""
    composed = unicodedata.normalize("NFC", _ODD_SPACE.sub(" ", words))
    return _SCRIPTS.sub(_script, for_terminal(composed).translate(_TEXT))


def symbol(name: str) -> str:
    """Write the symbol of a quantity, such as p, χ² or RMSE, for math mode."""
    first, rest = name[0], name[1:]
    if rest[:1].isascii() and rest[:1].isalpha():
        return f"\\mbox{{{escape(name)}}}"
    lead = first if first.isascii() and first.isalpha() else f"\\mbox{{{escape(first)}}}"
    return f"{lead}\\mbox{{{escape(rest)}}}" if rest else lead


def _script(run: re.Match[str]) -> str:
    plain = unicodedata.normalize("NFKC", run[0]).replace("−", "-")
    return f"\\ensuremath{{{{}}{'^' if run[1] else '_'}{{\\mathrm{{{plain}}}}}}}"
