"""Frozen values one by one, and how well a printed number and its surroundings fit each."""

import re
import unicodedata
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property, lru_cache
from typing import Any

from ledger.output import rounding
from ledger.output.rounding import EXACT
from ledger.output.style import Style
from ledger.release import numbers
from ledger.results import Row
from verifier.numbers.mentions import Mention

_FILLER_WORDS = (
    "the and for with from over all per that this each are was were has had its into between "
    "number num count value values total after before within under than then not "
    "of in on at to by is as an or it we vs"
)
_FILLERS = frozenset(_FILLER_WORDS.split())
_UNITS = re.compile(
    r"(?:[nμµmck]?(?:m|g|s|L|l|M|mol|V|W|J|Hz|Pa|Ha|eV|cal|pc)|[MG](?:Hz|eV|Pa|pc|B|yr)|K|Å|h|min|dB"
    r"|°\s?[CF]?|ha|fold|inch(?:es)?|mmHg|(?:second|minute|hour|day|week|month|year|epoch)s?)(?![\w'’])"
)
_P_VALUE = re.compile(r"(?:^|[_.\s-])p(?:[_\s-]?val(?:ue)?)?(?:$|[_.\s-])", re.I)
_P_VALUE_IN_WORDS = re.compile(r"\b[pP]\W{1,3}value\s+(?:of|is|was)\s*$")
_FALLING = re.compile(
    r"\b(?:lower|less|fewer|smaller|shorter|below|fell|falls?|drop|decreas|declin|reduc|los[st]|minus)",
    re.I,
)
_WORD = re.compile(r"[^\W\d_]+")
_HYPHENATED = re.compile(r"[^\W\d_]+(?:-\n?[^\W\d_]+)*")


@dataclass(frozen=True)
class Quantity:
    """One frozen number, or one cell of a frozen table."""

    number: str
    cell: str
    """For a cell this names its row and column, and otherwise it is empty."""
    value: int | float
    style: Style
    unit: str
    words: frozenset[str]
    """The words that a sentence about it is likely to have."""
    labels: tuple[str, ...] = ()
    """The texts in its row of the table."""
    uncertainty: float | None = None

    @property
    def key(self) -> tuple[str, str]:
        """This is the same for today's value and for an earlier one."""
        return self.number, self.cell

    @cached_property
    def as_styled(self) -> Decimal | None:
        """The value with the digits that its style prints, if the style states any."""
        style = self.style
        if style.digits is None and style.significant is None and not self.uncertainty:
            return None
        rounded = rounding.round_value(self.value, style, self.uncertainty)
        return None if rounded.is_bound else rounded.mantissa.scaleb(rounded.exponent or 0, EXACT)

    @cached_property
    def _exact(self) -> Decimal:
        return Decimal(repr(self.value))

    def scaled_for(self, mention: Mention) -> list[Decimal]:
        """Give the value as the mention could mean it: in percent, or with its sign in words."""
        value = self._exact
        if value < 0 < mention.value and _FALLING.search(mention.before[-60:] + mention.after[:30]):
            value = value.copy_abs()
        if self.style.percent and mention.is_percent:
            return [value.scaleb(2, EXACT)]
        if self.style.percent or (mention.is_percent and not self.unit and abs(value) <= 1):
            return [value.scaleb(2, EXACT), value]
        return [value]

    def rounds_to(self, mention: Mention) -> bool:
        """Tell whether |value − printed| ≤ ½ unit of the last printed digit, or a bound holds."""
        if mention.is_bound and self._takes_bound(mention):
            return self._exact < mention.value
        if mention.value == self.as_styled and (mention.is_decimal or self.style.significant):
            is_finer = _last_place(mention.value) < _last_place(self.as_styled)
            if not (mention.is_decimal and is_finer):
                return True
        return any(
            units_apart(value, mention) <= Decimal("0.5") for value in self.scaled_for(mention)
        )

    def is_exactly(self, mention: Mention) -> bool:
        """Tell whether the mention has just the digits that the style, or else the value, has."""
        if mention.is_bound and self._takes_bound(mention):
            return True
        if self.as_styled is None or not mention.is_decimal:
            return mention.value in (self.as_styled, *self.scaled_for(mention))
        return _last_place(mention.value) == _last_place(self.as_styled)

    def is_named_in_sentence(self, mention: Mention) -> bool:
        return self.is_named_beside(mention) or self._is_among(f"{mention.before} {mention.after}")

    def is_named_beside(self, mention: Mention) -> bool:
        """Tell whether its name stands next to the mention, or its row's label on that line."""
        if self.labels:
            line = " ".join(mention.line.casefold().split())
            return any(
                re.search(rf"(?<!\w){re.escape(label)}(?!\w)", line) for label in self.labels
            )
        symbol = re.search(r"(\w+)\W{0,3}\s*[=≈]\s*$", mention.before)
        if symbol and symbol[1].casefold() in self.words:
            return True
        if _P_VALUE.search(self.number) and _P_VALUE_IN_WORDS.search(mention.before):
            return True
        leading = _HYPHENATED.findall(re.split(r"[0-9;,]", mention.before)[-1])
        following = _HYPHENATED.findall(re.split(r"[0-9;,.()]", mention.after)[0])
        if mention.is_decimal or mention.is_percent or self.has_unit_after(mention):
            return self._is_among(" ".join([*leading[-6:], *following[:2]]))
        # A count stands before its noun, or after words such as "the sample size was".
        is_stated = bool(leading) and leading[-1] in ("is", "was", "of", "were", "are")
        nouns = [] if not following or following[0] in _FILLERS else following[:2]
        return self._is_among(" ".join([*(leading[-3:] if is_stated else ()), *nouns]))

    def has_unit_after(self, mention: Mention) -> bool:
        unit = _squeezed(self.unit)
        if mention.is_percent:
            return self.style.percent or unit in ("%", "percent")
        written = _squeezed(" ".join(mention.after.split()[: len(self.unit.split())]))
        return bool(unit) and bool(re.match(rf"{re.escape(unit)}(?![\w/])", written))

    def has_other_unit_after(self, mention: Mention) -> bool:
        if self.has_unit_after(mention):
            return False
        if mention.is_percent:
            return bool(self.unit) or (
                type(self.value) is int and not self._is_among("percent pct")
            )
        other = _UNITS.match(mention.after.lstrip(" \u00a0\u202f\u2009\n-"))
        if not other or self._is_among(other[0]) or other[0].casefold() in self.words:
            return False
        if self.unit:  # The same unit may be spelled out, as "s" and "seconds" are.
            is_spelled_out = max(len(other[0]), len(self.unit)) > 3
            return not (is_spelled_out and other[0][0].casefold() == self.unit[0].casefold())
        return self.style.percent or type(self.value) is int

    def _takes_bound(self, mention: Mention) -> bool:
        if self.style.below is not None and Decimal(repr(self.style.below)) == mention.value:
            return True
        is_p_value = _P_VALUE.search(self.cell or self.number) or self.style.below is not None
        return bool(is_p_value and re.search(r"\b[pP](?:.values?)?\s*$", mention.before))

    def _is_among(self, text: str) -> bool:
        written = _words_in(text)
        return any(_same_stem(word, own) for word in written for own in self.words)


