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
    yield from _first_of([f"Not replayed: {_some(n)}: {why}." for why, n in by_reason.items()])


def extent(survey: Survey, numbers: Sequence[Row], *, is_signed: bool) -> str:
    """Give the sentence that ends a report: what was shown, and what was not done."""
    recomputed = [number for number in numbers if "matches" in number]
    sound = [n for n in recomputed if n["matches"] and n["standing"] != Standing.UNSOUND]
    follow = [number for number in sound if number.get("reads_evidence") is not False]
    clauses, full = [], survey.level != "integrity"
    if recomputed:
        some = "" if len(follow) == len(recomputed) else f"{len(follow):,} of "
        verb = "follows" if 1 in (len(follow), len(recomputed)) else "follow"
        source = "the signed records" if is_signed else "its unsigned files"
        clauses.append(f"{some}{count(len(recomputed), 'number')} {verb} from {source}")
    elif numbers:
        clauses.append(f"{_were(len(numbers), 'number')} not recomputed")
    is_behind = bool(recomputed) and not full
    results = survey.behind_numbers if is_behind else survey.results
    steps = [each for each in results if not each.has_proof]
    if full:
        if unchecked := sum(each.link.standing is Standing.UNCHECKED for each in results):
            clauses.append(f"{_were(unchecked, 'result')} left unchecked")
    elif proofs := len(results) - len(steps):
        behind = f" behind {'it' if len(recomputed) == 1 else 'them'}"
        which = f"the {_were(proofs, 'result', behind)}" if is_behind else _were(proofs, "result")
        clauses.append(f"{which} not checked (add --full)")
    elif numbers and not recomputed:
        clauses[-1] += " (add --full)"
    if survey.level in REPLAYS:
        clauses.append(f"{_were(len(survey.replayed), 'step')} replayed")
        passed_over = {name for name, reason in survey.not_replayed if reason != ADDED}
        if others := len(passed_over.difference(survey.replayed)):
            clauses[-1] += f", and {others:,} {'was' if others == 1 else 'were'} not"
        if partly := len(passed_over.intersection(survey.replayed)):
            clauses[-1] += f" ({partly:,} only in part)"
    elif steps:
        clauses.append(f"{_were(len(steps), 'step')} not replayed (add --mode strict)")
    sentence = "; ".join(clauses)
    return f"{sentence[:1].upper()}{sentence[1:]}." if clauses else ""


def _tally(noun: str, rows: Sequence[Row]) -> Iterator[str]:
    found = Counter(row["standing"] for row in rows)
    if counts := [f"{found[each]:,} {each}" for each in reversed(Standing) if found[each]]:
        yield f"Standing of {count(len(rows), noun)}: {', '.join(counts)}."


def _were(number: int, noun: str, place: str = "") -> str:
    return f"{count(number, noun)}{place} {'was' if number == 1 else 'were'}"


def _some(names: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(names))
    more = len(distinct) - _MOST_NAMES
    return ", ".join(distinct[:_MOST_NAMES]) + (f" and {more:,} more" if more > 0 else "")


def _first_of(lines: Sequence[str]) -> list[str]:
    more = len(lines) - _MOST_LINES
    return [*lines[:_MOST_LINES], *([f"  And {more:,} more: see --format json."] * (more > 0))]
