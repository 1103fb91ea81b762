"""Shares the checks of many entries among workers, so that a shared object is checked once."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from ledger.checks import Check, Status, from_error
from ledger.disk import documents
from ledger.errors import LedgerError, UnavailableError
from ledger.formats.chemistry import codec
from ledger.formats.chemistry.documents import Entry, Integrals, Molecule
from ledger.formats.chemistry.identity import scan_point
from ledger.formats.chemistry.ids import entry_id
from ledger.kinds import Read
from ledger.runtime.executor import Executor
from verifier.chemistry import policy
from verifier.chemistry.findings import PASSING, Findings, numerics, refusal, worst

_Key = tuple[str, ...]
"""The digests of a molecule and its integrals, and perhaps of a Hamiltonian."""


@dataclass
class _Task:
    """A worker checks a problem, or the circuits on a Hamiltonian if the key names one."""

    key: _Key
    known: Findings | None
    entries: dict[str, Entry] = field(default_factory=dict)
    objects: dict[str, bytes] = field(default_factory=dict)


class Verifier:
    """Judges entries by their documents alone. It remembers what it found of shared objects."""

    def __init__(self, executor: Executor | None = None) -> None:
        self._executor = executor or Executor()
        self._shared: dict[_Key, Findings] = {}

    def judge(self, digests: Iterable[str], read: Read) -> dict[str, list[Check]]:
        """Return every check of each entry, by its digest. A check's subject is the entry's id."""
        verdicts: dict[str, list[Check]] = {}
        entries: dict[str, Entry] = {}
        tasks: dict[_Key, _Task] = {}
        for digest in digests:
            subject = digest
            try:
                entry = codec.load(Entry, _fetch(digest, read))
                subject = entry_id(entry, digest)
                self._plan(digest, entry, read, tasks)
                entries[digest], verdicts[digest] = entry, []
            except LedgerError as error:
                verdicts[digest] = [from_error(subject, "documents", error)]

        longest_first = sorted(tasks.values(), key=lambda t: -sum(map(len, t.objects.values())))
        executor = self._executor if len(entries) > 1 else Executor()  # Workers are slow to start.
        own: dict[str, Findings] = {}
        for position, (shared, found) in executor.completed(_run, longest_first, "Checking proofs"):
            own |= found
            if shared is not None:
                self._shared[longest_first[position].key] = shared

        for digest, entry in entries.items():
            subject = entry_id(entry, digest)
            problem = self._shared[entry.molecule_sha256, entry.integrals_sha256]
            checks = [*problem.about(subject), *own[digest].about(subject)]
            unchecked = Check(subject, "recorded-only", Status.NOT_APPLICABLE, policy.RECORDED_ONLY)
            verdicts[digest] = [*dict.fromkeys(checks), unchecked]
        return verdicts

    def require_passed(self, digests: Iterable[str], read: Read) -> dict[str, list[str]]:
        """Return each entry's warnings, or raise unless every check was made and held."""
        verdicts = self.judge(digests, read)
        require_all_passed(check for checks in verdicts.values() for check in checks)
        return {
            digest: [check.detail for check in checks if check.status is Status.WARNING]
            for digest, checks in verdicts.items()
        }

    def breaks(self, digests: Iterable[str], read: Read) -> dict[str, str]:
        """Return a warning for each entry whose active space breaks with the one before it.

        The entries' problems must have passed. Entries that are on no curve are left out.
        """
        entries = {digest: codec.load(Entry, read(digest)) for digest in digests}
        problems = {}
        for entry in {entry.integrals_sha256: entry for entry in entries.values()}.values():
            molecule = codec.load(Molecule, read(entry.molecule_sha256))
            if scan_point(molecule):
                integrals = codec.load(Integrals, read(entry.integrals_sha256))
                problems[entry.integrals_sha256] = molecule, integrals
        if len(problems) < 2:
            return {}
        with numerics():
            from verifier.chemistry.problem import curves

            found = curves.breaks(problems)
        named = {digest: entry.integrals_sha256 for digest, entry in entries.items()}
        return {
            digest: found[integrals] for digest, integrals in named.items() if integrals in found
        }

    def _plan(self, digest: str, entry: Entry, read: Read, tasks: dict[_Key, _Task]) -> None:
        def fetch(*wanted: str | None) -> Mapping[str, bytes]:
            return {each: _fetch(each, read) for each in wanted if each}

        problem = (entry.molecule_sha256, entry.integrals_sha256)
        mapped: _Key = (*problem, entry.hamiltonian_sha256)
        needed = {mapped: fetch(*mapped, entry.circuit_sha256, entry.classical_sha256)}
        if problem not in self._shared and problem not in tasks:
            molecule = codec.load(Molecule, needed[mapped][entry.molecule_sha256])
            needed[problem] = fetch(*problem, molecule.fcidump_sha256)
        for key, objects in needed.items():
            task = tasks.setdefault(key, _Task(key, self._shared.get(key)))
            task.entries[digest] = entry
            task.objects |= objects


def require_all_passed(checks: Iterable[Check]) -> None:
    """Raise an error that names the worst check, unless all of them passed."""
    if unmet := [check for check in checks if check.status not in PASSING]:
        check = worst(unmet)
        error = LedgerError if check.status is Status.FAILED else UnavailableError
        raise error(f"{check.subject}: {check.check} {check.status}: {check.detail}")


def _fetch(digest: str, read: Read) -> bytes:
    """Read an object and check its digest, because verdicts are remembered by digest."""
    data = read(digest)
    policy.require(documents.sha256(data) == digest, f"object {digest} has other bytes")
    return data


def _run(task: _Task) -> tuple[Findings | None, dict[str, Findings]]:
    """Return the findings on the task's shared objects, and on each of its entries."""
    is_problem = len(task.key) == 2
    try:
        with numerics():
            from verifier.chemistry.circuit import checks as circuit
            from verifier.chemistry.problem import checks as problem

            if is_problem:
                return problem.check(task.key[0], task.key[1], task.objects), {}
            return circuit.check(task.entries, task.objects, task.known)
    except LedgerError as error:
        found = refusal(error)
        return (found, {}) if is_problem else (None, dict.fromkeys(task.entries, found))
