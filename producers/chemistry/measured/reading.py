"""Reads the counts of many circuits, as Qiskit, PennyLane and Braket give them.

The results may be keyed by the circuits' names, or listed in the order of the export.
"""

import math
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Real
from pathlib import Path, PureWindowsPath
from typing import Any

import numpy as np

from ledger.disk import documents, files
from ledger.errors import LedgerError, UsageError
from ledger.formats.chemistry.documents import Circuit
from ledger.formats.chemistry.measured.documents import Plan, Tally
from ledger.formats.chemistry.state.counts import read_counts
from ledger.output.text import count
from producers.chemistry.measured.planning import CALIBRATIONS, Run, list_runs, read_scales
from producers.chemistry.measured.simulating import ideal_distribution

BIT_ORDERS = ("qiskit", "pennylane", "braket")
"""Qiskit writes qubit 0 last, and the other two write it first."""
PLAN_FILE = "measurements.json"

_WRAPPERS = ("results", "circuits", "counts")
_TELLING_GROUPS = 8
_DECISIVE_SIGMAS = 5.0
_DECISIVE_NATS = 0.02


@dataclass(frozen=True)
class Results:
    """A tally for each run, with the bits as they were written."""

    runs: Sequence[Run]
    tallies: Sequence[Tally]
    bit_order: str | None
    """The order of the bits, if the form of the results tells whose they are."""


def read_results(source: Any, plan: Plan, scales: Sequence[int], *, readout: bool) -> Results:
    """Read a JSON file, a folder of them, or a library's own results.

    Names say which runs were made. Without names, `scales` and `readout` must say so.
    """
    what = "the counts"
    if isinstance(source, str | os.PathLike):
        what = str(path := files.existing(source))
        source = _parsed_folder(path) if path.is_dir() else _parsed(path)
    given = _by_circuit(source, what)
    if isinstance(given, dict):
        stated = {int(found[1]) for name in given if (found := re.match(r"noise(\d\d)_", name))}
        scales = read_scales([*scales, *stated]) if stated else scales
        runs = list_runs(plan, scales, readout=readout or not given.keys().isdisjoint(CALIBRATIONS))
        _require_names(given, runs, what)
        given = [given[run.name] for run in runs]
    else:
        runs = list_runs(plan, scales, readout=readout)
    if len(given) != len(runs):
        raise LedgerError(
            f"{what} has the results of {count(len(given), 'circuit')}, and {len(runs):,} are "
            "needed: list them in the order of the export, and repeat its --zne and --readout"
        )
    read = [_tally(one, run, what) for one, run in zip(given, runs, strict=True)]
    orders = {order for _, order in read if order}
    if len(orders) > 1:
        raise LedgerError(f"{what} mixes the results of Qiskit and of Braket")
    return Results(runs, [tally for tally, _ in read], next(iter(orders), None))


def _parsed(path: Path) -> Any:
    return documents.parse(documents.read_bytes(path), str(path))


def _parsed_folder(folder: Path) -> dict[str, Any]:
    paths = (path for path in sorted(folder.glob("[!.]*.json")) if path.name != PLAN_FILE)
    return {path.name: _parsed(path) for path in paths}


def _by_circuit(value: Any, what: str) -> dict[str, Any] | list[Any]:
    if hasattr(value, "get_counts") and hasattr(value, "to_dict"):  # Qiskit's Result.
        value = value.to_dict()
    if isinstance(value, Mapping):
        if wrapper := next((key for key in _WRAPPERS if key in value), None):
            return _by_circuit(value[wrapper], what)
        if value and all(isinstance(number, Real) for number in value.values()):
            return [value]
        if value and set(map(str, value)) == set(map(str, range(len(value)))):
            return [value[key] for key in sorted(value, key=int)]
        return _named(list(value.items()), what)
    if isinstance(value, str) or not hasattr(value, "__iter__"):
        raise LedgerError(f"{what} must hold the counts of each circuit, by name or in a list")
    results = list(value)
    names = list(map(_own_name, results))
    if results and all(re.match(r"(group|noise\d\d|readout)_\d", name) for name in names):
        return _named(list(zip(names, results, strict=True)), what)
    return results


def _own_name(result: Any) -> str:
    header = result.get("header", result) if isinstance(result, Mapping) else None
    return str(header.get("name")) if isinstance(header, Mapping) else ""


def _named(pairs: Sequence[tuple[object, Any]], what: str) -> dict[str, Any]:
    """Key results by their circuits' names, for which the paths of the files may stand."""
    named = {PureWindowsPath(str(key).strip()).name.partition(".")[0]: each for key, each in pairs}
    if len(named) != len(pairs):
        raise LedgerError(f"{what} names a circuit twice: add its counts together")
    return named


def _require_names(given: Mapping[str, object], runs: Sequence[Run], what: str) -> None:
    names = [run.name for run in runs]
    if strangers := sorted(given.keys() - set(names)):
        raise LedgerError(
            f"{what} names the circuit {strangers[0][:60]!r}, but this entry's are named like "
            f"{names[0]}: was it exported from another entry?"
        )
    if missing := [name for name in names if name not in given]:
        raise LedgerError(f"{what} lacks {count(len(missing), 'circuit')}, such as {missing[0]}")


