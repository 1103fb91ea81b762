"""Holds frozen numbers against the records that they claim to follow from."""

import math
import re
import tempfile
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ledger import sql
from ledger.checks import Check, Standing, Status, from_error
from ledger.errors import LedgerError, UnavailableError
from ledger.kinds import Mode, Number
from ledger.release import numbers
from ledger.release.numbers import Outcome
from ledger.results import Row
from ledger.store import rows
from verifier.engine import damage, inheriting
from verifier.engine.freezes import Freeze
from verifier.engine.inheriting import Outcomes, Reading
from verifier.engine.judging import Case
from verifier.engine.links import Cause, Link, weakest
from verifier.engine.standing import Standings
from verifier.numbers.readings import reconsider

_LITERAL = re.compile(r"(?<![\w.])(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?(?!\w)")
_COMPARISON = re.compile(rf"(?:[<>=]|\blimit|\bbetween|\band)\s*-?{_LITERAL.pattern}", re.I)
"""A value may well be a bound of the rows that it is taken from."""
_ROUNDING = 1e-9
"""A relative change this small comes from floating point, even if every digit is printed."""


@dataclass(frozen=True)
class Recomputed:
    """A frozen number, what its query gives now, and how it stands."""

    number: Number
    frozen: Any
    computed: numbers.Computed | None
    check: Check
    link: Link
    reading: Reading
    labels: Sequence[str] = ()

    def row(self) -> Row:
        return {
            **numbers.describe(self.number),
            "frozen": self.frozen,
            "recomputed": self.computed and self.computed.value,
            "matches": self.check.status in (Status.OK, Status.WARNING),
            "reads_evidence": self.computed and self.computed.reads_evidence,
            "labels": list(self.labels),
            **self.link.facts(),
        }

    def doubts(self, mode: Mode | None, retracted: Status) -> Iterator[Check]:
        """Report what weakens the number, unless a check of its evidence has already failed."""
        name, link = self.number.name, self.link
        if link.cause in (Cause.RETRACTED, Cause.CIRCULAR):
            yield Check(name, "evidence", retracted, f"it rests on what is retracted ({link})")
        elif link.cause is Cause.DOUBTED:
            detail = f"it depends on what is {link.standing} ({link})"
            yield Check(name, "evidence", Status.WARNING, detail)
        elif link.cause is Cause.UNREPEATABLE and mode:
            yield Check(name, mode, Status.SKIPPED, f"no replay can confirm it ({link})")


