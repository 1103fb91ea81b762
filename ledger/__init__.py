"""A content-addressed ledger in which every scientific result carries its own proof.

The names here are the public interface. Each loads at first use, so `import ledger` is instant.
"""

from ledger.errors import LedgerError, UnavailableError, UsageError
from ledger.versions import PACKAGE

__version__ = PACKAGE

# Each module of ledger.api, and its public functions. __init__.pyi gives their types.
_PUBLIC = {
    "release.archive": "archive",
    "inspect.browsing": "history query show",
    "programs.compare.comparing": "compare",
    "audit.cosign": "cosign",
    "release.dashboard": "dashboard",
    "release.deposit": "deposit pull_doi",
    "inspect.diff": "diff",
    "chemistry.doctor": "doctor",
    "programs.evaluate": "evaluate",
    "command.recording": "record_command",
    "chemistry.export.exporting": "export_circuit export_hamiltonian",
    "release.freeze": "freeze",
    "record.importing": "import_evidence",
    "record.keys": "authorize_key export_key import_key list_keys new_key revoke_key rotate_key",
    "chemistry.leaderboard.boards": "leaderboard",
    "audit.proofs": "prove",
    "record.recording": "add init retract",
    "programs.replay.replaying": "replay",
    "audit.reproduce": "reproduce",
    "inspect.retrieval": "get restore",
    "chemistry.run.producing": "run",
    "programs.run_model.asking": "run_model",
    "chemistry.score": "score",
    "chemistry.submit": "submit",
    "release.sync": "pull push",
    "audit.verify": "verify",
    "inspect.why": "why",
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
