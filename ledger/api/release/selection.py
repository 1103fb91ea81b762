"""What a freeze publishes, and what it withholds."""

import fnmatch
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypedDict

from ledger import records
from ledger.api.registry import kinds
from ledger.api.workspace import Workspace
from ledger.disk import files, names
from ledger.errors import LedgerError, UsageError, failing_closed
from ledger.records import Record
from ledger.release.snapshots import Snapshot
from ledger.release.suites import Suite
from ledger.sql import tabular
from ledger.store.lineage import Lineage, unsupported

_SYNONYMS = {"TEXT": "VARCHAR", "STRING": "VARCHAR", "FLOAT": "DOUBLE", "BOOL": "BOOLEAN"}
_SYNONYMS |= {"INT": "BIGINT", "INTEGER": "BIGINT"}
_FORMATS = {"csv": "csv", "tsv": "tsv", "jsonl": "jsonl", "ndjson": "jsonl", "parquet": "parquet"}


@dataclass(frozen=True)
class Selection:
    records: Sequence[Record]
    single: Sequence[str]
    withheld: Sequence[str]
    left_out: int


class Published(TypedDict):
    name: str
    sha256: str
    bytes: int
    withheld: bool


def choose(
    workspace: Workspace,
    lineage: Lineage,
    suite: Suite | None,
    select: Sequence[str],
    exclude: Sequence[str],
    tables: Sequence[tabular.Table],
) -> Selection:
    """Choose what the suite and `select` name, or else all that stands, with what it rests on."""
    standing = [record for record in lineage.live if records.is_work(record)]
    roots, digests = [], [table.sha256 for table in tables]
    named = [d for kind in kinds().values() for d in kind.select(suite, workspace)] if suite else []
    digests += named
    if not named and not select:
        roots += standing
    makers = [maker for digest in digests for maker in lineage.made_by(digest)]
    for target in map(workspace.resolve, select):
        if target.record not in standing:
            raise UsageError(f"{target.label} is retracted, or is no result or file")
        if target.is_record:
            roots.append(target.record)
            continue
        digests.append(target.digest)
        for name, digest in target.record.outputs.items():
            if digest == target.digest:
                makers += lineage.suppliers(name, digest)
    needed = lineage.with_ancestors([*roots, *makers])
    if faults := unsupported(needed):
        index, lacking = next(iter(faults.items()))
        raise LedgerError(
            f"{lineage.history[index].label} rests on {lacking[0][:12]}, which was retracted: "
            "retract it too, or run the step again"
        )
    # Files that were merely added beside a needed one, such as a manuscript, stay private.
    whole = {record.index for record in roots}
    chosen = [r for r in needed if r.index in whole or r.step != records.ADD]
    if not needed:
        raise UsageError("there is nothing to freeze: run or add something first")
    outputs = {digest for record in chosen for digest in record.outputs.values()}
    single = {*digests, *(d for record in chosen for d in record.inputs.values())} - outputs
    withheld = _withheld(workspace, needed, outputs | single, exclude)
    indexes = {record.index for record in needed}
    left_out = sum(record.index not in indexes for record in standing)
    return Selection(chosen, sorted(single), withheld, left_out)


def tables(suite: Suite, workspace: Workspace) -> list[tabular.Table]:
    return [_table(table, suite.path, workspace) for table in suite.tables]


def published(snapshot: Snapshot, history: Sequence[Record]) -> list[Published]:
    sizes, withheld = snapshot.in_scope(history), set(snapshot.withheld)
    named = {d: name for record in history for name, d in record.outputs.items() if d in sizes}
    return [
        {"name": name, "sha256": digest, "bytes": sizes[digest], "withheld": digest in withheld}
        for digest, name in named.items()
    ]


def cautions(chosen: Selection, workspace: Workspace) -> list[str]:
    reasons: dict[str, str] = {}
    for record in chosen.records:
        if kind := kinds().get(record.kind):
            with failing_closed():
                reasons |= kind.cautions(record, workspace.read)
    named = {d: name for record in chosen.records for name, d in record.outputs.items()}
    grouped: dict[str, list[str]] = {}
    for digest in sorted(reasons.keys() - set(chosen.withheld)):
        grouped.setdefault(reasons[digest], []).append(named.get(digest, digest[:12]))
    return [
        f"{_first_few(found)}: {reason}. To withhold it, use --exclude."
        for reason, found in grouped.items()
    ]


def _first_few(found: Sequence[str]) -> str:
    return ", ".join(found[:3]) + (f" and {len(found) - 3} more" if len(found) > 3 else "")


def _withheld(
    workspace: Workspace, needed: Sequence[Record], public: set[str], exclude: Sequence[str]
) -> list[str]:
    withheld: set[str] = set()
    for pattern in exclude:
        glob = names.normalise(pattern).removeprefix("./").rstrip("/")
        matched = {
            digest
            for record in needed
            for name, digest in record.outputs.items()
            if name == glob or fnmatch.fnmatchcase(name, glob) or name.startswith(f"{glob}/")
        }
        if not matched:  # A mistyped pattern must not quietly publish what it was meant to hide.
            target = workspace.resolve(pattern)
            matched = set(target.record.outputs.values()) if target.is_record else {target.digest}
        withheld |= matched & public
    return sorted(withheld)


def _table(table: Mapping[str, Any], suite: Path, workspace: Workspace) -> tabular.Table:
    what, beside = f"{suite}, table {table['name']}", suite.parent / table["file"]
    if beside.is_file():
        digest = files.hash_file(beside)[0]
    else:
        digest = workspace.resolve(table["file"]).digest
    if not workspace.made_by(digest):
        raise UsageError(f"{what}: {table['file']} is not recorded as it now is: ledger add it")
    form = table.get("format") or _FORMATS.get(beside.suffix.lower().lstrip("."))
    if not form:
        raise UsageError(f"{what}: state its format, as csv, tsv, jsonl or parquet")
    columns = {n: _SYNONYMS.get(t.upper(), t.upper()) for n, t in table["columns"].items()}
    for name, kind in columns.items():
        if kind not in tabular.TYPES or not name:
            raise UsageError(
                f"{what}: the type of {name!r} must be one of {', '.join(tabular.TYPES)}"
            )
    options = {name: table[name] for name in ("decimal", "missing", "totals") if name in table}
    return tabular.Table(table["name"], digest, form, columns, **options)
