"""A program as it is sent to the evaluator: its text, and nothing of its target."""

import re
from dataclasses import dataclass

from ledger.disk import documents

CELL_SECONDS = 10
"""A program gets this much processor time, unless the user says otherwise."""

_DRAWS = re.compile(r"""["']mpl["']|visualization""")


@dataclass(frozen=True)
class Program:
    code: str
    registers: tuple[int, int, int] | None = None
    """A reference program is given registers of this many qubits, clbits and ancillas."""

    @property
    def request(self) -> bytes:
        return documents.dump([self.code, self.registers])

    @property
    def draws(self) -> bool:
        """Say whether the program seems to draw, so that Matplotlib is worth loading first."""
        return bool(_DRAWS.search(self.code))
