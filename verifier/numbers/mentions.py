"""Finds the numbers in a manuscript's text, and leaves out those that are only names.

A name is a year, a citation, a version, an address, or the number of a section, figure or equation.
"""

import bisect
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal

from ledger.release.manuscripts.contents import BREAK, CITATION, Passage, Place, rewrite

_DIGITS = (
    r"(?:[1-9][0-9]{0,2}(?:[,\u202f\u2009][0-9]{3})+(?![0-9])|[0-9]{1,40})(?:[.·][0-9]{1,40})?"
    r"|\.[0-9]{1,40}"
)
_COMMA_DIGITS = r"(?<![(\[,])[0-9]{1,9},(?:[0-9]{1,2}|[0-9]{4,20})(?![0-9]|[,.][0-9])|0,[0-9]{3}"
_NUMBER = re.compile(
    rf"""(?P<bound>[<≤]\s*)?(?P<open>\(\s*)?
    (?:(?<![\w)%°])(?<![0-9]\s)(?P<sign>[-–])|(?<![\w)%])(?P<minus>−)\s?|(?<![\w.^])(?<![0-9][,·]))
    (?P<digits>{_COMMA_DIGITS}|{_DIGITS})
    (?:\((?P<concise>[0-9]{{1,3}})\)|\s*(?:±|\+/-)\s*(?P<spread>{_DIGITS}))?
    (?(open)(?:\s*\))?)
    (?:[eE](?P<e>[-−+]?[0-9]{{1,3}})(?![0-9])
      |\s*[×x·⋅*]\s*10\s*(?:\^\s*|(?=[-−–]))(?P<power>[-−–+]?\s?\^?[0-9]{{1,3}}))?
    (?P<percent>\s*(?:%|per\ ?cent\b))?""",
    re.X,
)
_LABEL = (
    r"fig(?:ure)?|tab(?:le)?|sec(?:t|tion)?|subsection|eqn?|equation|chap(?:ter)?|appendix|theorem"
    r"|lemma|corollary|proposition|definition|remark|assumption|algorithm|listing|scheme|box|ref"
    r"|reference|page|pp|vol|volume|version|ver|release|grant|step|panel|column|item|hypothesis"
)
_PROGRAMS = (
    r"Python|R|Julia|MATLAB|Matlab|Stata|SPSS|SAS|Prism|Mathematica|Gaussian|ORCA|VASP|GROMACS|CUDA"
    r"|Ubuntu|Qiskit|[Pp]andas|[Ss]cikit-learn|[Mm]atplotlib|lme4|BY|Apache|Llama|Claude|Gemini"
    r"|[A-Z][a-z]+[A-Z][A-Za-z]+"
)
_ORDINAL = r"\(?[A-Z]?[0-9]+(?:\.[0-9]+)*[a-z]?\)?(?![0-9]|[.,][0-9]|\s*%)"
_MONTH = (
    r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
    r"(?:r?uary|ch|il|e|y|ust|(?:t?em|o)ber|\.)?"
)
_YEAR = r"(?:19|20)[0-9]{2}[a-z]?"
_CITATIONS = "|".join(
    [
        r"\[[0-9]{1,3}(?:\s*[-–,]\s*[0-9]{1,3})*\]|et\s+al\b\.?",
        rf"(?<=[a-z])\s\({_YEAR}\)|(?<=[a-z],\s){_YEAR}(?=[;)])",
    ]
)
_NAMES = "|".join(
    [
        r"(?:https?://|www\.|(?i:doi|arxiv):\s*)\S+|\b10\.[0-9]{4,9}/\S+",
        rf"(?i:\b(?:{_LABEL})s\.?|§§)\s*{_ORDINAL}(?:\s*(?:[-–,&]|,?\s*and|to)\s*{_ORDINAL})*",
        rf"(?:(?i:\b(?:{_LABEL})\.?)|§|\b[pv]\.)[ \u00a0]?\n?{_ORDINAL}",
        # Versions, dates and times.
        rf"\b(?:{_PROGRAMS})\s[1-9][0-9]?\.[0-9]{{1,2}}\b(?!\.[0-9])(?=\s?[(,.;)]|\s[a-z]{{2}})",
        r"(?<![0-9.])[0-9]+(?:\.[0-9]+){2,}|\b[0-9]{4}-[0-9]{2}-[0-9]{2}\b|(?:[0-9]{4}-){3}\w+",
        r"\b[0-9]{1,2}/[0-9]{1,2}/[0-9]{2,4}\b|\b[0-9]{1,2}:[0-9]{2}\b",
        rf"\b[0-9]{{1,2}}\s{_MONTH}(?![a-z])|\b{_MONTH}\s[0-9]{{1,2}}\b(?![.][0-9])",
        # The number of a heading starts its line, and that of an equation ends its line.
        rf"^[{BREAK}# ]*[1-9][0-9]?(?:\.[1-9][0-9]?)?\.? +"
        r"(?=[A-Z][a-z][^0-9.\n]*(?:[. ]{9,}[0-9]+|\^[0-9]+)?$)",
        r"(?<![0-9*])(?<![0-9*] )\([1-9](?:\.[1-9])?[0-9]?\)(?:\^[0-9]+)?$",
        # Names such as GPT-3.5 and CO2, and subscripts, powers and the marks of footnotes.
        r"\b[A-Za-z]{2,}[-‐‑][0-9]+(?:\.[0-9]+)?|(?<=[A-Za-z])(?<![0-9][eEx])[0-9]+(?:\.[0-9]+)?",
        r"(?:(?<!10)(?<!10 )(?<!10[-−])|(?<=[0-9.]10))[\^_][-−]?[0-9]+(?:[,–][0-9]+)*",
        # Levels of confidence and significance are conventions, and no results.
        r"\b(?:90|95|99)\s*%\s*(?=CIs?\b|CrI|C\.?L|conf|cred|HDI|boot)",
        r"\b[pPq]\s*[<≤>≥]\s*0?\.(?:05|10?)(?![0-9])|(?:α|alpha)\s*=\s*0?\.0[15](?![0-9])",
    ]
)
_REFERENCES = re.compile(
    rf"[{BREAK}\s0-9.]*(?:references|bibliography|literature cited|works cited)[{BREAK}\s^0-9]*",
    re.I,
)
_AFTER_REFERENCES = re.compile(
    rf"[{BREAK}\s]*(?:(?i:appendi|footnote|supplement|supporting|methods"
    r"|(?:table|fig(?:ure|\.)) S?[0-9])"
    r"|[A-Z] [A-Z][a-z]+[^.,]*$)"
)
_SENTENCE_END = re.compile(rf"{BREAK}|\n\s*\n|(?<=[^A-Z])[.!?](?:\^[0-9]+)?\s+(?=[A-Z~])")
_SUPERSCRIPTS = re.compile("[⁻⁺⁰¹²³⁴-⁹]+")
_GAP = "[ \u00a0\u2009\u202f]"
_GROUPS = re.compile(
    rf"(?<![0-9.,])[0-9]{{1,3}}(?:{_GAP}[0-9]{{3}}){{0,5}}"
    rf"(?:\.(?:[0-9]{{3}}{_GAP}){{0,5}}[0-9]{{1,3}})?(?![0-9]|\.[0-9])"
)
_REACH = 240


