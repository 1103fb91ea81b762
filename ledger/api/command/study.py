"""Gathers a study's tasks, and the numbers and figures that are read from their outputs."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ledger import sql
from ledger.api.command import kind, tasks
from ledger.api.command.changes import Project
from ledger.api.command.tasks import Graph, Task, Writers
from ledger.api.registry import kinds
from ledger.api.workspace import Workspace
from ledger.disk import names
from ledger.disk.digests import Digests
from ledger.footprints import folder_of
from ledger.formats.command import commands
from ledger.release import location, suites
from ledger.release.suites import Suite
from ledger.store import outline
from ledger.store.lineage import Lineage
from verifier.engine import staleness
from verifier.engine.staleness import Timeline


@dataclass(frozen=True)
class Study:
    project: Project
    graph: Graph
    writers: Writers
    suite: Suite | None
    was_named: bool
    """The user named the suite. Otherwise it is the one that was run last."""
    quoted: Mapping[str, Sequence[str]]
    """This gives the paths from which each number and figure is read, by its name."""


def timeline_of(workspace: Workspace, *, outlined: bool = False) -> Timeline:
    """Read the whole log. The tables are not asked, since loading them takes longer.

    An `outlined` timeline may come from a cache, so it serves only to tell what is stale.
    """
    if workspace.exists:
        location.require_format(workspace.folder)
        workspace.log.refresh()
    history = outline.records(workspace.log) if outlined else list(workspace.log.records())
    # Loading every kind would take a fifth of the time of a status, and most studies need none.
    own = {part.name: part for part in kind.PARTS}
    has_others = any(record.kind not in (*own, "ledger") for record in history)
    return Timeline(Lineage(history), kinds() if has_others else own)


def gather(workspace: Workspace, suite: Suite | None, *, outlined: bool = False) -> Study:
    """Gather a suite's steps and the recorded commands that it rests on.

    With no suite, gather every recorded command that is not superseded. The suite that was run
    last still says what its own steps should be. Failing that, the last freeze has the numbers.
    """
    timeline = timeline_of(workspace, outlined=outlined)
    top = location.top_folder(workspace.folder)
    if suite and suite.steps and not _folder(suite).is_relative_to(top):
        top = _folder(suite)
    project = Project(top, workspace.folder, timeline, Digests(workspace.folder))
    known = suite or _last_run(project)
    folder = _from_top(_folder(known), top) if known else ""
    listed = tasks.listed(known, folder, timeline) if known else []
    others = tasks.beside(listed, timeline)
    writers = Writers([*listed, *others], timeline)
    graph = tasks.ordered([*listed, *others], writers)
    quoted = _of_suite(known, top) if known else {}
    quoted = quoted or ({} if suite else _of_freeze(timeline, workspace))
    wanted = [task for paths in quoted.values() for path in paths for task in writers.of(path)]
    if not (suite and (listed or quoted)):
        wanted += [task for task in others if not _was_listed(task, known, folder)]
    graph = tasks.with_needs(graph, [*listed, *wanted])
    return Study(project, graph, writers, known, suite is not None, quoted)


def outdated(suite: Suite, workspace: Workspace) -> dict[int, str]:
    """Name the records whose command or inputs have changed, each with the first such change."""
    study = gather(workspace, suite)
    return {
        task.record.index: causes[0]
        for task in study.graph
        if task.record
        if (causes := [c.text for c in study.project.changes(task) if c.alters_result])
    }


def _folder(suite: Suite) -> Path:
    return suite.path.absolute().parent.resolve()


def _from_top(path: Path, top: Path) -> str:
    way = names.normalise(Path(os.path.relpath(path, top)).as_posix())
    return "" if way == "." else way


def _last_run(project: Project) -> Suite | None:
    for record in reversed(project.timeline.steps):
        if isinstance(name := record.notes.get(commands.SUITE), str):
            path = project.top / folder_of(record) / name
            is_here = path.is_file() and path.resolve().is_relative_to(project.top)
            return suites.load(os.path.relpath(path)) if is_here else None
    return None


def _was_listed(task: Task, suite: Suite | None, folder: str) -> bool:
    """Tell whether a recorded command is a step that has since been taken out of the suite."""
    origin = task.stated.notes.get(commands.SUITE), task.folder
    return suite is not None and origin == (suite.path.name, folder)


def _of_suite(suite: Suite, top: Path) -> dict[str, Sequence[str]]:
    folder = _folder(suite)
    tables = {table["name"]: _from_top(folder / table["file"], top) for table in suite.tables}
    quoted: dict[str, Sequence[str]] = {
        number.name: [tables[name] for name in sql.mentioned(number.sql, tables)]
        for number in suite.numbers
    }
    return quoted | {
        figure.name: [_from_top(folder / figure.file, top)] for figure in suite.figures
    }


def _of_freeze(timeline: Timeline, workspace: Workspace) -> dict[str, Sequence[str]]:
    frozen = staleness.last_freeze(timeline.lineage, workspace.read)
    return {
        quote.name: list(filter(None, map(timeline.path_with, quote.digests)))
        for quote in (frozen.quoted if frozen else ())
    }