@dataclass
class Recomputer:
    """Recomputes the numbers of a log's freezes, and each distinct query only once."""

    case: Case
    standings: Standings
    _memo: numbers.Memo = field(default_factory=dict)

    def check(self, freeze: Freeze) -> list[Check]:
        """Prove that each frozen number is what its query gives."""
        outcomes = self._outcomes(freeze)
        old = {name: check for name, (check, _) in self._old_readings(freeze, outcomes).items()}
        return [
            old.get(number.name) or self._verdict(freeze, number, outcomes[number.name])
            for number in freeze.frozen.numbers
        ]

    def rate(self, freeze: Freeze, wanted: Collection[str] | None = None) -> list[Recomputed]:
        """Check all the numbers of a freeze, or the wanted ones, and give each its standing."""
        frozen, evidence = freeze.frozen, self._evidence(freeze)
        chosen = [n for n in frozen.numbers if wanted is None or n.name in wanted]
        outcomes = self._outcomes(freeze, wanted)
        every = {*rows.layout(evidence.kinds), *(table.name.lower() for table in frozen.tables)}
        readings = {
            n.name: inheriting.reading(
                n.sql, _tables(n, outcomes[n.name], every), frozen, evidence, self.standings
            )
            for n in chosen
        }
        found = {name: inheriting.from_files(r, self.standings) for name, r in readings.items()}
        computed = {k: v for k, v in readings.items() if isinstance(outcomes[k], numbers.Computed)}

        def again(names: Collection[str], without: Collection[int]) -> Outcomes:
            return self._compute(freeze, names, without)

        for name, link in inheriting.from_rows(computed, outcomes, self.standings, again).items():
            found[name].append(link)
        labels = inheriting.labels(computed, outcomes, evidence, again)
        for name, partial, link in self._around_damage(freeze, outcomes, readings):
            outcomes[name] = partial
            found[name].append(link)
        rated, old = [], self._old_readings(freeze, outcomes)
        for number in chosen:
            name, outcome = number.name, outcomes[number.name]
            check, outcome = old.get(name) or (self._verdict(freeze, number, outcome), outcome)
            own = [*freeze.faults, *self._own_links(number, check, outcome)]
            empty = Link(Standing.RECORDED, name, "the tables that it reads are empty")
            link = weakest([*found[name], *own] or [empty])
            value = None if isinstance(outcome, LedgerError) else outcome
            read, said = readings[name], labels.get(name, ())
            rated.append(Recomputed(number, frozen.values[name], value, check, link, read, said))
        return rated

    def records_behind(self, rated: Sequence[Recomputed]) -> set[int]:
        """Give the indexes of all the records on which some of these numbers may rest."""
        lineage, readings = self.case.lineage, [each.reading for each in rated]
        files = {digest for read in readings for digest in read.files.values()}
        roots = [record for read in readings for record in read.records]
        roots += [maker for digest in files for maker in lineage.made_by(digest)]
        return {record.index for record in lineage.with_ancestors(roots)}

    def _evidence(self, freeze: Freeze) -> numbers.Evidence:
        seen = self.case.lineage.history[: freeze.snapshot.log_size]
        selected = frozenset(freeze.snapshot.records)
        case = self.case
        return numbers.Evidence(seen, selected, case.kinds, case.objects, freeze.snapshot.tables)

    def _compute(
        self, freeze: Freeze, names: Collection[str] | None, without: Collection[int] = ()
    ) -> Outcomes:
        chosen = [n for n in freeze.frozen.numbers if names is None or n.name in names]
        tables, evidence = freeze.frozen.tables, self._evidence(freeze)
        evidence = replace(evidence, selected=evidence.selected.difference(without))
        with tempfile.TemporaryDirectory(prefix="ledger-") as scratch:
            return numbers.compute(chosen, tables, evidence, Path(scratch), memo=self._memo)

    def _outcomes(self, freeze: Freeze, names: Collection[str] | None = None) -> dict[str, Outcome]:
        outcomes = dict(self._compute(freeze, names))
        if unknown := self._evidence(freeze).unknown_kinds:
            # A missing kind may have tables of its own, and rows in those of the others.
            shared = self._result_tables() - {table.name.lower() for table in freeze.frozen.tables}
            missing = UnavailableError(f"it may need the kind {min(unknown)}, which is missing")
            for number in (n for n in freeze.frozen.numbers if n.name in outcomes):
                is_error = isinstance(outcomes[number.name], LedgerError)
                if is_error or sql.mentioned(number.sql, shared):
                    outcomes[number.name] = missing
        return outcomes

    def _old_readings(
        self, freeze: Freeze, outcomes: Outcomes
    ) -> dict[str, tuple[Check, numbers.Computed]]:
        chosen = [number for number in freeze.frozen.numbers if number.name in outcomes]
        frozen, evidence = replace(freeze.frozen, numbers=chosen), self._evidence(freeze)
        with tempfile.TemporaryDirectory(prefix="ledger-") as scratch:
            return reconsider(frozen, outcomes, evidence, Path(scratch))

    def _result_tables(self) -> set[str]:
        return rows.layout(self.case.kinds).keys() - rows.HISTORY.keys()

    def _around_damage(
        self, freeze: Freeze, outcomes: Outcomes, readings: dict[str, Reading]
    ) -> list[tuple[str, numbers.Computed, Link]]:
        """Find the numbers that still match when the rows that damage hides are left out."""
        damaged = self.case.damaged
        stopped = [
            name
            for name, outcome in outcomes.items()
            if isinstance(outcome, LedgerError) and damage.is_about(str(outcome), damaged)
        ]
        hidden = {
            record.index: record.label
            for name in stopped
            for record in readings[name].records
            if self.standings.of_record(record).cause is Cause.DAMAGED
            or any(digest in damaged for digest in record.outputs.values())
        }
        if not hidden:
            return []
        reason = "its rows cannot be read, and the number matches without them"
        link = Link(Standing.UNCHECKED, hidden[min(hidden)], reason)
        return [
            (name, outcome, link)
            for name, outcome in self._compute(freeze, stopped, hidden).items()
            if isinstance(outcome, numbers.Computed)
            and numbers.agree(freeze.frozen.values[name], outcome.value, 0)
        ]

    def _own_links(self, number: Number, check: Check, outcome: Outcome) -> list[Link]:
        if check.status is Status.FAILED:
            is_echo = damage.is_about(check.detail, self.case.damaged)
            cause = Cause.DAMAGED if is_echo else Cause.FAILED
            return [Link(Standing.UNSOUND, check.subject, check.detail, cause)]
        if isinstance(outcome, LedgerError):
            return [Link(Standing.UNCHECKED, check.subject, check.detail)]
        if not outcome.reads_evidence or _is_typed_in(number, outcome.value):
            return [Link(Standing.RECORDED, check.subject, check.detail)]
        return []

    def _verdict(self, freeze: Freeze, number: Number, outcome: Outcome) -> Check:
        if isinstance(outcome, LedgerError):
            return from_error(number.name, "number", outcome)
        own = {table.name.lower() for table in freeze.frozen.tables}
        posing = _tables(number, outcome, (self._result_tables() & own) - {rows.RESULTS})
        status, detail = _compare(number, freeze.frozen.values[number.name], outcome, posing)
        return Check(number.name, "number", status, detail)