@dataclass(frozen=True)
class Mention:
    """A number as it is printed, with the words around it."""

    place: Place
    text: str
    value: Decimal
    """Its exponent is that of the last printed digit. A percentage is not divided by 100."""
    is_percent: bool
    is_bound: bool
    """Whether it follows "<", as a p-value may."""
    is_decimal: bool
    """Whether it has a decimal point or a power of ten."""
    before: str
    after: str
    """With `before`, this makes up the rest of its sentence, or of its row in a table."""
    line: str
    sentence: tuple[Place, int]
    """This is equal for the mentions of one sentence, or of one row."""

    @property
    def figures(self) -> int:
        """Count its significant figures. Zeros at the end of a whole number may be none."""
        digits = "".join(map(str, self.value.as_tuple().digits))
        return len(digits if self.is_decimal else digits.rstrip("0"))

    @property
    def may_be_year(self) -> bool:
        return bool(re.fullmatch(r"(?:1[89]|20)[0-9]{2}", self.text))


def find(
    passages: Sequence[Passage], is_known: Callable[[Decimal], bool] = lambda value: False
) -> Iterator[Mention]:
    """Find the mentions. Digits in groups, as in 12 345, are one number if that `is_known`."""

    def joined(groups: re.Match[str]) -> str:
        digits = "".join(groups[0].split())
        return digits if digits != groups[0] and is_known(Decimal(digits)) else groups[0]

    in_references = False
    for passage in passages:
        # A list of references goes on over the pages of a PDF, and not into another file.
        in_references &= passage.start.page is not None
        lines = []
        for line in unicodedata.normalize("NFC", passage.text).split("\n"):
            if _REFERENCES.fullmatch(line) or _AFTER_REFERENCES.match(line):
                in_references = bool(_REFERENCES.fullmatch(line))
            lines.append("" if in_references else line.rstrip(" \t"))
        yield from _in_text(passage.start, _GROUPS.sub(joined, "\n".join(lines)))


