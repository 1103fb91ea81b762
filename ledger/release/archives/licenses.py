"""Which licences an archive can name by their SPDX identifiers alone.

`licenses.txt` lists those that are both in version 1.2.0 of the Citation File Format and in the
vocabulary of InvenioRDM 36, the software behind Zenodo. Each knows only a part of SPDX.
"""

import re
from contextlib import suppress
from functools import cache
from pathlib import Path

from packaging.licenses import canonicalize_license_expression

from ledger.errors import LedgerError


def identifier(name: str, what: str) -> str:
    """Give the SPDX spelling of one licence."""
    with suppress(ValueError):
        if re.fullmatch(r"(?i)(?!LicenseRef)[\w.-]+", name.strip()):
            return canonicalize_license_expression(name)
    raise LedgerError(f"{what}: the license {name!r} is not an SPDX identifier, like CC-BY-4.0")


def on_zenodo(spdx: str) -> str | None:
    """Give Zenodo's name for a licence, or None if Zenodo or the citation file would refuse it."""
    # SPDX has renamed GPL-3.0 and its relatives. The citation file takes either name.
    return next((name.lower() for name in (spdx, f"{spdx}-only") if name in _known()), None)


def url(spdx: str) -> str:
    return f"https://spdx.org/licenses/{spdx}"


@cache
def _known() -> frozenset[str]:
    return frozenset(Path(__file__).with_suffix(".txt").read_text("utf-8").split())
