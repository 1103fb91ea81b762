"""`run` makes VQE entries, has the verifier pass them, and only then signs them."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Unpack

from ledger.api.chemistry.recognising import BoundSettings, asks_for_bound
from ledger.api.chemistry.rows import entry_row
from ledger.api.chemistry.run.chain import Follower, Maker, Recorded, Task, complete, entry_digest
from ledger.api.chemistry.run.guard import Guard, read_guard
from ledger.api.chemistry.run.report import RunReport
from ledger.api.chemistry.run.settings import Plan, Settings, plans
from ledger.api.chemistry.run.shots import ShotSettings, take_shot_settings
from ledger.api.workspace import Workspace
from ledger.disk import documents
from ledger.errors import LedgerError, UsageError
from ledger.formats.chemistry import codec
from ledger.formats.chemistry.identity import curve_key
from ledger.formats.chemistry.steps import ENTRY_FILE
from ledger.kinds import deferred
from ledger.output import progress
from ledger.output.text import count
from ledger.records import Step
from ledger.release import suites
from ledger.results import Result, Row
from ledger.runtime.executor import Executor
from producers.chemistry import machine
from producers.chemistry.memory import require_room
from verifier.chemistry import Verifier

_run_bounds: Callable[..., RunReport] = deferred("ledger.api.chemistry.state.run:run_bounds")
_run_and_measure: Callable[..., RunReport] = deferred(
    "ledger.api.chemistry.measured.run:run_and_measure"
)
_run_steps: Callable[..., Result] = deferred("ledger:run_steps")


class RunSettings(Settings, ShotSettings, BoundSettings, total=False):
    """The settings of `run`: those of a VQE run and its shots, or those that ask for a bound."""


def run(
    suite: str | Path | None = None,
    *,
    ledger: str | Path | None = None,
    key: str | Path | None = None,
    jobs: int | None = 1,
    scheduler: str | None = None,
    out_dir: str | Path | None = None,
    dry_run: bool = False,
    allow_dirty: bool = False,
    allow_env_drift: bool = False,
    **settings: Unpack[RunSettings],
) -> RunReport:
    """Make the entries of a suite file, or the ones that `settings` describe.

        run(molecule="LiH", mapping="parity", ansatz="uccsd")

    Beside a suite, `settings` override those of each [[run]]. Steps that are already recorded are
    reused, and each molecule is recorded as soon as it has passed, so a killed suite resumes.

    A suite's stale [[step]]s run last, since they may read the entries that `out_dir` receives.
    The report's `study` is then what `run_steps` returns.
    """
    if shots := take_shot_settings(settings):
        if asks_for_bound(settings):
            raise UsageError("only a circuit can be measured with --shots, and a bound has none")
        unmeasured = partial(
            run,
            suite,
            ledger=ledger,
            key=key,
            jobs=jobs,
            scheduler=scheduler,
            out_dir=out_dir,
            dry_run=dry_run,
            allow_dirty=allow_dirty,
            allow_env_drift=allow_env_drift,
            **settings,
        )
        return _run_and_measure(shots, unmeasured, Workspace(ledger, key))
    if asks_for_bound(settings):
        if suite is not None or scheduler:
            raise UsageError("SQD and selected CI take neither a suite file nor --scheduler")
        return _run_bounds(
            settings, ledger=ledger, key=key, jobs=jobs, out_dir=out_dir, dry_run=dry_run
        )
    loaded = None if suite is None else suites.load(suite)
    if loaded and loaded.steps and not loaded.runs:
        given = {"scheduler": scheduler, "out_dir": out_dir, **settings}
        if unused := [name for name, value in given.items() if value is not None]:
            raise UsageError(f"{unused[0]} does not go with a suite that has only [[step]]s")
        report = RunReport(entries=())
    else:
        wanted = _distinct(plans(settings)) if loaded is None else _suite_plans(loaded, settings)
        _require_possible(wanted, out_dir)
        guard = read_guard(
            loaded.guard if loaded else {},
            loaded.path.parent if loaded else Path(),
            allow_dirty=allow_dirty,
            allow_env_drift=allow_env_drift,
        )
        guard.overrides(machine.installed(guard.versions))
        workspace = Workspace(ledger, key)
        before = _digests(wanted, Recorded(workspace))
        if dry_run:
            report = RunReport(entries=(), planned=list(map(_described, wanted, before)))
        else:
            with Executor(jobs, scheduler) as executor:
                _make(wanted, before, workspace, guard, executor)
            report = _report(wanted, before, workspace, out_dir)
    if loaded and loaded.steps:
        study = _run_steps(suite, jobs=jobs, dry_run=dry_run, ledger=ledger, key=key)
        report = replace(report, study=study)
    return replace(report, release=loaded.release if loaded else None)


def _require_possible(wanted: Sequence[Plan], out_dir: str | Path | None) -> None:
    for plan in wanted:
        molecule = plan.subject.molecule
        size = (molecule.active_electrons, molecule.active_orbitals, molecule.spin)
        require_room(*size, every_state=plan.search.ansatz == "hea")
    if out_dir is not None and Path(out_dir).exists() and not Path(out_dir).is_dir():
        raise UsageError(f"{out_dir} is not a folder")


def _report(
    wanted: Sequence[Plan],
    before: Sequence[str | None],
    workspace: Workspace,
    out_dir: str | Path | None,
) -> RunReport:
    """Describe the entries, which are all recorded now, and write their files if asked to."""
    recorded = Recorded(workspace)
    digests = [digest for digest in dict.fromkeys(_digests(wanted, recorded)) if digest]
    rows = {digest: entry_row(digest, workspace.read) for digest in digests}
    noted = [record.notes.get("warnings", ()) for record in recorded.found.values()]
    breaks = Verifier().breaks(digests, workspace.read)
    noted.append([f"{rows[digest]['molecule']}: {warning}" for digest, warning in breaks.items()])
    warnings = list(dict.fromkeys(warning for each in noted for warning in each))
    for warning in warnings:
        progress.note(f"Warning: {warning}")
    return RunReport(
        entries=list(rows.values()),
        reused=len(rows.keys() & before),
        warnings=[*dict.fromkeys(r for plan in wanted for r in plan.subject.remarks), *warnings],
        files=[] if out_dir is None else _write_files(workspace, [*rows.values()], Path(out_dir)),
    )


def recorded_entries(suite: suites.Suite, workspace: Workspace) -> list[str]:
    """Return the digests of a suite's entries, all of which must have been made."""
    wanted, earlier = _suite_plans(suite, {}), Recorded(workspace, any_version=True)
    digests = [
        digest or entry_digest(_as_first_recorded(plan), earlier)
        for plan, digest in zip(wanted, _digests(wanted, Recorded(workspace)), strict=True)
    ]
    if None in digests:
        first = wanted[digests.index(None)]
        raise LedgerError(
            f"the ledger lacks {digests.count(None)} of the suite's {len(wanted)} entries, such as "
            f"{first.subject.molecule.name} {first.mapping} {first.search.ansatz}: "
            f"run `ledger run {suite.path}` first"
        )
    return [digest for digest in dict.fromkeys(digests) if digest]


