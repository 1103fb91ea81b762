"""The name of the one model whose answers a file holds."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import combinations
from pathlib import Path

from ledger.errors import LedgerError

_SERVED = re.compile(r"[-@](?:20\d\d-?\d\d-?\d\d|latest)$|:(?:free|nitro|floor|latest)$")


def tidy(name: str) -> str:
    """Remove the stray spaces from a name."""
    return " ".join(unicodedata.normalize("NFC", name).split())


def is_same(one: str, other: str) -> bool:
    """Say whether two names are spellings of one model.

    A provider may answer under a name with another case, or with a vendor, a date or a route added.
    Two names with different vendors or different dates are two models.
    """
    pairs = zip(_parts(tidy(one)), _parts(tidy(other)), strict=True)
    return not any(a and b and a != b for a, b in pairs)


def one_model(spellings: Iterable[str], what: str) -> tuple[str, list[str]]:
    """Return the first spelling of a file's model, and the others. Refuse two models."""
    names = list(dict.fromkeys(filter(None, map(tidy, spellings))))
    for one, other in combinations(names, 2):
        if not is_same(one, other):
            raise LedgerError(f"{what} holds answers of {one} and {other}: replay each apart")
    return (names[0] if names else ""), names[1:]


def describe_spellings(what: str, model: str, others: Sequence[str]) -> str:
    return f"{what} spells its model as {model} and as {others[0]}: they are taken to be one model."


def of_file(path: Path) -> str:
    """Name a model after the file of its answers, for a file that names none."""
    return tidy(Path(path.name.removesuffix(".gz")).stem.removesuffix("_responses")) or "model"


def _parts(name: str) -> tuple[str, str, str]:
    vendor, _, own = name.casefold().rpartition("/")
    stem = _SERVED.sub("", own)
    return vendor, stem or name, own.removeprefix(stem)
