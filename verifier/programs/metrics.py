"""Every metric of a benchmark, defined once in SQL: for checks, reports and frozen numbers.

A relation of cells has `model`, `prompt_id`, the six verdicts and `identifiable`. A total that
its cells do not all carry is NULL, never 0.
"""

import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec.json

from ledger import sql
from ledger.formats.programs.cells import COMPONENTS
from ledger.formats.programs.tables import COLUMNS, Tables

Summary = dict[str, Any]
"""This is a row of an SQL result: counts and rates by name, with the columns grouped by."""


def _count(condition: str, known: str = "") -> str:
    counted = f"count(*) filter ({condition})"
    return f"case when bool_and({known}) then {counted} end" if known else counted


_ASSEMBLY, _IDENTIFIED = "assembly is not null", "identifiable is not null"
_EXAMINED = "equivalent is not null or equivalence_method is not null or not execution"
COUNTS = {
    "models": "count(distinct model)",
    "prompts": "count(distinct prompt_id)",
    "cells": "count(*)",
    "execution_count": _count("execution"),
    "assembly_count": _count("assembly", _ASSEMBLY),
    "signature_count": _count("signature"),
    "ordered_count": _count("ordered", "ordered is not null or not execution"),
    "parameter_count": _count("parameter", "parameter is not null or not execution"),
    "equivalent_count": _count("equivalent", _EXAMINED),
    "not_equivalent_count": _count("execution and not equivalent", _EXAMINED),
    "equivalence_undecided_count": _count("execution and equivalent is null", _EXAMINED),
    "only_measurements_differ_count": _count("only_measurements_differ", _EXAMINED),
    "equivalent_without_signature_count": _count("equivalent and not signature", _EXAMINED),
    "signature_without_equivalence_count": _count("signature and not equivalent", _EXAMINED),
    "es_gap_count": _count("execution and not signature"),
    "execution_to_assembly_attrition_count": _count("execution and not assembly", _ASSEMBLY),
    "as_gap_count": f"{_count('assembly', _ASSEMBLY)} - {_count('signature')}",
    "assembly_without_signature_count": _count("assembly and not signature", _ASSEMBLY),
    "signature_without_assembly_count": _count("signature and not assembly", _ASSEMBLY),
    "identifiable_cells": _count("identifiable", _IDENTIFIED),
    "identifiable_execution_count": _count("identifiable and execution", _IDENTIFIED),
    "identifiable_signature_count": _count("identifiable and signature", _IDENTIFIED),
    "identifiable_disagreement_count": _count(
        "identifiable and execution and not signature", _IDENTIFIED
    ),
}


@dataclass(frozen=True)
class Metric:
    section: str
    key: str
    """This is the `metric_key` in CSV output, spelled as pqid-bench spells it."""
    label: str
    count: str
    rate: str = ""
    denominator: str = "cells"


def _share(section: str, key: str, label: str, stem: str, denominator: str = "cells") -> Metric:
    return Metric(section, key, label, f"{stem}_count", f"{stem}_rate", denominator)


def _diagnostic(key: str, label: str) -> Metric:
    return _share("diagnostic", key, label, key)


def _of_equivalence(key: str, label: str) -> Metric:
    return _share("equivalence", key, label, key)


METRICS = (
    Metric("scope", "models", "Models", "models"),
    Metric("scope", "prompts", "Prompts", "prompts"),
    Metric("scope", "cells", "Cells", "cells"),
    _share("primary", "execution", "Executed", "execution"),
    _share("primary", "assembly_admissibility", "Assembled", "assembly"),
    _share("primary", "reference_signature", "Signature matches", "signature"),
    _share("primary", "ordered_structure", "Ordered matches", "ordered"),
    _share("primary", "parameter_aware_structure", "Parameter-aware matches", "parameter"),
    _diagnostic("es_gap", "ES-gap (executed minus signature)"),
    _diagnostic("execution_to_assembly_attrition", "Executed but not assembled"),
    _diagnostic("as_gap", "AS-gap (assembled minus signature)"),
    _diagnostic("assembly_without_signature", "Assembled without the signature"),
    _diagnostic("signature_without_assembly", "Signature without assembly"),
    Metric("diagnostic", "as_gap_share_of_es_gap", "AS-gap's share of the ES-gap",
           "as_gap_count", "as_gap_share_of_es_gap", "es_gap_count"),
    Metric("diagnostic", "ersd", "Wrong among the executed",
           "es_gap_count", "executable_signature_disagreement_rate", "execution_count"),
    Metric("identifiable", "identifiable_cells", "Identifiable cells", "identifiable_cells"),
    _share("identifiable", "identifiable_execution", "Identifiable and executed",
           "identifiable_execution", "identifiable_cells"),
    _share("identifiable", "identifiable_reference_signature", "Identifiable, signature matches",
           "identifiable_signature", "identifiable_cells"),
    Metric("identifiable", "structural_hallucination", "Identifiable, wrong among the executed",
           "identifiable_disagreement_count", "structural_hallucination_rate",
           "identifiable_execution_count"),
    _of_equivalence("equivalent", "Equivalent to the reference"),
    _of_equivalence("not_equivalent", "Executed, and not equivalent"),
    _of_equivalence("equivalence_undecided", "Executed, and equivalence undecided"),
    _of_equivalence("only_measurements_differ", "Differing only in the measurements"),
    _of_equivalence("equivalent_without_signature", "Equivalent without the signature"),
    _of_equivalence("signature_without_equivalence", "Signature, but not equivalent"),
)  # fmt: skip
RATES = {metric.rate: metric for metric in METRICS if metric.rate}
EXPRESSIONS = COUNTS | {
    name: f"({COUNTS[rate.count]}) / nullif({COUNTS[rate.denominator]}, 0)"
    for name, rate in RATES.items()
}

