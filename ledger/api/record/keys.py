"""The user's keys, and the records that say which keys may write to a ledger."""

from pathlib import Path

from ledger import records
from ledger.api.workspace import Workspace
from ledger.disk import files
from ledger.disk.files import existing
from ledger.errors import UsageError
from ledger.records import Record
from ledger.release.location import PathLike
from ledger.results import Listing, Outcome
from ledger.signing import keyfiles, keyring
from ledger.signing.keys import PublicKey, SigningKey


def new_key(name: str = keyring.DEFAULT, *, passphrase: bool = False) -> Outcome:
    """Make and store a signing key. A passphrase comes from LEDGER_KEY_PASSPHRASE, or a prompt."""
    secret = keyfiles.ask_passphrase(Path(name), new=True) if passphrase else None
    key = SigningKey()
    return _stored("Made", name, key.public, keyring.store(name, key, secret))


def import_key(path: PathLike, *, name: str = keyring.DEFAULT) -> Outcome:
    """Copy an OpenSSH or PEM Ed25519 private key to your keys. It keeps its passphrase."""
    key, passphrase = keyfiles.read_private(existing(path))
    return _stored("Imported", name, key.public, keyring.store(name, key, passphrase))


def export_key(
    key: PathLike | None = None,
    *,
    private: bool = False,
    pem: bool = False,
    out: PathLike | None = None,
    ledger: PathLike | None = None,
) -> Outcome:
    """Give the public key, which `--trust` accepts, or write the private key to a new file."""
    path, own = Workspace(ledger, key).key_path, keyring.stored()
    if not path.exists() and len(own) != 1:
        choice = f"name one of {', '.join(own)}" if own else "make one with ledger keys new"
        raise UsageError(f"you have no default key: {choice}")
    if not path.exists():
        path = keyring.locate(next(iter(own)))
    if private and not out:
        raise UsageError("a private key is never printed: give --out FILE")
    if out and Path(out).exists():
        raise UsageError(f"{out} exists, and is not replaced")
    public = own.get(path.name) if path.parent == keyring.folder() else None
    if private or not public:
        secret, passphrase = keyfiles.read_private(path)
        public = secret.public
    text = public.pem if pem else f"{public.openssh}\n"
    if out and private:
        files.write(Path(out), keyfiles.private_bytes(secret, passphrase, pem=pem), mode=0o600)
    elif out:
        files.write(Path(out), text.encode())
    lines = [f"Wrote {out}."] if out else text.splitlines()
    return Outcome(lines, {"key": public.id, "public_key": public.openssh})


def list_keys(*, ledger: PathLike | None = None) -> Listing:
    """List your keys and the ledger's keys, and say whether each may write to the ledger."""
    workspace = Workspace(ledger)
    tenures = workspace.source.log.authority.tenures if workspace.exists else {}
    own = {key: name for name, key in keyring.stored().items()}
    rows = [
        {
            "name": own.get(key),
            "key": key.id,
            "in_ledger": tenures[key].ended or "active" if key in tenures else "no",
        }
        for key in dict.fromkeys([*own, *tenures])
    ]
    return Listing("keys", rows)


def authorize_key(
    public_key: PathLike, *, ledger: PathLike | None = None, key: PathLike | None = None
) -> Outcome:
    """Let another key write to the ledger. That does not make anyone trust it."""
    workspace = Workspace(ledger, key)
    other = _public(public_key, workspace)
    [record] = workspace.append([records.housekeeping(records.AUTHORIZE, key=other.openssh)])
    return _recorded(f"{other.id} may now write to this ledger", other, record)


def rotate_key(
    new: PathLike | None = None, *, ledger: PathLike | None = None, key: PathLike | None = None
) -> Outcome:
    """Replace the signing key with another, by default a new one. Both keys sign the record."""
    workspace = Workspace(ledger, key)
    with workspace.locked():
        if workspace.key_path.exists():  # Even a revoked key may sign its own replacement.
            workspace.key = keyfiles.read_private(workspace.key_path)[0]
        workspace.require_writable()
        if new:
            successor = keyring.signing_key(keyring.locate(Path(new)))
        else:
            successor = SigningKey()
            name = f"rotated-{successor.public.raw[:4].hex()}"
            keyring.store(name, successor, keyfiles.read_private(workspace.key_path)[1])
        old, public = workspace.key.public, successor.public
        step = records.housekeeping(records.ROTATE, old=old.openssh, key=public.openssh)
        [record] = workspace.append([step], successor=successor)
    return _recorded(f"{public.id} takes the place of {old.id}", public, record)


def revoke_key(
    public_key: PathLike,
    *,
    reason: str,
    ledger: PathLike | None = None,
    key: PathLike | None = None,
) -> Outcome:
    """Stop a key from writing to the ledger. What it signed earlier stays valid until retracted.

    On this machine the key then signs nothing more, in any ledger.
    """
    if not reason.strip():
        raise UsageError("a revocation needs a reason")
    workspace = Workspace(ledger, key)
    revoked = _public(public_key, workspace)
    tenure = workspace.source.log.authority.tenures.get(revoked)
    if tenure and tenure.ended == "revoked" and not keyring.is_revoked(revoked):
        # The record came from another machine, or a crash fell between it and this mark.
        return _marked(revoked, _revocation_of(revoked, workspace))
    others = [k for k in workspace.source.log.authority.active if k != revoked]
    usable = [name for name, stored in keyring.stored().items() if stored in others]
    if not key and usable and workspace.key_path.name not in usable:
        workspace = Workspace(ledger, usable[0])
    step = records.housekeeping(records.REVOKE, key=revoked.openssh, reason=reason)
    [record] = workspace.append([step])
    return _marked(revoked, record)


def _marked(revoked: PublicKey, record: Record) -> Outcome:
    keyring.mark_revoked(revoked, record.parameters["reason"])
    return _recorded(f"{revoked.id} is revoked", revoked, record)


def _revocation_of(key: PublicKey, workspace: Workspace) -> Record:
    log = workspace.source.log
    return next(
        record
        for record in map(log.record, log.authority.key_records)
        if record.step == records.REVOKE and PublicKey.from_openssh(record.parameters["key"]) == key
    )


def _public(given: PathLike, workspace: Workspace) -> PublicKey:
    """Find a public key by its stored name, its fingerprint in the ledger, or its file."""
    known = keyring.stored() | {key.id: key for key in workspace.source.log.authority.tenures}
    if str(given) in known:
        return known[str(given)]
    found = keyfiles.read_public(existing(given))
    if len(found) > 1:
        raise UsageError(f"{given} holds {len(found)} keys, not one")
    return found[0]


def _stored(verb: str, name: str, key: PublicKey, path: Path) -> Outcome:
    facts = {"name": name, "key": key.id, "public_key": key.openssh, "path": str(path)}
    return Outcome([f"{verb} the key {name}, {key.id}, in {path}."], facts)


def _recorded(change: str, key: PublicKey, record: Record) -> Outcome:
    facts = {"key": key.id, "public_key": key.openssh, "record": record.digest}
    return Outcome([f"{change} (record {record.index})."], facts)
