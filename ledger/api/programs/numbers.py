"""Chooses the numbers that `freeze` freezes for a benchmark when no suite file lists any."""

from collections.abc import Iterator, Sequence

from ledger.formats.programs import descriptions, steps, tables
from ledger.formats.programs.cells import VERDICTS
from ledger.kinds import Number, Read
from ledger.records import Record
from verifier.programs import metrics

_LABELS = {metric.count: metric.label for metric in reversed(metrics.METRICS)}
_LABELS |= {name: f"{metric.label}, as a fraction" for name, metric in metrics.RATES.items()}
_ORDERED = ("ordered_count", "ordered_rate", "parameter_count", "parameter_rate")
_EQUIVALENCE = {n for m in metrics.METRICS if m.section == "equivalence" for n in (m.count, m.rate)}
_BY_MODEL = ", ".join(
    f"{metrics.COUNTS[name]} as {name}" for name in ("cells", *(f"{v}_count" for v in VERDICTS))
)


def defaults(records: Sequence[Record], read: Read) -> Iterator[Number]:
    """Yield the default numbers. With several benchmarks, each name ends in its benchmark's id."""
    imported = [record for record in records if record.step == steps.TABULATE]
    replays = [record for record in records if record.step == steps.REPLAY]
    for record in imported:
        suffix = f"_{_as_name(record)}" if len(imported) > 1 else ""
        archived = [replay for replay in replays if steps.is_archived_replay(replay, record)]
        yield from _of_benchmark(record, archived, suffix, read)
    for replay in replays:
        query = _by_model(_own("cells", replay), _examined(replay))
        description = f"A replay's verdicts under the {steps.rules_of(replay)} rules, by model"
        yield Number(_as_name(replay), query, description, table=True)


def _of_benchmark(
    record: Record, replays: Sequence[Record], suffix: str, read: Read
) -> Iterator[Number]:
    found = {name: tables.stored(record, name, read) for name in ("cells", "prompts", "repeats")}
    with metrics.database(found) as connection:
        summary = metrics.summary(connection)
    whole = [r for r in replays if len(tables.stored(r, "cells", read)) == summary["cells"]]
    for name, expression in metrics.EXPRESSIONS.items():
        judged = record
        if name in _EQUIVALENCE and (examined := [r for r in whole if _examined(r)]):
            judged = examined[-1]
        elif summary[name] is None:
            if name not in _ORDERED or not whole:
                continue
            judged = whole[-1]
        cells = f"{_own('cells', judged)} join {_own('prompts', record)} using (prompt_id)"
        description = _LABELS[name] if judged is record else f"{_LABELS[name]}, from a replay"
        digits = 4 if name in metrics.RATES else None
        yield Number(name + suffix, f"select {expression} from {cells}", description, digits=digits)
    yield Number(
        f"target_signatures{suffix}",
        f"select count(distinct target) from {_own('prompts', record)}",
        "Distinct targets among the prompts",
    )
    query = _by_model(_own("cells", record))
    yield Number(f"by_model{suffix}", query, "The frozen verdicts, by model", table=True)
    query = metrics.SPLITS.format(source_rows=_own("source_rows", record)).strip()
    yield Number(f"splits{suffix}", query, "Rows, source files and targets by split", table=True)
    if found["repeats"]:
        query = metrics.REPEATABILITY.format(repeats=_own("repeats", record)).strip()
        description = "Each model's signature rate over the repeated runs"
        yield Number(f"repeatability{suffix}", query, description, table=True, digits=4)


def _own(table: str, record: Record) -> str:
    return f"(select * from {table} where record = {record.index})"


def _examined(replay: Record) -> bool:
    return descriptions.NAME in replay.outputs


def _by_model(cells: str, equivalence: bool = False) -> str:
    sixth = f", {metrics.COUNTS['equivalent_count']} as equivalent_count" if equivalence else ""
    return f"select model, {_BY_MODEL}{sixth} from {cells} group by model order by model"


def _as_name(record: Record) -> str:
    return steps.subject(record).replace("-", "_")
