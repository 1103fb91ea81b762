"""Judges the numbers that are typed in a manuscript, or that a PDF prints.

A printed number says nothing of where it came from, so equal digits may be chance. The fewer digits
it has, the more its surroundings must point to a frozen number: the number's name or description,
its unit, or the fact that today's value is printed nowhere. `_is_surely_stale` has the rule.
"""

import bisect
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum

from ledger.release.manuscripts.contents import CITATION, Place
from verifier.numbers.mentions import Mention
from verifier.numbers.quantities import Quantity, units_apart

_NEIGHBOURS = 8
_RARE_EXPONENT = 4
_Key = tuple[str, str]
_QUOTES_OLD_VALUE = re.compile(
    r"\b(?:earlier|previous|first|original|prior)\s+(?:version|draft|release|submission)"
    r"|\bpreprint|\berratum",
    re.I,
)


class Finding(StrEnum):
    AGREES = "agrees"
    STALE = "stale"
    """It is the value that an earlier freeze gave."""
    OUTDATED = "outdated"
    """A macro is not defined as the release would define it."""
    CHANGED = "changed"
    """A figure is not the one in the release."""
    NEAR_MISS = "near_miss"
    NO_EVIDENCE = "no_evidence"
    NOT_PRINTED = "not_printed"
    UNCHECKED = "unchecked"


@dataclass(frozen=True)
class Item:
    """One thing that a manuscript prints, or fails to print, and what was found about it."""

    place: Place
    text: str
    number: str | None
    status: Finding
    detail: str = ""


class _Index:
    """Finds the quantities of about a mention's size, so that a large table costs little."""

    def __init__(self, quantities: Iterable[Quantity]) -> None:
        every = list(quantities)
        self._singles = [quantity for quantity in every if not quantity.cell]
        self._cells = sorted((q for q in every if q.cell), key=lambda q: abs(q.value))
        self._sizes = [abs(quantity.value) for quantity in self._cells]

    def near(self, mention: Mention, units: int = 1) -> list[Quantity]:
        size, step = abs(float(mention.value)), float(f"1e{mention.value.as_tuple().exponent}")
        low, high = 0 if mention.is_bound else size - units * step, size + units * step
        spans = [
            range(bisect.bisect_left(self._sizes, low / s), bisect.bisect(self._sizes, high / s))
            for s in (1, 100)
        ]
        return self._singles + [self._cells[i] for i in sorted({*spans[0], *spans[1]})]


def judge(
    mentions: Sequence[Mention],
    current: Sequence[Quantity],
    earlier: Sequence[Quantity],
    by_macro: set[str],
) -> Iterator[Item]:
    """Say what each mention is. `by_macro` names the numbers that macros print."""
    now, then = _Index(current), _Index(earlier)
    today = {quantity.key: quantity for quantity in current}
    matches = [[q for q in now.near(mention) if _agrees(q, mention)] for mention in mentions]
    printed = {quantity.key for found in matches for quantity in found}
    printed |= {quantity.key for quantity in current if quantity.number in by_macro}
    for position, (mention, agreeing) in enumerate(zip(mentions, matches, strict=True)):
        # Next to today's value, as in "2.74 eV, against 2.67 eV in the bulk", it is something else.
        alongside = {
            quantity.key
            for other in range(max(0, position - _NEIGHBOURS), position + _NEIGHBOURS + 1)
            if other < len(mentions) and mentions[other].sentence == mention.sentence
            for quantity in matches[other]
        }
        old = [
            quantity
            for quantity in then.near(mention)
            if quantity.key not in alongside
            and _agrees(quantity, mention)
            and not (quantity.key in today and today[quantity.key].rounds_to(mention))
        ]
        yield from _judge_one(mention, agreeing, old, now, today, printed)


