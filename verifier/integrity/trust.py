"""Decides whose signatures count. It reads no file.

1. A trusted key's whole chain of rotations is trusted, since both keys sign each rotation.
   Authorising a key lets it write, but lends it no trust.
2. Under a list of trusted keys, every signer of a record, checkpoint, manifest or co-signature must
   be trusted, and whatever is unsigned fails. `roles.py` excuses packers and bystanders.
3. A threshold counts chains, among the manifest's signer and the auditors whose checks all passed.
   A key that the log revoked or rotated away vouches for nothing.
4. A reader may demand a level of the co-signatures. A replay with a looser tolerance than the
   default counts only as `full`.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from ledger.checks import Check, Status
from ledger.errors import LedgerError
from ledger.kinds import Options
from ledger.output.text import count
from ledger.release.cosignatures import Cosignature
from ledger.signing.keys import PublicKey
from ledger.store.authority import Authority

LEVELS = {
    "integrity": "it checked digests and signatures only",
    "full": "it checked each result, and replayed nothing",
    "certification": "it made the results again, to the same grade",
    "strict": "it replayed the steps",
}
"""The levels of a co-signature, the weakest first."""


@dataclass(frozen=True)
class Trust:
    """The keys that the user trusts, and the log's account of which keys are one signer."""

    keys: Collection[PublicKey] | None
    authority: Authority

    def covers(self, key: PublicKey) -> bool | None:
        """Say whether a key is trusted, or give None if the user named no keys."""
        if self.keys is None:
            return None
        return self.authority.identity(key) in map(self.authority.identity, self.keys)


def check_signers(subject: str, signers: Collection[PublicKey], trust: Trust) -> list[Check]:
    """Prove that every signer is trusted. If no keys were named, only warn of what is unsigned."""
    if trust.keys is None:
        if signers:
            return []
        detail = "it is unsigned: its files match their list, but nobody vouches for the list"
        return [Check(subject, "signature", Status.WARNING, detail)]
    faults = [f"{key.id} signed it, and is not trusted" for key in signers if not trust.covers(key)]
    if not signers:
        faults = ["it has no valid signature, so no trusted key vouches for it"]
    if faults:
        return [Check(subject, "trust", Status.FAILED, fault) for fault in faults]
    return [Check(subject, "trust", Status.OK, "every signer is trusted")]


def level_of(cosignature: Cosignature) -> str:
    """Give the level at which a co-signature counts."""
    level: str = cosignature.audit["level"]
    is_loose = cosignature.audit["tolerance"] > Options.tolerance
    return "full" if is_loose and level != "integrity" else level


def check_cosignature(
    subject: str,
    cosignature: Cosignature,
    manifest_sha256: str | None,
    trust: Trust,
    least: str = "integrity",
) -> Check:
    """Prove that an auditor vouched for this very manifest, at the level, with a valid key."""
    key, audit, level = cosignature.key, cosignature.audit, level_of(cosignature)
    who = f"{audit['auditor']} ({key.id})" if audit["auditor"] else key.id
    tenure = trust.authority.tenures.get(key)
    if cosignature.manifest_sha256 != manifest_sha256:
        fault = f"it vouches for another release, whose manifest is {cosignature.manifest_sha256}"
    elif tenure and tenure.ended:
        fault = f"{who} signed it with a key that record {tenure.until} had {tenure.ended}"
    elif trust.covers(key) is False:
        fault = f"{who} signed it, and is not trusted"
    elif list(LEVELS).index(level) < list(LEVELS).index(least):
        fault = f"{who} signed it at level {level}, and not {least}: {LEVELS[level]}"
    else:
        status = Status.OK if audit["result"] == "passed" else Status.WARNING
        detail = f"{who} verified it at level {level} on {audit['time']}: {audit['result']}"
        if audit["warnings"]:
            detail += f", with {count(len(audit['warnings']), 'warning')}"
        if "standing" in audit:
            detail += f"; the weakest standing was {audit['standing']}"
        return Check(subject, "cosignature", status, detail)
    return Check(subject, "cosignature", Status.FAILED, fault)


def require_threshold(vouching: Iterable[PublicKey], threshold: int, trust: Trust) -> str:
    """Prove that at least `threshold` distinct trusted signers vouch for the release."""
    chains = {trust.authority.identity(key) for key in vouching if trust.covers(key)}
    detail = f"{count(len(chains), 'trusted key')} vouched for it, and {threshold} must"
    if len(chains) < threshold:
        raise LedgerError(detail)
    return detail
