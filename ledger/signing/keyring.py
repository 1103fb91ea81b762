"""The user's private keys, kept in their configuration folder and never in a ledger.

The key NAME is the OpenSSH file `NAME`, mode 0600, beside its public half `NAME.pub`.
`revoked.d/` has a file for each key that the user revoked. Such a key signs nothing more, in any
ledger, except the rotation that replaces it.
"""

import itertools
import os
import re
from collections.abc import Collection
from pathlib import Path

import platformdirs
from filelock import FileLock

from ledger.disk import documents, files
from ledger.errors import UsageError
from ledger.output.progress import note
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


def choose(named: str | os.PathLike[str] | None, accepted: Collection[PublicKey] = ()) -> Path:
    """Find the key to sign with: the named one, or one that a ledger accepts, or the default.

    The default may not exist yet. If it was revoked, the newest key that was not takes its place.
    """
    if named := named or os.environ.get("LEDGER_KEY"):
        return locate(Path(named))
    keys = stored()
    sound = [name for name, key in keys.items() if not is_revoked(key)]
    if fitting := [name for name in [*sound, *keys] if keys[name] in accepted]:
        return folder() / (DEFAULT if DEFAULT in fitting and DEFAULT in sound else fitting[0])
    if DEFAULT not in keys or DEFAULT in sound:
        return folder() / DEFAULT
    if sound:
        return max((folder() / name for name in sound), key=lambda path: path.stat().st_mtime_ns)
    names = (f"{DEFAULT}-{number}" for number in itertools.count(2))
    return folder() / next(name for name in names if name not in keys)


def signing_key(path: Path) -> SigningKey:
    """Read the key that `choose` found, and make it if it is new. Refuse one that was revoked."""
    if not path.exists() and _create(path.name, SigningKey(), None):
        note(f"Made a signing key in {folder()}. Keep it private, and back it up.")
    key = keyfiles.read_private(path)[0]
    if is_revoked(key.public):
        reason = documents.read_text(_revocation(key.public)).strip()
        raise UsageError(
            f"you revoked the key {key.public.id} ({reason}), so it signs nothing more: "
            "give another with --key, or replace it in this ledger with ledger keys rotate"
        )
    return key


def is_revoked(key: PublicKey) -> bool:
    return _revocation(key).exists()


def mark_revoked(key: PublicKey, reason: str) -> None:
    folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    files.write(_revocation(key), f"{reason}\n".encode())


def _revocation(key: PublicKey) -> Path:
    return folder() / "revoked.d" / key.raw.hex()


def _create(name: str, key: SigningKey, passphrase: bytes | None) -> bool:
    folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(folder() / ".lock"):
        if (folder() / name).exists():
            return False
        files.write(folder() / f"{name}.pub", f"{key.public.openssh}\n".encode())
        files.write(folder() / name, keyfiles.private_bytes(key, passphrase), mode=0o600)
    return True
