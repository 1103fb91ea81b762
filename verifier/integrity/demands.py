"""What a user can demand of a release's signers and history, beyond its integrity."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ledger.api.audit.reports import Signer
from ledger.checks import Check, Status, attempt, from_error
from ledger.disk import documents
from ledger.disk.files import existing
from ledger.errors import LedgerError
from ledger.release import cosignatures as cosigning
from ledger.release import location
from ledger.release.archives import bag
from ledger.release.location import PathLike
from ledger.signing.keys import PublicKey
from ledger.store import log
from verifier.integrity import history
from verifier.integrity import trust as trust_rules
from verifier.integrity.inspection import Part


@dataclass(frozen=True)
class Demands:
    trusted: Sequence[PublicKey] | None
    threshold: int | None
    since: Path | None
    cosignatures: Sequence[Path]


def read_trust(trust: PathLike | Sequence[PathLike] | None) -> list[PublicKey] | None:
    if trust is None:
        return None
    from ledger.signing import keyfiles

    given = [trust] if isinstance(trust, str | os.PathLike) else trust
    return [key for path in given for key in keyfiles.read_public(existing(path))]


def check_signers(
    parts: Sequence[Part], trusted: Sequence[PublicKey] | None, signers: list[Signer]
) -> list[Check]:
    """Also adds each signer to `signers`."""
    checks = []
    for part in parts:
        trust, keys = trust_rules.Trust(trusted, part.authority), list(dict.fromkeys(part.signers))
        signers += [Signer(key, "author", trust.covers(key)) for key in keys]
        if trusted is not None or not any(c.status is Status.FAILED for c in part.checks):
            checks += trust_rules.check_signers(part.subject, keys, trust)
    return checks


def check_demands(parts: Sequence[Part], demands: Demands, signers: list[Signer]) -> list[Check]:
    checks, top = check_signers(parts, demands.trusted, signers), parts[0]
    trust = trust_rules.Trust(demands.trusted, top.authority)
    vouching = list(top.vouching[:1])
    for path in demands.cosignatures:
        try:
            cosignature = cosigning.open_verified(documents.read_bytes(path), path.name)
        except LedgerError as error:
            checks.append(from_error(str(path), "cosignature", error))
            continue
        check = trust_rules.check_cosignature(str(path), cosignature, top.manifest_sha256, trust)
        checks.append(check)
        if check.status is not Status.FAILED:
            signers.append(Signer(cosignature.key, "auditor", trust.covers(cosignature.key)))
        vouching += [cosignature.key] * (check.status is Status.OK)
    if threshold := demands.threshold:
        checks.append(
            attempt(
                top.subject,
                "threshold",
                lambda: trust_rules.require_threshold(vouching, threshold, trust),
            )
        )
    if demands.since:
        checks += _check_since(parts, demands.since)
    return checks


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
