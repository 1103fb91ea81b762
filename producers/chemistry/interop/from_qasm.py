"""Reads a stranger's OpenQASM in a process of its own, which a limit or a crash can end.

A few lines of nested definitions, or one large register, would exhaust any parser.
"""

import re

from ledger.disk import documents
from ledger.errors import LedgerError
from ledger.formats.chemistry.documents import MAX_GATES
from ledger.runtime import confinement
from producers.chemistry.interop.reading import Reading

MAX_BYTES = 8 * 2**20
MAX_STATEMENTS = MAX_GATES + 1000
MEMORY = 2 * 2**30
BASE_SECONDS = 10
STATEMENTS_A_SECOND = 500

_WORKER = "producers.chemistry.interop.qasm_worker"
_COMMENT = re.compile(r'"[^"\n]*"|//[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)
_HEADER = re.compile(r"\s*OPENQASM\s+([23])(?:\.[0-9]+)?\s*;")
# Version 3 may leave out its version line, and version 2 may not.
_ONLY_IN_VERSION_3 = re.compile(r'\bqubit\b|\$[0-9]|"stdgates\.inc"')


def read_qasm(data: bytes, what: str) -> Reading:
    """Read an OpenQASM 2 or 3 file. Error messages call the file `what`."""
    version, program = prepare(data, what)
    seconds = BASE_SECONDS + program.count(";") // STATEMENTS_A_SECOND
    limits = confinement.Limits(seconds, MEMORY, cpu_time=True)
    replies, ending = confinement.run(_WORKER, (version, program), Reading, limits)
    if ending == "late":
        raise LedgerError(f"{what} was not read within the limit of {seconds} s of CPU time")
    if ending == "crashed":
        raise LedgerError(
            f"{what} crashed the reader: it nests too deeply, or has a register too large for the "
            f"limit of {MEMORY // 2**30} GiB"
        )
    (reply,) = replies
    if isinstance(reply, LedgerError):
        raise type(reply)(f"{what}: {reply}")
    return reply


def prepare(data: bytes, what: str) -> tuple[int, str]:
    """Return the language's version, and the text without comments but with all its lines."""
    text = re.sub(r"\r\n?", "\n", documents.decode(data, what))
    program = _COMMENT.sub(
        lambda found: found[0] if found[0][0] == '"' else " " + "\n" * found[0].count("\n"), text
    )
    header = _HEADER.match(program)
    if not header and ("OPENQASM" in program.upper() or not _ONLY_IN_VERSION_3.search(program)):
        raise LedgerError(f"{what} must start with 'OPENQASM 2.0;' or 'OPENQASM 3.0;'")
    if (statements := program.count(";")) > MAX_STATEMENTS:
        raise LedgerError(f"{what} has {statements:,} statements; the limit is {MAX_STATEMENTS:,}")
    return int(header[1]) if header else 3, program
