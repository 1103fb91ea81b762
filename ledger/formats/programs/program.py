"""A program as it is sent to the evaluator: its text, and nothing of its target."""

import re
from dataclasses import dataclass

from ledger.disk import documents

CELL_SECONDS = 10
"""The processor time that a program gets, unless the user says otherwise."""

_DRAWS = re.compile(r"""["']mpl["']|visualization""")


@dataclass(frozen=True)
class Program:
    code: str
    registers: tuple[int, int, int] | None = None
    """Only for a reference: the qubits, clbits and ancillas in the registers that it is given."""

    @property
    def request(self) -> bytes:
        return documents.dump([self.code, self.registers])

    @property
    def draws(self) -> bool:
        """Whether it is worth loading Matplotlib beforehand. Any program may still load it."""
        return bool(_DRAWS.search(self.code))
