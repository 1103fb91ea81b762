"""The user's private keys, kept in their configuration folder and never in a ledger.

The key NAME is the OpenSSH file `NAME`, mode 0600, beside its public half `NAME.pub`.
"""

import re
from pathlib import Path

import platformdirs
from filelock import FileLock

from ledger.disk import documents, files
from ledger.errors import UsageError
from ledger.signing import keyfiles
from ledger.signing.keys import PublicKey, SigningKey

DEFAULT = "default"

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}")


def folder() -> Path:
    return platformdirs.user_config_path("artifact-ledger") / "keys"


def stored() -> dict[str, PublicKey]:
    return {
        path.stem: PublicKey.from_openssh(documents.read_text(path))
        for path in sorted(folder().glob("*.pub"))
        if path.with_suffix("").exists()
    }


def locate(key: str | Path) -> Path:
    """Find the file of a key that is given by its stored name or by its path."""
    named = [folder() / key] if _NAME.fullmatch(str(key)) else []
    for path in [*named, Path(key).expanduser()]:
        if path.is_file():
            return path
    raise UsageError(f"no key is named {key}, and there is no such file: see ledger keys list")


def store(name: str, key: SigningKey, passphrase: bytes | None = None) -> Path:
    if not _NAME.fullmatch(name):
        raise UsageError(f"a key's name is letters, digits, - and _, unlike {name!r}")
    if not _create(name, key, passphrase):
        raise UsageError(f"a key named {name} exists, and is never replaced: choose a name")
    return folder() / name


def make_default() -> bool:
    """Make the default key unless it exists, and tell whether it was made."""
    return not (folder() / DEFAULT).exists() and _create(DEFAULT, SigningKey(), None)


def _create(name: str, key: SigningKey, passphrase: bytes | None) -> bool:
    folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(folder() / ".lock"):
        if (folder() / name).exists():
            return False
        files.write(folder() / f"{name}.pub", f"{key.public.openssh}\n".encode())
        files.write(folder() / name, keyfiles.private_bytes(key, passphrase), mode=0o600)
    return True
