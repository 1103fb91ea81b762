"""Writes VERIFY.md, which tells how to check a snapshot without this tool."""

from collections.abc import Iterable

from ledger import records
from ledger.disk.packaged import TEMPLATES
from ledger.records import Record
from ledger.signing.keys import PublicKey
from ledger.store import objects


def render(history: Iterable[Record], freeze: Record, signer: PublicKey) -> bytes:
    """Write the guide. If the signer took over from other keys, it leads from those to this one."""
    guide = (TEMPLATES / "VERIFY.md").read_text("utf-8")
    guide = guide.replace("FREEZE_RECORD", objects.place(freeze.digest))
    rotations = {_key(r, "key"): r for r in history if r.step == records.ROTATE}
    first, chain = signer, list[str]()
    while rotation := rotations.get(first):
        chain.insert(0, objects.place(rotation.digest))
        first = _key(rotation, "old")
    if chain:
        further = (TEMPLATES / "VERIFY-rotated.md").read_text("utf-8")
        guide += further.replace("ROTATIONS", " ".join(chain)).replace("FIRST_KEY", first.openssh)
    return guide.encode()


def _key(rotation: Record, name: str) -> PublicKey:
    return PublicKey.from_openssh(rotation.parameters[name])