def compute(settings: Mapping[str, object]) -> tuple[str, dict[str, bytes]]:
    """Make one entry without verifying or recording it. Return its digest and all its objects."""
    (plan,) = plans(settings)
    maker = Maker(plan.subject)
    return str(entry_digest(plan, maker)), maker.objects


def _suite_plans(suite: suites.Suite, overrides: Mapping[str, object]) -> list[Plan]:
    if not suite.runs:
        raise UsageError(f"{suite.path} has no [[run]] and no [[step]]")
    given = {name: value for name, value in overrides.items() if value is not None}
    found = []
    for number, settings in enumerate(suite.runs, 1):
        try:
            found += plans({**settings, **given}, folder=suite.path.parent)
        except LedgerError as error:
            raise type(error)(f"{suite.path}, [[run]] {number}: {error}") from error
    return _distinct(found)


def _distinct(wanted: Sequence[Plan]) -> list[Plan]:
    return list({documents.dump(_described(plan, None)): plan for plan in wanted}.values())


def _described(plan: Plan, digest: str | None) -> Row:
    molecule = plan.subject.molecule
    return {
        "molecule": molecule.name,
        "basis": molecule.basis,
        "active_space": [molecule.active_electrons, molecule.active_orbitals],
        "orbitals": molecule.orbitals,
        "mapping": plan.mapping,
        "tapered": plan.tapered,
        "classical": plan.classical,
        "recorded": digest is not None,
        "search": plan.search.parameters(),
        "molecule_sha256": documents.sha256(codec.dump(molecule)),
    }