def _tables(number: Number, outcome: Outcome, among: Collection[str]) -> list[str]:
    """Name the tables that a query reads or, if it could not run, that it may read."""
    if isinstance(outcome, LedgerError):
        return sql.mentioned(number.sql, sorted(among))
    return sorted(outcome.tables.intersection(among))


def _compare(
    number: Number, value: Any, outcome: numbers.Computed, posing: Sequence[str]
) -> tuple[Status, str]:
    both = f"frozen as {numbers.brief(value)}, recomputed as {numbers.brief(outcome.value)}"
    if not numbers.agree(value, outcome.value, number.tolerance):
        return Status.FAILED, f"{both}: they differ"
    is_exact = numbers.agree(value, outcome.value, 0)
    if not is_exact and not _prints_alike(number, value, outcome.value):
        return Status.FAILED, f"{both}: its ±{number.tolerance} changes the printed digits"
    if not outcome.reads_evidence:
        return Status.WARNING, "its query reads no evidence, so the match shows nothing"
    if _is_typed_in(number, outcome.value):
        return Status.WARNING, "its value is typed in its query, so the match may show nothing"
    if not is_exact:
        return Status.WARNING, f"{both}: equal only within its ±{number.tolerance}"
    if posing:
        detail = f"its table {posing[0]} is the author's file, not the checked results of that name"
        return Status.WARNING, detail
    return Status.OK, f"{number.name} = {numbers.brief(value)}"


def _is_typed_in(number: Number, value: Any) -> bool:
    """Tell whether a query spells out its own value. Small and round ones occur by chance."""
    if type(value) not in (int, float) or len(f"{abs(value):g}".replace(".", "").strip("0")) < 2:
        return False
    return abs(value) in map(float, _LITERAL.findall(_COMPARISON.sub("", number.sql)))


def _prints_alike(number: Number, one: Any, other: Any) -> bool:
    return numbers.prints_alike(number, one, other) or _is_rounding(one, other)


def _is_rounding(one: Any, other: Any) -> bool:
    if isinstance(one, dict):
        cells = ([cell for row in table["rows"] for cell in row] for table in (one, other))
        return all(map(_is_rounding, *cells))
    return one == other or (type(one) is float and math.isclose(one, other, rel_tol=_ROUNDING))
