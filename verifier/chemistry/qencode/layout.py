"""How a QEncode entry file is recognised, and the names under which an imported one is stored."""

import re
from pathlib import Path

from ledger.disk import documents

VERSION = "qencode-policy/1"
IMPORT_STEP = "qencode/import"
ENTRY_FILE, VERDICT_FILE = "entry.json", "verdict.json"
TIE_CHECK = "determinants"
OUTPUTS = {ENTRY_FILE: "qencode-entry", VERDICT_FILE: "qencode-verdict"}
"""The schema of each output of an import."""

_NAME = re.compile(r"_v[34](_[a-z]+)*__sha256_[0-9a-f]{16}\.json$")
_MARKS = (b'"entry_hash_sha256"', b'"qubit_hamiltonian"')


def resembles_entry(path: Path) -> bool:
    """Say whether a file has an entry's name or an entry's keys, even if it is damaged."""
    if _NAME.search(path.name):
        return True
    if not path.is_file() or path.stat().st_size > documents.MAX_BYTES:
        return False
    data = path.read_bytes()
    is_object = data[:256].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{")
    return is_object and b'"schema_version"' in data and any(mark in data for mark in _MARKS)
