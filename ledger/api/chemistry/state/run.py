"""`run` for a bound: SQD on measured bit strings, selected CI, and the controls of an SQD entry."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from ledger.api.audit.proofs import write_entry_file
from ledger.api.chemistry.recognising import BoundSettings
from ledger.api.chemistry.run.molecules import MoleculeSettings, subjects
from ledger.api.chemistry.run.settings import checked_settings
from ledger.api.chemistry.state.problems import Posing, integrals_of, open_problem, pose
from ledger.api.chemistry.state.report import BoundReport
from ledger.api.chemistry.state.submit import published_labels
from ledger.api.chemistry.state.work import Digests, Work
from ledger.api.workspace import Workspace
from ledger.disk.documents import MAX_BYTES, sha256
from ledger.errors import LedgerError, UsageError
from ledger.formats.chemistry.state import steps
from ledger.formats.chemistry.state.documents import Counts, Subspace, dump, load
from ledger.formats.chemistry.state.integrals import load_integrals
from ledger.formats.chemistry.steps import INTEGRALS_FILE
from ledger.records import Step
from ledger.release.location import PathLike
from ledger.results import Row
from producers.chemistry.state import sqd
from producers.chemistry.state.hamiltonian import unpack
from producers.chemistry.state.reading.samples import in_qiskit_order, read_samples
from producers.chemistry.state.selected_ci import lowest_determinant

MAX_SEARCHED = 2_000_000
"""A search may keep this many determinants. Its eigensolver holds about 500 bytes for each."""
_MAX_UNIFORM_SHOTS = 200_000
_SAMPLING = ("samples", "bit_order", "samples_per_batch", "batches", "max_iter", "seed", "controls")


@dataclass(frozen=True)
class _Search:
    """What a run asks for, with its defaults filled in."""

    method: str
    determinants: int
    recovery: sqd.Recovery
    controls: bool
    labels: Mapping[str, object]


def run_bounds(
    settings: Mapping[str, Any],
    *,
    ledger: PathLike | None = None,
    key: PathLike | None = None,
    jobs: int | None = 1,
    out_dir: PathLike | None = None,
    dry_run: bool = False,
) -> BoundReport:
    """Search for a state of each molecule that the settings name, and record its bound."""
    given = {n: value for n, value in settings.items() if value is not None and value is not False}
    search, posings = _read_search(given), _posings(given)
    if out_dir is not None and Path(out_dir).is_file():
        raise UsageError(f"{out_dir} is not a folder")
    counts = {}
    if search.method == "sqd":
        if len(posings) > 1:
            raise UsageError("samples belong to one molecule at one geometry")
        counts = read_samples(given["samples"], posings[0].sector.orbitals)
        sqd.library()
    if dry_run:
        return BoundReport(entries=(), planned=[_planned(each, search) for each in posings])
    work = Work(Workspace(ledger, key), jobs)
    work.workspace.require_writable()
    bounds = []
    for posing in posings:
        problem = pose(posing, work)
        if search.method == "sci":
            bounds.append(_select(work, problem, search.determinants, **search.labels))
        else:
            samples = _keep_samples(work, problem, counts, given.get("bit_order"))
            bounds += _sample(work, problem, samples, search)
    report = work.record(bounds)
    if out_dir is None:
        return report
    paths = {row["id"]: Path(out_dir, f"{row['id']}.json") for row in report.entries}
    for name, path in paths.items():
        write_entry_file(work.workspace, name, path)
    return replace(report, files=list(map(str, paths.values())))


def _read_search(given: Mapping[str, Any]) -> _Search:
    known = {*BoundSettings.__annotations__, *MoleculeSettings.__annotations__, *_SAMPLING}
    if foreign := sorted(given.keys() - known):
        raise UsageError(f"{_flag(foreign[0])} does not apply to SQD or selected CI")
    method = str(given.get("method", "sqd" if "samples" in given else "")).strip().lower()
    if method not in ("sqd", "sci"):
        raise UsageError("give --samples FILE for SQD, or --method sci --determinants N")
    needed = "samples" if method == "sqd" else "determinants"
    if needed not in given:
        raise UsageError(f"--method {method} needs {_flag(needed)}")
    if method == "sci" and (foreign := [name for name in _SAMPLING if name in given]):
        raise UsageError(f"{_flag(foreign[0])} applies to SQD, and not to selected CI")
    determinants = _whole(given, "determinants", MAX_SEARCHED, 1, MAX_SEARCHED)
    usual = sqd.Recovery()
    recovery = sqd.Recovery(
        samples_per_batch=_whole(given, "samples_per_batch", usual.samples_per_batch, 1, 10**6),
        batches=_whole(given, "batches", usual.batches, 1, 1000),
        iterations=_whole(given, "max_iter", usual.iterations, 1, 1000),
        most_strings=(math.isqrt(determinants),) * 2,
        seed=_whole(given, "seed", usual.seed, 0, 2**32 - 1),
    )
    labels = published_labels(given.get("published"), given.get("published_source"))
    return _Search(method, determinants, recovery, bool(given.get("controls")), labels)


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def _whole(given: Mapping[str, Any], name: str, default: int, least: int, most: int) -> int:
    value = given.get(name, default)
    if not hasattr(value, "__index__") or not least <= value <= most:
        raise UsageError(f"{_flag(name)} must be a whole number from {least} to {most:,}")
    return int(value)


def _posings(given: Mapping[str, Any]) -> list[Posing]:
    described = {name: given[name] for name in MoleculeSettings.__annotations__ if name in given}
    if "problem" not in given:
        return [Posing(subject) for subject in subjects(checked_settings(described), Path())]
    if described:
        raise UsageError(
            f"--problem fixes the molecule, so {_flag(min(described))} cannot be given"
        )
    return [open_problem(given["problem"])]


def _planned(posing: Posing, search: _Search) -> Row:
    molecule = posing.subject.molecule
    return {
        "molecule": molecule.name,
        "basis": molecule.basis,
        "active_space": [molecule.active_electrons, molecule.active_orbitals],
        "method": search.method,
        "most_determinants": search.determinants,
        "controls": search.controls,
    }


def _keep_samples(
    work: Work, problem: Digests, counts: Mapping[str, int], order: str | None
) -> Digests:
    tensors = unpack(load_integrals(problem[INTEGRALS_FILE], work.read))
    alpha, beta = lowest_determinant(tensors)
    data = dump(Counts(in_qiskit_order(counts, order, beta << tensors.orbitals | alpha)))
    if len(data) > MAX_BYTES:
        raise LedgerError(f"the counts take {len(data):,} bytes; the limit is {MAX_BYTES:,}")
    parameters = {"bit_order": order or "qiskit", "counts_sha256": sha256(data)}
    return work.keep(Step(steps.SAMPLES_STEP, {steps.COUNTS_FILE: data}, parameters=parameters))


def _select(work: Work, problem: Digests, determinants: int, **stated: object) -> str:
    state = work.obtain(steps.SCI_STEP, {"determinants": determinants}, integrals_of(problem))
    return work.bound(problem, state, method="sci", **stated)


def _sample(work: Work, problem: Digests, samples: Digests, search: _Search) -> list[str]:
    """Return the digest of the SQD bound, and then those of its controls if they are wanted."""

    def diagonalise(counts: Digests, recovery: sqd.Recovery) -> tuple[Digests, Subspace]:
        found = work.obtain(steps.SQD_STEP, asdict(recovery), {**integrals_of(problem), **counts})
        state = work.obtain(steps.DIAGONALISE_STEP, {}, {**integrals_of(problem), **found})
        return state, load(Subspace, work.read(found[steps.SUBSPACE_FILE]))

    state, subspace = diagonalise(samples, search.recovery)
    sampled = work.bound(problem, state, method="sqd", **search.labels)
    if not search.controls:
        return [sampled]

    # The control gets as many shots, and at least enough of them to fill a subspace as large.
    shape = len(subspace.alpha), len(subspace.beta)
    counts = load(Counts, work.read(samples[steps.COUNTS_FILE])).counts
    batch = max(search.recovery.samples_per_batch, 4 * max(shape))
    shots = max(min(sum(counts.values()), _MAX_UNIFORM_SHOTS), batch)
    draw = {"bits": len(next(iter(counts))), "shots": shots, "seed": search.recovery.seed}
    matched = replace(search.recovery, samples_per_batch=batch, most_strings=shape)
    state, _ = diagonalise(work.obtain(steps.UNIFORM_STEP, draw, {}), matched)
    stated = {**search.labels, "control_of": sampled}
    uniform = work.bound(problem, state, method="uniform", **stated)
    return [sampled, uniform, _select(work, problem, math.prod(shape), **stated)]
