"""Checks integrals that were given in an FCIDUMP file. Whether the file is right is unknown."""

import re

import numpy as np

from ledger.disk import documents
from ledger.errors import LedgerError
from ledger.formats.chemistry.documents import Integrals
from verifier.chemistry import policy
from verifier.chemistry.findings import Caution
from verifier.chemistry.policy import require
from verifier.chemistry.problem.determinants import target_block


def check(data: bytes, integrals: Integrals) -> str:
    """Prove that the integrals are the file's, and that `hf_ha` is ⟨start|H|start⟩."""
    parts = re.split(r"&END|\$END|/", documents.decode(data, "the FCIDUMP").upper(), maxsplit=1)
    require(len(parts) == 2, "the FCIDUMP's header has no end")
    unrestricted = re.search(r"\bI?UHF\s*=\s*(1|\.?T)", parts[0])
    require(not unrestricted, "the FCIDUMP holds unrestricted integrals")
    header = dict(re.findall(r"\b(NORB|NELEC|MS2)\s*=\s*(\d{1,9})", parts[0]))
    alpha, beta = integrals.alpha_electrons, integrals.beta_electrons
    stated = {"NORB": integrals.active_orbitals, "NELEC": alpha + beta, "MS2": alpha - beta}
    for key, value in stated.items():
        require(int(header.get(key, 0)) == value, f"the FCIDUMP's {key} is not {value}")

    stored = np.array([integrals.core_ha, *integrals.one_body, *integrals.two_body])
    given = np.zeros_like(stored)
    for line in filter(str.strip, parts[1].splitlines()):
        value_ha, place = _parse(line, integrals)
        if place is not None:
            given[place] = value_ha
    fault = "the integrals are not the FCIDUMP's"
    policy.require_small(np.abs(given - stored).max(), policy.INTEGRALS_HA, fault)
    start_ha = integrals.core_ha + target_block(integrals).diagonal()[0]
    policy.require_close("the start energy", integrals.hf_ha, start_ha, policy.INTEGRALS_HA)
    return Caution("given, not derived: the integrals are an FCIDUMP's, with no geometry to check")


def _parse(line: str, integrals: Integrals) -> tuple[float, int | None]:
    """Return a line's value and its place among the integrals. An orbital energy has none."""
    fault = f"the FCIDUMP has the line {line[:80]!r}"
    try:
        text, *indices = line.split()
        value = float(text.replace("D", "E"))
        p, q, r, s = map(int, indices)
    except ValueError as error:
        raise LedgerError(fault) from error
    count = sum(index != 0 for index in (p, q, r, s))
    used = (p, q, r, s)[:count]
    require(count != 3 and all(1 <= i <= integrals.active_orbitals for i in used), fault)
    if count == 4:
        return value, 1 + len(integrals.one_body) + _pair(_pair(p - 1, q - 1), _pair(r - 1, s - 1))
    return value, {0: 0, 1: None, 2: 1 + _pair(p - 1, q - 1)}[count]


def _pair(p: int, q: int) -> int:
    return max(p, q) * (max(p, q) + 1) // 2 + min(p, q)
