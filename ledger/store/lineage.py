"""Which records stand, and what each rests on. No I/O."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from ledger import records
from ledger.records import Record


class Lineage:
    def __init__(self, history: Sequence[Record]) -> None:
        self.history = history
        self.retractions = {r.parameters["record"]: r for r in history if r.step == records.RETRACT}
        """By the digest of the record that each retracts."""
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
        """The makers of a file under that very name; or else one maker, by choice an `add`.

        Unrelated steps can make equal bytes, such as an empty file, and must not be drawn in.
        """
        makers = self.made_by(digest)
        named = [m for m in makers if m.outputs.get(name) == digest != m.inputs.get(name)]
        return named or sorted(makers, key=lambda maker: maker.step != records.ADD)[:1]

    def with_ancestors(self, chosen: Iterable[Record]) -> list[Record]:
        found = {record.index: record for record in chosen}
        pending, seen = list(found.values()), set[tuple[str, str]]()
        while pending:
            for file in set(pending.pop().inputs.items()) - seen:
                seen.add(file)
                fresh = [maker for maker in self.suppliers(*file) if maker.index not in found]
                found |= {maker.index: maker for maker in fresh}
                pending += fresh
        return [found[index] for index in sorted(found)]

    def dependents(self, digest: str) -> list[Record]:
        """The live records that made or used an object, and all that rest on their outputs."""
        tainted, found = {digest}, []
        for record in self.live:
            if not tainted.isdisjoint(record.inputs.values()):
                tainted.update(record.outputs.values())
                found.append(record)
            elif digest in record.outputs.values():
                found.append(record)
        return found


def unsupported(standing: Sequence[Record]) -> dict[int, list[str]]:
    """The records that do not trace back to sources among these, each with the inputs it lacks.

    Support spreads forward from records with no inputs, so a cycle cannot hold itself up.
    """
    lacking = {record.index: set(record.inputs.values()) for record in standing if record.inputs}
    users = defaultdict(list)
    for record in standing:
        for digest in lacking.get(record.index, ()):
            users[digest].append(record)
    ready = [record for record in standing if not record.inputs]
    while ready:
        for digest in ready.pop().outputs.values():
            for user in users.pop(digest, ()):
                lacking[user.index].remove(digest)
                if not lacking[user.index]:
                    ready.append(user)
    return {index: sorted(digests) for index, digests in lacking.items() if digests}