def _make(
    wanted: Sequence[Plan],
    digests: Sequence[str | None],
    workspace: Workspace,
    guard: Guard,
    executor: Executor,
) -> None:
    """Make and record the entries that have no digest. A molecule that fails holds up no other."""
    groups, unfinished = defaultdict(list), set()
    for plan, digest in zip(wanted, digests, strict=True):
        molecule = plan.subject.molecule
        group = curve_key(molecule) if molecule.scan else codec.dump(molecule)
        groups[group].append(plan)
        if digest is None:
            unfinished.add(group)
    if unfinished:
        workspace.require_writable()
    tasks = []
    for members in (members for group, members in groups.items() if group in unfinished):
        recorded = Recorded(workspace)
        _digests(members, recorded)
        tasks.append(Task(members, recorded.maker(members[0].subject), list(guard.versions)))

    faults, done = [], 0
    for position, outcomes in executor.completed(complete, tasks, "Running"):
        objects = dict(tasks[position].maker.objects)
        for name, made in outcomes:
            try:
                if isinstance(made, LedgerError):
                    raise made
                passed = _passed(name, made, objects, guard)
            except LedgerError as error:
                faults.append(error)
                continue
            workspace.append(passed)
            done += 1
    if len(faults) == 1 and not done:
        raise faults[0]
    if faults:
        others = count(done, "other molecule")
        raise type(faults[0])(f"{'; '.join(map(str, faults))} ({others} recorded)")


def _passed(
    molecule: str, steps: Sequence[Step], objects: dict[str, bytes], guard: Guard
) -> list[Step]:
    """Verify a worker's steps here, where they will be signed, and add the warnings as notes."""
    entries = {}
    for position, step in enumerate(steps):
        for name, data in step.outputs.items():
            assert isinstance(data, bytes)
            objects[documents.sha256(data)] = data
            if name == ENTRY_FILE:
                entries[position] = documents.sha256(data)
    warnings = Verifier().require_passed(list(entries.values()), objects.__getitem__)

    git = guard.git or {"git_state": "none"}
    signed = []
    for position, step in enumerate(steps):
        said = warnings.get(entries.get(position, ""), ())
        notes: dict[str, object] = {"warnings": [f"{molecule}: {w}" for w in said]} if said else {}
        notes |= guard.overrides(step.environment)
        signed.append(replace(step, notes=notes, environment={**step.environment, **git}))
    return signed


def _digests(wanted: Sequence[Plan], recorded: Recorded) -> list[str | None]:
    return list(map(Follower(recorded, recorded.workspace.read), wanted))


def _as_first_recorded(plan: Plan) -> Plan:
    """Return the plan as format 1 first recorded it: a point stood alone, and had no restarts."""
    molecule = replace(plan.subject.molecule, scan=None)
    subject = replace(plan.subject, molecule=molecule, curve=())
    return replace(plan, subject=subject, search=replace(plan.search, restarts=0))


def _write_files(workspace: Workspace, rows: Sequence[Row], folder: Path) -> list[str]:
    from ledger.api.audit.proofs import write_entry_file

    paths = [folder / f"{row['id']}.json" for row in rows]
    for row, path in zip(rows, paths, strict=True):
        write_entry_file(workspace, row["id"], path)
    return list(map(str, paths))
