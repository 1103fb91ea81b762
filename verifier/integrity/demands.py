"""What a user can demand of a release's signers and history, beyond its integrity."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ledger.checks import Check, Status, any_failed, attempt, from_error
from ledger.disk import documents
from ledger.disk.files import existing
from ledger.errors import LedgerError
from ledger.release import cosignatures, location
from ledger.release.archives import bag
from ledger.release.location import PathLike
from ledger.signing.keys import PublicKey
from ledger.store import log
from verifier.integrity import history, roles
from verifier.integrity import trust as trust_rules
from verifier.integrity.inspection import Part


@dataclass(frozen=True)
class Demands:
    """The values of `--trust`, `--threshold`, `--since` and the options on co-signatures."""

    trusted: Sequence[PublicKey] | None = None
    threshold: int | None = None
    since: Path | None = None
    cosignatures: Sequence[Path] = ()
    cosignature_level: str | None = None


@dataclass(frozen=True)
class Signer:
    """A key that signed, and in which role. `trusted` is None if the user named no keys."""

    key: PublicKey
    role: str
    trusted: bool | None
    level: str | None = None
    """This is the level at which an auditor's co-signature counts."""


def weakest_level(signers: Sequence[Signer]) -> str | None:
    """Give the lowest level at which an auditor signed, or None if none did."""
    levels = {signer.level for signer in signers}
    return next((level for level in trust_rules.LEVELS if level in levels), None)


def read_trust(trust: PathLike | Sequence[PathLike] | None) -> list[PublicKey] | None:
    """Read the public keys in the given files, or give None if the user named none."""
    if trust is None:
        return None
    from ledger.signing import keyfiles

    given = [trust] if isinstance(trust, str | os.PathLike) else trust
    return [key for path in given for key in keyfiles.read_public(existing(path))]


def check_demands(parts: Sequence[Part], demands: Demands) -> tuple[list[Check], list[Signer]]:
    """Prove that the signers, the auditors and the history meet the demands; list who signed."""
    checks, signers, top = list[Check](), list[Signer](), parts[0]
    for part in parts:
        trust = trust_rules.Trust(demands.trusted, part.signatures.authority)
        keys = list(dict.fromkeys(part.signatures.signers))
        aside = roles.bystanders(part, trust)
        signers += [
            Signer(k, "bystander" if k in aside else "author", trust.covers(k)) for k in keys
        ]
        keys = [key for key in keys if key not in aside]
        if packer := roles.packer(part):
            signers.append(Signer(packer, "packer", trust.covers(packer)))
            checks += roles.check_packer(part.subject, packer, trust)
        if demands.trusted is not None or not any_failed(part.checks):
            checks += trust_rules.check_signers(part.subject, keys, trust)
    trust = trust_rules.Trust(demands.trusted, top.signatures.authority)
    vouching, shallow = list(top.signatures.vouching[:1]), list[PublicKey]()
    least = demands.cosignature_level or "integrity"
    for path in demands.cosignatures:
        try:
            cosignature = cosignatures.open_verified(documents.read_bytes(path), path.name)
        except LedgerError as error:
            checks.append(from_error(str(path), "cosignature", error))
            continue
        check = trust_rules.check_cosignature(
            str(path), cosignature, top.manifest_sha256, trust, least
        )
        key, level = cosignature.key, trust_rules.level_of(cosignature)
        checks.append(check)
        if check.status is not Status.FAILED:
            signers.append(Signer(key, "auditor", trust.covers(key), level))
        if check.status is Status.OK:
            (shallow if level == "integrity" else vouching).append(key)
    if demands.threshold:
        checks += _check_threshold(top.subject, vouching, shallow, demands, trust)
    if demands.since:
        checks += _check_since(parts, demands.since)
    return checks, signers


def _check_threshold(
    subject: str,
    vouching: Sequence[PublicKey],
    shallow: Sequence[PublicKey],
    demands: Demands,
    trust: trust_rules.Trust,
) -> list[Check]:
    """Count the keys, and warn if the count needs the `shallow` auditors, who checked no result."""

    def counting(keys: Sequence[PublicKey]) -> Check:
        test = partial(trust_rules.require_threshold, keys, demands.threshold or 1, trust)
        return attempt(subject, "threshold", test)

    check = counting([*vouching, *shallow])
    if demands.cosignature_level or check.status is counting(vouching).status:
        return [check]
    detail = (
        "it is met only with a co-signature at level integrity, which checked no result: "
        "demand more with --cosignature-level"
    )
    return [check, Check(subject, "threshold", Status.WARNING, detail)]


def _check_since(parts: Sequence[Part], since: Path) -> list[Check]:
    old = location.inside(since) / log.CHECKPOINT if since.is_dir() else since
    if bag.is_archive(since):
        with bag.opened(since) as folder:
            old, signed = since, documents.read_bytes(folder / bag.SNAPSHOT / log.CHECKPOINT)
    else:
        signed = documents.read_bytes(old)
    return [
        attempt(part.subject, "since", partial(history.extends, part.history, signed, str(old)))
        for part in parts
        if part.history
    ] or [Check(parts[0].subject, "since", Status.SKIPPED, "it does not hold a whole log")]
