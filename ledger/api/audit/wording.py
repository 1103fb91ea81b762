"""Says in words how the results and numbers of a run stand, and what the run did not do."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence

from ledger.checks import Standing
from ledger.output.text import count
from ledger.results import Row
from verifier.engine.links import REPLAYS
from verifier.engine.survey import ADDED, Rated, Survey

_MOST_LINES = 10
_MOST_NAMES = 3


def standing_lines(results: Sequence[Rated], numbers: Sequence[Row]) -> Iterator[str]:
    """Count the standings, and name the weakest link of each result or number that has one."""
    rated: list[tuple[str, Row]] = [(each.id, each.link.facts()) for each in results]
    yield from _tally("result", [row for _, row in rated])
    yield from _tally("number", numbers)
    rated = [(number["name"], number) for number in numbers] + rated
    rated += [(name, link.facts()) for each in results for name, link in each.outputs.items()]
    groups = defaultdict(list)
    for name, row in rated:
        standing, link = Standing(row["standing"]), row["weakest_link"]
        own = link.removeprefix(f"{name}: ")
        # What is merely not checked, or not replayed, is for the last line to say.
        if standing.rank < Standing.REPLAYED.rank and not own.startswith("it was not"):
            why = f"weakest link: {link}" if own == link else own
            groups[standing.rank, standing, why].append(name)
    lines = [
        f"  {standing}: {_some(names)} ({why})"
        for (_, standing, why), names in sorted(groups.items(), key=lambda group: group[0][0])
    ]
    yield from _first_of(lines)


def replay_lines(survey: Survey) -> Iterator[str]:
    """Name all that a replay passed over, with the reasons."""
    by_reason = defaultdict(list)
    for name, reason in survey.not_replayed:
        by_reason[reason].append(name)
    if len(set(by_reason.get(ADDED, ()))) > 1:
        by_reason["they are added files"] = by_reason.pop(ADDED)
    yield from _first_of([f"Not replayed: {_some(n)}: {why}." for why, n in by_reason.items()])


def extent(survey: Survey, numbers: Sequence[Row], *, is_signed: bool) -> str:
    """Give the sentence that ends a report: what was shown, and what was not done."""
    recomputed = [number for number in numbers if "matches" in number]
    clauses, full = [], survey.level != "integrity"
    if recomputed:
        source = "the signed records" if is_signed else "the unsigned files"
        clauses.append(f"{_follow(recomputed)} from {source}")
    elif numbers:
        clauses.append(f"{_were(len(numbers), 'number')} not recomputed")
    behind = len(recomputed) if not full else 0
    results = survey.behind_numbers if behind else survey.results
    steps = sum(not each.has_proof for each in results)
    if full:
        if unchecked := sum(each.link.standing is Standing.UNCHECKED for each in results):
            clauses.append(f"{_were(unchecked, 'result')} left unchecked")
    elif proofs := len(results) - steps:
        clauses.append(f"{_were(proofs, 'result', behind)} not checked (add --full)")
    elif numbers and not recomputed:
        clauses[-1] += " (add --full)"
    if survey.level in REPLAYS:
        clauses.append(_replayed(survey))
    elif steps:
        clauses.append(f"{_were(steps, 'step', behind)} not replayed (add --mode strict)")
    sentence = "; ".join(clauses)
    return f"{sentence[:1].upper()}{sentence[1:]}." if clauses else ""


def _follow(recomputed: Sequence[Row]) -> str:
    """Say how many numbers follow from something. Of the others, no more is known here."""
    sound = (n for n in recomputed if n["matches"] and n["standing"] != Standing.UNSOUND)
    follow, total = sum(n.get("reads_evidence") is not False for n in sound), len(recomputed)
    if total == 1:
        return "the number follows" if follow else "the number was not shown to follow"
    if not follow:
        return f"none of the {total:,} numbers was shown to follow"
    some = "" if follow == total else f"{follow:,} of the "
    return f"{some}{total:,} numbers {'follows' if follow == 1 else 'follow'}"


def _replayed(survey: Survey) -> str:
    passed_over = {name for name, reason in survey.not_replayed if reason != ADDED}
    done, partly = len(survey.replayed), len(passed_over.intersection(survey.replayed))
    total = done + len(passed_over) - partly
    if not done:
        return f"{_were(total, 'step')} not replayed" if total else "no step was replayed"
    if total == done:
        clause = f"{_were(done, 'step')} replayed"
    else:
        clause = f"{done:,} of the {total:,} steps {'was' if done == 1 else 'were'} replayed"
    if partly == done:
        return f"{clause}, but only in part"
    return f"{clause}, {partly:,} of them only in part" if partly else clause


def _tally(noun: str, rows: Sequence[Row]) -> Iterator[str]:
    found = Counter(row["standing"] for row in rows)
    if counts := [f"{found[each]:,} {each}" for each in reversed(Standing) if found[each]]:
        yield f"Standing of {count(len(rows), noun)}: {', '.join(counts)}."


def _were(number: int, noun: str, behind: int = 0) -> str:
    """Give a subject with its verb. `behind` counts the numbers that the sentence has named."""
    subject = count(number, noun)
    if behind:
        subject = f"the {noun if number == 1 else subject} behind {'it' if behind == 1 else 'them'}"
    return f"{subject} {'was' if number == 1 else 'were'}"


def _some(names: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(names))
    more = len(distinct) - _MOST_NAMES
    return ", ".join(distinct[:_MOST_NAMES]) + (f" and {more:,} more" if more > 0 else "")


def _first_of(lines: Sequence[str]) -> list[str]:
    more = len(lines) - _MOST_LINES
    last = [f"  And {more:,} more: see --format json."] if more > 0 else []
    return [*lines[:_MOST_LINES], *last]