JOINED = "cells left join prompts using (prompt_id)"
SPLITS = """
select split, count(*) as rows, count(distinct source_file) as groups,
  count(distinct target) as signatures
from {source_rows} group by split order by split
"""
REPEATABILITY = """
with runs as (
  select model, run, count(*) filter (signature) / count(*) as rate,
    count(*) filter (provider_error) as errors
  from {repeats} group by model, run
), votes as (
  select model, count(*) as n, count(*) filter (signature) as k
  from {repeats} group by model, prompt_id
), agreement as (
  select model, count(*) as prompts, sum(k) / sum(n) as mean,
    sum(k * (k - 1) + (n - k) * (n - k - 1)) / nullif(sum(n * (n - 1)), 0) as observed
  from votes group by model
)
select model, count(*) as runs, prompts, mean as mean_signature_rate,
  100 * (max(rate) - min(rate)) as signature_range_pp,
  (observed - 2 * mean * (1 - mean)) / (1 - 2 * mean * (1 - mean)) as signature_gwet_ac1,
  sum(errors)::bigint as provider_errors
from runs join agreement using (model) group by model, prompts, mean, observed order by model
"""
"""Gwet's AC1 is the agreement between pairs of runs, less its chance value 2p(1 - p)."""


@contextmanager
def database(tables: Tables) -> Iterator[Any]:
    """Open a database in memory that holds the given tables."""
    with tempfile.TemporaryDirectory(prefix="ledger-") as scratch, sql.connect() as connection:
        for name, rows in tables.items():
            path = Path(scratch, name)
            path.write_bytes(msgspec.json.Encoder().encode_lines(rows))
            connection.execute(f"create table {name} as {sql.scan_lines(path, COLUMNS[name])}")
        yield connection


def select(connection: Any, query: str) -> list[Summary]:
    """Run a query, and return each row as a dictionary by column name."""
    cursor = connection.execute(query)
    columns = [column[0] for column in cursor.description]
    return [dict(zip(columns, row, strict=True)) for row in cursor.fetchall()]


def summary(connection: Any, cells: str = JOINED) -> Summary:
    """Return every count and rate, over all the cells of the SQL relation `cells`."""
    return grouped(connection, "", cells)[0]


def grouped(
    connection: Any, key: str, cells: str = JOINED, more: Mapping[str, str] | None = None
) -> list[Summary]:
    """Return every count, every rate and the columns `more`, for each value of the column `key`."""
    columns = [f"{value} as {name}" for name, value in {**(more or {}), **COUNTS}.items()]
    lead, grouping = (f"{key},", f"group by {key} order by {key}") if key else ("", "")
    rows = select(connection, f"select {lead} {', '.join(columns)} from {cells} {grouping}")
    for row in rows:
        for name, rate in RATES.items():
            part, whole = row[rate.count], row[rate.denominator]
            row[name] = part / whole if part is not None and whole else None
    return rows


def by_model(connection: Any) -> list[Summary]:
    """Summarise the table `cells` by model, with each one's provider and partial matches."""
    more = {"provider": "min(provider)"} | {f"{name}_count": _count(name) for name in COMPONENTS}
    return grouped(connection, "model", more=more)


def repeatability(connection: Any) -> list[Summary]:
    """Return each model's signature rate in each run, with their mean, range and agreement."""
    runs = "select model, run, avg(signature::integer) as rate from repeats group by all"
    rates = f"select model, list(rate order by run) as signature_rates from ({runs}) group by model"
    study = REPEATABILITY.format(repeats="repeats")
    return select(connection, f"from ({study}) join ({rates}) using (model) order by model")
