"""A content-addressed ledger in which every scientific result carries its own proof.

The names here are the public interface. Each loads at first use, so `import ledger` is instant.
"""

from ledger.errors import LedgerError, UnavailableError, UsageError
from ledger.versions import PACKAGE

__version__ = PACKAGE

# Each module of ledger.api, and its public functions. __init__.pyi gives their types.
_PUBLIC = {
    "release.archive": "archive",
    "browsing": "history query show",
    "programs.compare": "compare",
    "audit.cosign": "cosign",
    "release.dashboard": "dashboard",
    "release.deposit": "deposit pull_doi",
    "diff": "diff",
    "chemistry.doctor": "doctor",
    "programs.evaluate": "evaluate",
    "exec": "record_command",
    "chemistry.export": "export_circuit export_hamiltonian",
    "release.freeze": "freeze",
    "importing": "import_evidence",
    "keys": "authorize_key export_key import_key list_keys new_key revoke_key rotate_key",
    "chemistry.leaderboard": "leaderboard",
    "audit.proofs": "prove",
    "recording": "add init retract",
    "programs.replay": "replay",
    "audit.reproduce": "reproduce",
    "retrieval": "get restore",
    "chemistry.run": "run",
    "programs.run_model": "run_model",
    "chemistry.score": "score",
    "chemistry.submit": "submit",
    "release.sync": "pull push",
    "audit.verify": "verify",
    "why": "why",
}
_HOMES = {name: module for module, names in _PUBLIC.items() for name in names.split()}

__all__ = ["LedgerError", "UnavailableError", "UsageError"]
__all__ += _HOMES


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'ledger' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f"ledger.api.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
