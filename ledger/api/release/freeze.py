"""Freezing numbers, and publishing them with their evidence as a signed snapshot."""

import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ledger import records
from ledger.api.registry import kinds
from ledger.api.release import quoting, selection, writing
from ledger.api.workspace import Workspace
from ledger.disk import files
from ledger.errors import LedgerError, UnavailableError, UsageError, failing_closed
from ledger.kinds import Number
from ledger.output.text import count
from ledger.records import Record
from ledger.release import numbers, snapshots, suites
from ledger.release.archives import citation
from ledger.release.location import PathLike
from ledger.release.snapshots import Snapshot
from ledger.results import Outcome
from ledger.sql.tabular import Table
from ledger.store.lineage import Lineage
from verifier.engine import premises
from verifier.engine.staleness import Timeline


def freeze(
    suite: PathLike | None = None,
    *,
    out: PathLike,
    select: Sequence[str] = (),
    exclude: Sequence[str] = (),
    release: str | None = None,
    dry_run: bool = False,
    ledger: PathLike | None = None,
    key: PathLike | None = None,
    everything: bool = False,
    allow_stale: str | None = None,
) -> Outcome:
    """Write a snapshot of what `select` names, and of what the suite's results rest on.

    If they name nothing, or with `everything`, it holds all that is neither retracted nor
    superseded. `exclude` withholds objects, by digest or by a glob on their names. Their digests
    stay public. A stale number or figure is refused, unless `allow_stale` gives a public reason.
    """
    if allow_stale is not None and not allow_stale.strip():
        raise UsageError("--allow-stale needs a reason, which reviewers will see")
    plan = suites.load(Path(suite)) if suite else None
    if not snapshots.is_snapshot(Path(out)):
        files.require_vacant(Path(out))
    workspace = Workspace(ledger, key)
    with workspace.locked(), tempfile.TemporaryDirectory(prefix="ledger-") as scratch:
        lineage = Lineage(list(workspace.log.records()))
        timeline = Timeline(lineage, kinds())
        quoted = quoting.find(plan, workspace, timeline) if plan else quoting.Quoted({}, {})
        tables = selection.tables(plan, workspace, quoted) if plan else []
        request = selection.Request(plan, quoted, select, exclude, everything)
        chosen = selection.choose(workspace, timeline, request)
        stale = quoting.stale(plan, quoted, workspace, timeline) if plan else {}
        if plan and stale and not allow_stale:
            raise quoting.refusal(stale, plan, quoted, timeline)
        evidence = numbers.Evidence(
            lineage.history,
            frozenset(r.index for r in chosen.records),
            kinds(),
            workspace.log.objects,
        )
        snapshot = Snapshot(
            name=plan.name if plan else Path(out).resolve().name,
            release=release or (plan.release if plan else ""),
            description=plan.description if plan else "",
            log_size=workspace.log.size,
            records=sorted(evidence.selected),
            objects=chosen.single,
            withheld=chosen.withheld,
            tables={},
            metadata=plan.metadata if plan else {},
            figures=quoting.figures(plan, quoted) if plan else (),
            stale_reason=allow_stale if stale and allow_stale else "",
        )
        stated = plan.numbers if plan else ()
        wanted = stated or _default_numbers(chosen.records, workspace)
        revealing = _revealing(wanted, tables, evidence, snapshot, Path(scratch))
        # Nobody asked for a default table, so it must not give away what is withheld.
        wanted = [n for n in wanted if stated or not (n.table and n.name in revealing)]
        values, warnings = _compute(
            wanted, numbers.compute(wanted, tables, evidence, Path(scratch))
        )
        warnings += [
            f"{name} comes from withheld objects: its value is published, and cannot be reproduced"
            for name in values
            if name in revealing
        ]
        listed = selection.published(snapshot, lineage.history)
        # A default's digits are those that matter, and the author could not change them.
        warnings += numbers.printing_warnings(stated, values)
        warnings += selection.cautions(chosen, workspace)
        warnings += citation.check_before_freezing(snapshot, "the suite's [metadata]")
        warnings += _doubts(stale, chosen, listed, timeline)
        public = {n.name: values[n.name] for n in stated if n.name not in revealing}
        past = _earlier_freezes(lineage, exclude) if plan else []
        snapshot = replace(
            snapshot, earlier=quoting.earlier(past, public, snapshot.figures, workspace)
        )
        frozen = numbers.Frozen(workspace.log.size, tables, wanted, values)
        if not dry_run and not writing.is_done(Path(out), workspace, snapshot, frozen):
            workspace.require_writable()
            with files.new_folder(Path(out)) as folder:
                writing.write(folder, workspace, snapshot, frozen, evidence, chosen, Path(scratch))
    # A suite with neither was perhaps written when a snapshot held everything.
    if plan and chosen.narrowed and not (plan.steps or plan.figures):
        warnings += _unused(chosen, timeline)
    return _outcome(Path(out), snapshot, listed, values, chosen, warnings, dry_run)