def of_number(row: Row, value: Any, values: Mapping[str, Any]) -> Iterator[Quantity]:
    """Give the quantities in one value of a number. Its uncertainty is looked up in `values`."""
    name, style = row["name"], numbers.style_of(row)
    words = _words(name, style.symbol) | {
        w for w in _words(row.get("description") or "") if len(w) > 2
    }
    if rounding.is_number(value):
        spread = values.get(style.uncertainty)
        spread = spread if rounding.is_number(spread) else None
        yield Quantity(name, "", value, style, row.get("unit") or "", words, (), spread)
    if not isinstance(value, dict):
        return
    stated = {column.name: column for column in style.columns}
    for index, cells in enumerate(value["rows"], 1):
        labels = tuple(
            " ".join(c.casefold().split()) for c in cells if isinstance(c, str) and c.strip()
        )
        for heading, cell in zip(value["columns"], cells, strict=False):
            if rounding.is_number(cell):
                column = stated.get(heading)
                own = (column and column.style) or (Style() if type(cell) is int else style)
                place = f"{', '.join(labels) or f'row {index}'}: {heading}"
                unit = column.unit if column else ""
                yield Quantity(name, place, cell, own, unit, _words(heading, *labels), labels)


def units_apart(value: Decimal, mention: Mention) -> Decimal:
    """Give the distance from a value to a mention, in units of the last printed digit."""
    return (
        EXACT.subtract(value, mention.value).copy_abs().scaleb(-_last_place(mention.value), EXACT)
    )


def _last_place(value: Decimal) -> int:
    return int(value.as_tuple().exponent)


def _words(*texts: str) -> frozenset[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", " ".join(texts))
    return frozenset(_WORD.findall(spaced.casefold())) - _FILLERS


@lru_cache(maxsize=1024)
def _words_in(text: str) -> frozenset[str]:
    """Give a text's words. One with a hyphen counts both as its parts and as a whole."""
    joined = re.sub(r"-\n?", "", text)
    return frozenset(_WORD.findall(f"{text} {joined}".casefold())) - _FILLERS


def _same_stem(written: str, own: str) -> bool:
    """Match "accuracy" with acc, "patient" with patients, and "correlated" with correlation."""
    if min(len(written), len(own)) < 3:
        return len(own) == 2 and written == own
    return (
        written.startswith(own)
        or own in (f"{written}s", f"{written}es")
        or (len(own) > 6 and written[:6] == own[:6])
    )


def _squeezed(unit: str) -> str:
    return re.sub(r"[\s^{}]", "", unicodedata.normalize("NFKC", unit)).replace("−", "-")
