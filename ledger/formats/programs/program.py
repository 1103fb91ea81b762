"""A program as it is sent to the evaluator: its text, and nothing of its target."""

import re
from dataclasses import dataclass
from functools import cached_property

from ledger.disk import documents

CELL_SECONDS = 10
"""A program gets this much processor time, unless the user says otherwise."""

PUBLISHED, TOLERANT = RULES = ("published", "tolerant")
"""An answer is read and run by its benchmark's published rules, or as a person would read it."""
PASSED = b'{"passed":true}\n'
"""This describes a trial whose test ran to its end. Only the evaluator can say so."""

_DRAWS = re.compile(r"""["']mpl["']|visualization""")


@dataclass(frozen=True)
class Program:
    code: str
    registers: tuple[int, int, int] | None = None
    """A reference program is given registers of this many qubits, clbits and ancillas."""
    tolerant: bool = False
    """Whether it gets all of Python's builtins and modules, and runs as `__main__`."""

    @property
    def request(self) -> bytes:
        return documents.dump([self.code, self.registers, self.tolerant])

    @cached_property
    def key(self) -> str:
        """Return the digest under which the program's description is kept."""
        return documents.sha256(self.request)

    @property
    def server(self) -> tuple[str, ...]:
        """Return the arguments of the evaluator that is to run it."""
        return ("--drawing",) if self.draws else ()

    @property
    def draws(self) -> bool:
        """Say whether the program seems to draw, so that Matplotlib is worth loading first."""
        return bool(_DRAWS.search(self.code))


@dataclass(frozen=True)
class Trial:
    """One run of a unit test on an answer."""

    preamble: str
    """This is the code of the task's prompt, whose imports and helpers the test may use."""
    code: str
    test: str
    entry_point: str
    seed: int
    modules: tuple[str, ...]
    """The benchmark imports these, so the evaluator does so once, beforehand."""

    @property
    def request(self) -> bytes:
        return documents.dump([self.preamble, self.code, self.test, self.entry_point, self.seed])

    @property
    def key(self) -> str:
        """Return the digest under which the trial's description is kept."""
        return documents.sha256(self.request)

    @property
    def server(self) -> tuple[str, ...]:
        """Return the arguments of the evaluator that is to run it."""
        return ("--tests", *self.modules)


Runnable = Program | Trial
