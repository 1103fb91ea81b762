"""What a verification found, arranged for the page."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from ledger.checks import Check, Standing, Status
from ledger.results import Row
from ledger.store.objects import DIGEST

LEVELS = {
    "integrity": "Digests and any signatures. No result's proof was checked.",
    "full": "Digests and any signatures, and each result against its evidence.",
    "strict": "All of level full, and each step run again and compared.",
    "certification": "All of level full, and each result made again from its start.",
}

_STANDINGS = {
    Standing.UNSOUND: "It failed, or is retracted, or rests on something that is",
    Standing.UNCHECKED: "A check applies, and was not made",
    Standing.RECORDED: "It is signed, and nothing more is shown at this level",
    Standing.REPLAYED: "Running it again gave the same",
    Standing.PROVEN: "The verifier checked it by another route",
}

_NO_PROOF = ("number", "subject")
"""Checks that may bear a result's id, and show nothing of its proof."""

# A passing check's own words can hold digits that vary by machine, and the page must not.
_MEANINGS = {
    "files": "Every listed file has its size and digest, and no other file is present",
    "signature": "The manifest's signature is valid",
    "log": "The list of records has the Merkle root that the checkpoint states",
    "checkpoint": "An active key signed the checkpoint",
    "snapshot": "The snapshot holds exactly what its signed log says",
    "records": "Each record is signed by a key that was active at its place in the log",
    "bag": "The archive's own files are as its signed manifests list them",
    "lineage": "Every input traces back to a source, and records agree with their documents",
    "schemas": "Each stored document fits its schema",
    "tables": "The stored tables follow from the signed records",
    "number": "A frozen number is recomputed from the evidence",
    "strict": "A step, run again on its stored inputs, gives the same result",
    "certification": "A result, made again from its start, earns the same tier",
}


@dataclass(frozen=True)
class Group:
    """All the checks of one name: what they show, and how many ended in each status."""

    name: str
    meaning: str
    tally: Mapping[str, int]


def by_check(checks: Iterable[Check], meanings: Mapping[str, str]) -> list[Group]:
    """Group the checks by name. `meanings` are those that the kinds give for their own checks."""
    grouped, groups = defaultdict(list), []
    for check in checks:
        grouped[check.check].append(check)
    for name, found in grouped.items():
        details, counts = {check.detail for check in found}, tally(found)
        own_words = details.pop() if len(details) == 1 else ""
        meaning = _MEANINGS.get(name) or meanings.get(name, own_words)
        groups.append(Group(name, meaning if counts[Status.OK] else own_words, counts))
    return groups


@dataclass(frozen=True)
class Rung:
    """The results and numbers that have one standing, each as its name and its weakest link."""

    standing: Standing
    meaning: str
    results: Sequence[tuple[str, str]]
    numbers: Sequence[tuple[str, str]]


def by_standing(
    results: Sequence[Row], numbers: Sequence[Row], plain: Callable[[str], str]
) -> list[Rung]:
    """Group results and numbers by standing, the weakest first. `plain` takes out local paths."""

    def having(standing: Standing, rows: Sequence[Row]) -> list[tuple[str, str]]:
        found = (row for row in rows if row["standing"] == standing)
        return [(plain(row["name"]), plain(row["weakest_link"])) for row in found]

    rungs = [
        Rung(s, text, having(s, results), having(s, numbers)) for s, text in _STANDINGS.items()
    ]
    return [rung for rung in rungs if rung.results or rung.numbers]


@dataclass(frozen=True)
class Origin:
    """A table that a number reads, what it holds, and the steps behind it, the earliest first."""

    table: str
    content: str
    steps: Sequence[str]


def for_scripts(results: Sequence[Row], checks: Sequence[Check], groups: Sequence[Group]) -> Row:
    """Give the sections' scripts each result's checks, and the faults of steps and of files."""
    by_subject = defaultdict(list)
    for check in checks:
        by_subject[check.subject].append(check)
    faults = [check for check in checks if check.status is Status.FAILED]
    names = {result["name"] for result in results}

    def described(result: Row) -> Row:
        # The check of files has the whole release as its subject, and names what a fault affects.
        name = result["name"]
        suspects = faults if result["standing"] == Standing.UNSOUND else ()
        shared = [c for c in suspects if c.subject not in names and name in c.detail]
        own = sorted([*shared, *by_subject[name]], key=lambda c: c.status is not Status.FAILED)
        return {key: result[key] for key in ("standing", "weakest_link")} | {
            "passed": list(dict.fromkeys(c.check for c in own if c.status is Status.OK)),
            "others": [c.facts() for c in own if c.status is not Status.OK],
        }

    return {
        "results": {result["name"]: described(result) for result in results},
        "meanings": {group.name: group.meaning for group in groups},
        "faults": {
            name: f"{fault.check}: {fault.detail}"
            for fault in reversed(faults)
            for name in (fault.subject, *DIGEST.findall(f"{fault.subject} {fault.detail}"))
        },
    }


def tally(checks: Iterable[Check]) -> dict[str, int]:
    counts = Counter(check.status for check in checks)
    return {status.value: counts[status] for status in Status}


def verdicts(checks: Iterable[Check]) -> dict[str, str]:
    """Say whether each subject that a check could apply to is failed, unchecked or verified."""
    found: defaultdict[str, set[Status]] = defaultdict(set)
    for check in checks:
        if check.status is not Status.NOT_APPLICABLE and check.check not in _NO_PROOF:
            found[check.subject].add(check.status)
    return {subject: _verdict(statuses) for subject, statuses in found.items()}


def _verdict(statuses: set[Status]) -> str:
    if Status.FAILED in statuses:
        return "failed"
    return "unchecked" if Status.SKIPPED in statuses else "verified"