def _tally(result: Any, run: Run, source: str) -> tuple[Tally, str | None]:
    """Return one circuit's tally, and the order of its bits if its form tells."""
    what, width, order = f"{source}, {run.name}", len(run.basis), None
    if hasattr(result, "join_data"):  # A result of Qiskit's Sampler.
        result = result.join_data()
    if hasattr(result, "get_counts"):
        result, order = result.get_counts(), "qiskit"
    elif hasattr(result, "measurement_counts"):
        result = {"counts": result.measurement_counts, "measuredQubits": result.measured_qubits}
    elif hasattr(result, "tolist"):
        result = result.tolist()
    fields = result if isinstance(result, Mapping) else {}
    measured = fields.get("measuredQubits", fields.get("measured_qubits"))
    if "measurementCounts" in fields or "measurement_counts" in fields or measured is not None:
        order = "braket"
    elif "data" in fields or any(str(key).startswith("0x") for key in fields):
        order = "qiskit"
    if fields.get("measurementProbabilities") and not fields.get("measurements"):
        result = _from_frequencies(fields, what)
    tally = read_counts(result, width, what)
    if sum(tally.values()) < 2:
        raise LedgerError(f"{what} has only one shot, and a standard error needs two")
    if measured is None:
        return tally, order
    if (
        not isinstance(measured, list)
        or len(measured) != width
        or any(qubit not in measured for qubit in range(width))
    ):
        raise LedgerError(f"{what} must measure each of the qubits 0 to {width - 1} once")
    places = [measured.index(qubit) for qubit in range(width)]
    return {"".join(bits[place] for place in places): n for bits, n in tally.items()}, order


def _from_frequencies(result: Mapping[str, Any], what: str) -> dict[str, int]:
    """Some of Braket's devices give each outcome's share of the shots, and not its count."""
    try:
        shots = result["taskMetadata"]["shots"]
        exact = {bits: float(f) * shots for bits, f in result["measurementProbabilities"].items()}
        if all(abs(number - round(number)) < 0.01 for number in exact.values()):
            return {bits: round(number) for bits, number in exact.items()}
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise LedgerError(f"{what} has probabilities, but no usable taskMetadata.shots") from error
    raise LedgerError(f"{what} has probabilities that are not whole numbers of its {shots} shots")


def with_qubit_zero_first(
    results: Results, plan: Plan, circuit: Circuit, stated: str | None
) -> tuple[list[Tally], str | None]:
    """Return the tallies in the stored order of bits, and any remark on how that was settled.

    If neither the user nor the form of the results tells the order, the counts must fit the
    circuit decisively better one way round.
    """
    if stated not in (None, *BIT_ORDERS):
        raise UsageError(f"the bit order is one of {', '.join(BIT_ORDERS)}, not {stated!r}")
    order, fitting, remark = stated or results.bit_order, _fitting_order(results, circuit), None
    if order is None and fitting:
        order = fitting
        side = "last, as Qiskit does" if order == "qiskit" else "first, as PennyLane and Braket do"
        remark = f"The counts fit the circuit if they write qubit 0 {side}, and were read so."
    elif order is None and not _reads_alike_backwards(plan):
        raise UsageError(
            "the counts do not show which end of a bit string is qubit 0: give --bit-order "
            "qiskit, pennylane or braket"
        )
    elif fitting and (fitting == "qiskit") != (order == "qiskit"):
        remark = f"Warning: the counts fit the circuit far better with --bit-order {fitting}."
    step = -1 if order == "qiskit" else 1
    return [{bits[::step]: n for bits, n in tally.items()} for tally in results.tallies], remark


def _reads_alike_backwards(plan: Plan) -> bool:
    """Tell whether every group has the same value on a bit string and on its reverse."""
    for group in plan.groups:
        weights = {re.sub("[XY]", "Z", paulis): c for paulis, c in group.terms}
        if any(abs(c - weights.get(paulis[::-1], 0)) > 1e-12 for paulis, c in weights.items()):
            return False
    return True


def _fitting_order(results: Results, circuit: Circuit) -> str | None:
    """Compare the likelihoods of the two orders, for a device whose shots are half noise."""
    gain = squares = total = 0.0
    for run, tally in list(zip(results.runs, results.tallies, strict=True))[:_TELLING_GROUPS]:
        if run.scale == 1:
            ideal = ideal_distribution(circuit, run.basis)
            logs = np.log(ideal + 1 / ideal.size)
            ratios = np.array([logs[int(bits, 2)] - logs[int(bits[::-1], 2)] for bits in tally])
            shots = np.array([*tally.values()], dtype=float)
            gain, squares = gain + shots @ ratios, squares + shots @ ratios**2
            total += shots.sum()
    if abs(gain) <= max(_DECISIVE_SIGMAS * math.sqrt(squares), _DECISIVE_NATS * total):
        return None
    return "pennylane" if gain > 0 else "qiskit"