def _judge_one(
    mention: Mention,
    agreeing: Sequence[Quantity],
    old: Sequence[Quantity],
    now: _Index,
    today: Mapping[_Key, Quantity],
    printed: set[_Key],
) -> list[Item]:
    if agreeing:
        # Another number may have these digits today by chance. Only the words can tell.
        is_claimed = any(quantity.is_named_in_sentence(mention) for quantity in agreeing)
        old = [] if is_claimed else [q for q in old if q.is_named_beside(mention)]
    if stale := [q for q in old if _is_surely_stale(q, mention, q.key in printed)]:
        quantity = _likeliest(stale, mention)[0]
        detail = f"an earlier freeze gave it{_today(today.get(quantity.key))}"
        return [_item(mention, quantity, Finding.STALE, detail)]
    if agreeing:
        named = {quantity.number: quantity for quantity in _likeliest(agreeing, mention)}
        return [_item(mention, q, Finding.AGREES, q.cell) for q in named.values()]
    if doubtful := [q for q in old if _may_be_stale(q, mention, q.key in printed)]:
        quantity = _likeliest(doubtful, mention)[0]
        detail = f"an earlier freeze gave it, perhaps by chance{_today(today.get(quantity.key))}"
        return [_item(mention, quantity, Finding.NEAR_MISS, detail)]
    if close := [q for q in now.near(mention, 100) if _is_near_miss(q, mention, q.key in printed)]:
        quantity = min(close, key=lambda q: abs(abs(q.value) - abs(float(mention.value))))
        return [_item(mention, quantity, Finding.NEAR_MISS, f"it is close{_today(quantity)}")]
    unsupported = Item(mention.place, mention.text, None, Finding.NO_EVIDENCE)
    return [unsupported] if mention.is_decimal else []


def _agrees(quantity: Quantity, mention: Mention) -> bool:
    """The digits must be right, and too many or too well placed to be right by chance."""
    if not quantity.rounds_to(mention) or quantity.has_other_unit_after(mention):
        return False
    if mention.may_be_year:
        return quantity.is_named_beside(mention)
    if mention.figures >= 3 or (mention.is_decimal and quantity.is_exactly(mention)):
        return True
    if mention.is_decimal and mention.figures == 2:
        return not quantity.cell or quantity.is_named_in_sentence(mention)
    if quantity.is_exactly(mention) and len(mention.value.as_tuple().digits) >= 2:
        return not quantity.cell or quantity.is_named_in_sentence(mention)
    is_close = quantity.is_exactly(mention) or len(mention.value.as_tuple().digits) >= 2
    return quantity.is_named_beside(mention) and (is_close or mention.is_decimal)


def _is_surely_stale(quantity: Quantity, mention: Mention, is_printed_elsewhere: bool) -> bool:
    """Tell whether a mention with the digits of an earlier value has them other than by chance."""
    sentence = f"{mention.before} {mention.after}"
    if _QUOTES_OLD_VALUE.search(sentence):
        return False
    beside, exact = quantity.is_named_beside(mention), quantity.is_exactly(mention)
    named, unit = quantity.is_named_in_sentence(mention), quantity.has_unit_after(mention)
    missing = not is_printed_elsewhere
    if mention.figures >= 5 or (mention.figures == 4 and (beside or missing or not quantity.cell)):
        return True
    if (
        CITATION in sentence
        and not missing
        and not re.search(r"\b(?:[Ww]e|[Oo]ur)\b", mention.before)
    ):
        return False  # It may be another paper's result for the same thing.
    if mention.figures >= 3 and quantity.cell:
        return beside or (named and missing)
    # Few numbers in a paper are as small as 2.8e-10, so such a size is worth one more figure.
    has_rare_size = mention.is_decimal and abs(mention.value.adjusted()) >= _RARE_EXPONENT
    if mention.figures == 3 or (mention.figures == 2 and has_rare_size and not quantity.cell):
        return named or unit or missing or (mention.is_decimal and exact)
    if mention.figures == 2 or len(mention.value.as_tuple().digits) >= 3:
        is_measured = mention.is_decimal or mention.is_percent
        if is_measured and missing and exact and not quantity.cell:
            return named or unit
        return beside and (exact or missing or quantity.as_styled is None)
    return beside and missing and exact