def _doubts(
    stale: Mapping[str, str],
    chosen: selection.Selection,
    listed: Sequence[selection.Published],
    timeline: Timeline,
) -> list[str]:
    """Warn of what is published though it is stale, or was edited outside any step."""
    found = [f"{name} is stale: it rests on {fault}" for name, fault in stale.items()]
    found = found or [
        f"{record.label} is stale: it read {superseded[0]}"
        for record in chosen.records
        if (superseded := timeline.stale_inputs(record))
    ]
    published = {file["sha256"] for file in listed}
    edits = premises.edits(timeline.lineage.history, kinds())
    return found + [edit.message for edit in edits if edit.added_digest in published]


def _unused(chosen: selection.Selection, timeline: Timeline) -> list[str]:
    unused = [file["name"] for file in chosen.omitted if not file["superseded"]]
    unused += [r.label for r in chosen.left_out if r.index not in timeline.footprints]
    if not unused:
        return []
    return [
        f"no number rests on {selection.first_few(unused)}, which the snapshot therefore leaves "
        "out. To publish more, list it as a [[figure]], or give --select or --all"
    ]


def _earlier_freezes(lineage: Lineage, exclude: Sequence[str]) -> list[Record]:
    """List the unretracted freezes, without those that `exclude` names as @INDEX."""
    freezes = [record for record in lineage.live if record.step == records.FREEZE]
    return [record for record in freezes if f"@{record.index}" not in exclude]


def _default_numbers(selected: Sequence[Record], workspace: Workspace) -> list[Number]:
    found: dict[str, Number] = {}
    for prefix, kind in kinds().items():
        if own := [record for record in selected if record.kind == prefix]:
            with failing_closed():
                found |= {number.name: number for number in kind.numbers(own, workspace.read)}
    return list(found.values())


def _revealing(
    wanted: Sequence[Number],
    tables: Sequence[Table],
    evidence: numbers.Evidence,
    snapshot: Snapshot,
    scratch: Path,
) -> set[str]:
    """Name the numbers that need a withheld object."""
    if not snapshot.withheld:
        return set()
    public = replace(evidence, objects=snapshot.view(evidence.objects.folder, evidence.history))
    outcomes = numbers.compute(wanted, tables, public, scratch)
    return {name for name, outcome in outcomes.items() if isinstance(outcome, UnavailableError)}


def _compute(
    wanted: Sequence[Number], outcomes: Mapping[str, numbers.Computed | LedgerError]
) -> tuple[dict[str, object], list[str]]:
    values, warnings = {}, []
    for number in wanted:
        outcome = outcomes[number.name]
        if isinstance(outcome, LedgerError):
            raise LedgerError(f"cannot freeze {number.name}: {outcome}")
        values[number.name] = outcome.value
        if not outcome.reads_evidence:
            warnings.append(f"the query of {number.name} reads no evidence")
    return values, warnings


def _outcome(
    out: Path,
    snapshot: Snapshot,
    listed: Sequence[selection.Published],
    values: Mapping[str, object],
    chosen: selection.Selection,
    warnings: Sequence[str],
    dry_run: bool,
) -> Outcome:
    public = [file for file in listed if not file["withheld"]]
    lines = [
        f"{'withhold' if file['withheld'] else 'publish '} {file['sha256'][:12]} {file['name']}"
        for file in listed
        if dry_run or file["withheld"]
    ]
    lines += [f"omit     {f['sha256'][:12]} {f['name']}" for f in chosen.omitted if dry_run]
    lines += [f"{name} = {numbers.brief(value)}" for name, value in values.items() if dry_run]
    size = sum(file["bytes"] for file in public)
    figures = f" and {count(len(snapshot.figures), 'figure')}" if snapshot.figures else ""
    lines.append(
        f"{'Would freeze' if dry_run else 'Froze'} {count(len(values), 'number')}{figures} with "
        f"{count(len(public), 'object')} ({size:,} bytes) in {out}."
    )
    if chosen.left_out:
        lines.append(
            f"The log shows {count(len(chosen.left_out), 'step')} whose files are left out."
        )
    for superseded, why in ((True, "as superseded"), (False, "as nothing published rests on it")):
        named = [file["name"] for file in chosen.omitted if file["superseded"] == superseded]
        if named:
            lines.append(f"Left out, {why}: {selection.first_few(list(dict.fromkeys(named)))}.")
    lines += [f"Warning: {warning}" for warning in warnings]
    facts = {
        "out": str(out),
        "dry_run": dry_run,
        "log_size": snapshot.log_size,
        "numbers": [{"name": name, "value": value} for name, value in values.items()],
        "objects": listed,
        "figures": list(map(vars, snapshot.figures)),
        "left_out": len(chosen.left_out),
        "left_out_files": chosen.omitted,
        "warnings": warnings,
    }
    return Outcome(lines, facts)