def _in_text(start: Place, text: str) -> Iterator[Mention]:
    text = _SUPERSCRIPTS.sub(lambda run: "^" + unicodedata.normalize("NFKC", run[0]), text)
    text = rewrite(_NAMES, " ~ ", rewrite(_CITATIONS, CITATION, text), re.M)
    starts = [0, *(match.end() for match in re.finditer("\n", text)), len(text) + 1]
    sentence_ends = [match.start() for match in _SENTENCE_END.finditer(text)]
    for match in _NUMBER.finditer(text):
        begin, end = match.start("digits"), match.end()
        index = bisect.bisect_right(starts, begin) - 1
        line = text[max(starts[index], begin - _REACH) : min(starts[index + 1] - 1, end + _REACH)]
        before = _SENTENCE_END.split(text[max(0, match.start() - _REACH) : match.start()])[-1]
        after = _SENTENCE_END.split(text[end : end + _REACH])[0]
        power = re.sub(r"[\s^]", "", match["e"] or match["power"] or "").replace("–", "-")
        digits, written = match["digits"], _as_written(match)
        if digits == "10" and not power and (bare := re.match(r"\^([-−–]?[0-9]{1,3})", after)):
            digits, power, written = "1", bare[1].replace("–", "-"), written + bare[0]
        elif re.fullmatch(_COMMA_DIGITS, digits):
            digits = digits.replace(",", ".")
        exponent = f"e{power.replace('−', '-') or 0}"
        is_negative = bool(match["sign"] or match["minus"])
        value = Decimal(("-" if is_negative else "") + _plain(digits) + exponent)
        mention = Mention(
            replace(start, line=start.line + index),
            written,
            value,
            is_percent=bool(match["percent"]),
            is_bound=bool(match["bound"]),
            is_decimal=bool(power) or "." in _plain(digits),
            before=before,
            after=after,
            line=line,
            sentence=(start, bisect.bisect(sentence_ends, begin)),
        )
        yield mention
        if match["spread"]:
            spread = Decimal(_plain(match["spread"]) + exponent)
            yield replace(mention, value=spread, is_bound=False, before=f"{before} ±")
        elif match["concise"] and mention.is_decimal:
            spread = Decimal(f"{match['concise']}e{value.as_tuple().exponent}")
            yield replace(mention, value=spread, is_bound=False, before=f"{before} ±")


def _as_written(match: re.Match[str]) -> str:
    """Give the printed number on one line, without brackets that merely stand around it."""
    written = " ".join(match[0].split())
    if match["open"] and not (match["spread"] and written.partition(")")[2]):
        written = written.replace("(", "", 1).strip()
        return written[:-1].strip() if written.count(")") > written.count("(") else written
    return written


def _plain(digits: str) -> str:
    return re.sub("[,\u202f\u2009]", "", digits).replace("·", ".")
