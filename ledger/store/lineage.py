"""Works out which records are live, meaning not retracted, and what each of them rests on."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from ledger import records
from ledger.records import Record


class Lineage:
    def __init__(self, history: Sequence[Record]) -> None:
        self.history = history
        self.retractions = {r.parameters["record"]: r for r in history if r.step == records.RETRACT}
        """Each retraction is filed under the digest of the record that it retracts."""
        self.live = [record for record in history if record.digest not in self.retractions]
        self._makers: dict[str, tuple[Record, ...]] = {}
        repeated: defaultdict[str, list[Record]] = defaultdict(list)
        for record in self.live:
            alone = (record,)  # Shared, since a million objects may have one maker each.
            for digest in set(record.outputs.values()):
                if self._makers.setdefault(digest, alone) is not alone:
                    repeated[digest].append(record)
        for digest, others in repeated.items():
            self._makers[digest] += tuple(others)

    def made_by(self, digest: str) -> Sequence[Record]:
        return self._makers.get(digest, ())

    def suppliers(self, name: str, digest: str) -> Sequence[Record]:
        """Return the records that made a file under this name; or else one maker, an `add` if any.

        Unrelated steps can make equal bytes, such as an empty file, and must not be drawn in.
        """
        makers = self.made_by(digest)
        named = [m for m in makers if m.outputs.get(name) == digest != m.inputs.get(name)]
        return named or sorted(makers, key=lambda maker: maker.step != records.ADD)[:1]

    def with_ancestors(self, chosen: Iterable[Record]) -> list[Record]:
        return ancestry(chosen, lambda digests: self)

    def dependents(self, digest: str) -> list[Record]:
        """Return the live records that made or used an object, and all that rest on them."""
        tainted, found = {digest}, []
        for record in self.live:
            if not tainted.isdisjoint(record.inputs.values()):
                tainted.update(record.outputs.values())
                found.append(record)
            elif digest in record.outputs.values():
                found.append(record)
        return found


def ancestry(chosen: Iterable[Record], look_up: Callable[[list[str]], Lineage]) -> list[Record]:
    """Return the records and all that they rest on. `look_up` finds the makers of some digests."""
    found = fresh = {record.index: record for record in chosen}
    seen = set[tuple[str, str]]()
    while wanted := {file for record in fresh.values() for file in record.inputs.items()} - seen:
        seen |= wanted
        known = look_up(sorted({digest for _, digest in wanted}))
        fresh = {maker.index: maker for file in wanted for maker in known.suppliers(*file)}
        found |= fresh
    return [found[index] for index in sorted(found)]


def unsupported(live: Sequence[Record], given: Iterable[str] = ()) -> dict[int, list[str]]:
    """Find the records that do not trace back to raw inputs, each with the inputs that it lacks.

    Support spreads forward from records with no inputs, and from the digests that are `given`, so
    a cycle cannot hold itself up.
    """
    known = set(given)
    lacking = {record.index: {*record.inputs.values()} - known for record in live if record.inputs}
    users = defaultdict(list)
    for record in live:
        for digest in lacking.get(record.index, ()):
            users[digest].append(record)
    ready = [record for record in live if not lacking.get(record.index)]
    while ready:
        for digest in ready.pop().outputs.values():
            for user in users.pop(digest, ()):
                lacking[user.index].remove(digest)
                if not lacking[user.index]:
                    ready.append(user)
    return {index: sorted(digests) for index, digests in lacking.items() if digests}