def _may_be_stale(quantity: Quantity, mention: Mention, is_printed_elsewhere: bool) -> bool:
    """Tell whether digits that fall short of `_is_surely_stale` are still worth a warning."""
    if quantity.is_named_beside(mention) or mention.figures >= 4:
        return True
    is_likely = mention.is_decimal and mention.figures >= 2 and quantity.is_exactly(mention)
    return is_likely and not is_printed_elsewhere


def _is_near_miss(quantity: Quantity, mention: Mention, is_printed_elsewhere: bool) -> bool:
    """Tell whether a mention looks like the value mistyped, misrounded or with the wrong sign."""
    if mention.figures < 2 or mention.may_be_year or quantity.has_other_unit_after(mention):
        return False
    if is_printed_elsewhere and CITATION in mention.before + mention.after and mention.figures < 4:
        return False
    beside = quantity.is_named_beside(mention)
    is_likely = beside or not (quantity.cell or is_printed_elsewhere)
    for value in quantity.scaled_for(mention):
        apart, figures = units_apart(value, mention), mention.figures
        if apart <= Decimal("0.5"):
            continue
        if value < 0 <= mention.value and units_apart(-value, mention) <= Decimal("0.5"):
            return beside or figures >= 3
        if mention.value < 0 < value and units_apart(-value, mention) <= Decimal("0.5"):
            return beside or figures >= 3
        if figures == 2:
            if beside and not is_printed_elsewhere and apart < 3:
                return True
        elif apart < Decimal("2.5") or _is_slip(value, mention):
            if is_likely or (figures >= 4 and not quantity.cell):
                return mention.is_decimal or quantity.is_named_in_sentence(mention) or figures >= 4
        elif beside and not is_printed_elsewhere and abs(value - mention.value) < abs(value) / 20:
            return True
    return False


def _is_slip(value: Decimal, mention: Mention) -> bool:
    """Tell whether two neighbouring digits are swapped, or one digit after the first is wrong."""
    if abs(value.adjusted() - mention.value.adjusted()) > 0 or (value < 0) != (mention.value < 0):
        return False
    typed = mention.value.as_tuple().digits
    right = tuple(map(int, f"{abs(value):.{len(typed) - 1}e}".partition("e")[0].replace(".", "")))
    wrong = [i for i, pair in enumerate(zip(typed, right, strict=True)) if pair[0] != pair[1]]
    if len(wrong) == 2 and wrong[1] == wrong[0] + 1:
        return typed[wrong[0]] == right[wrong[1]] and typed[wrong[1]] == right[wrong[0]]
    return len(wrong) == 1 and wrong[0] >= (1 if len(typed) > 3 else 2)


def _likeliest(quantities: Sequence[Quantity], mention: Mention) -> list[Quantity]:
    def fit(quantity: Quantity) -> tuple[bool, bool, bool]:
        named = quantity.is_named_beside(mention), quantity.is_named_in_sentence(mention)
        return *named, not quantity.cell

    best = max(map(fit, quantities))
    return [quantity for quantity in quantities if fit(quantity) == best]


def _today(quantity: Quantity | None) -> str:
    if quantity is None:
        return "; it is no longer frozen"
    value = quantity.value if quantity.as_styled is None else f"{quantity.as_styled:g}"
    percent = "%" if quantity.style.percent and quantity.as_styled is not None else ""
    return f"; the release has {value}{percent}" + (f" ({quantity.cell})" if quantity.cell else "")


def _item(mention: Mention, quantity: Quantity, status: Finding, detail: str) -> Item:
    return Item(mention.place, mention.text, quantity.number, status, detail)
