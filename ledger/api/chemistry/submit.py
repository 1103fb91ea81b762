"""`submit` certifies a result that was found elsewhere, by the function for its sort of input."""

import inspect
import os
from collections.abc import Callable, Sequence
from pkgutil import resolve_name
from typing import Any

from ledger.api.chemistry.export.problem import Problem
from ledger.api.chemistry.recognising import is_state
from ledger.api.chemistry.run.report import RunReport
from ledger.errors import UsageError
from ledger.formats.chemistry.conventions import QubitOrder
from ledger.release.location import PathLike

_SORTS: Sequence[tuple[str, Callable[[Any], bool], str]] = (
    ("a state", is_state, "state.submit:submit_state"),
    ("a circuit", lambda anything: True, "circuits.submitting:submit_circuit"),
)
"""Each sort of input, its test and its function. The last takes the rest, and names any fault."""


def submit(
    circuit: Any,
    *,
    problem: Problem | PathLike | Any = None,
    qubit_order: QubitOrder | None = None,
    ledger: PathLike | None = None,
    key: PathLike | None = None,
    **options: Any,
) -> RunReport:
    """Compute a circuit's energy, have the verifier pass it, and record a signed entry.

    `circuit` is the path of an OpenQASM 2 or 3 file, a PennyLane tape or a Qiskit circuit, and
    starts from all zeros. `problem` is what `export_hamiltonian` gave, its problem file, or a PySCF
    mean-field or CASSCF object. In its place, `options` may describe a problem as for `run`, with
    your own `orbitals`. `name` labels the ansatz.

    A circuit that is good only under other conventions is refused, until `conventions` is "auto",
    which accepts and records them, or "given".

    A state may stand in place of the circuit, to be recorded as an upper bound (docs/bounds.md).
    So may the counts of an `entry`'s exported measurements (docs/measured.md).
    """
    stated = options | {"problem": problem, "qubit_order": qubit_order}
    given = {name: value for name, value in stated.items() if value is not None}
    if "entry" in given:
        what, function = "counts", "measured.submit:submit_counts"
    elif "problem" not in given and _is_json(circuit):
        raise UsageError(
            "a JSON file is taken as counts, and needs --entry to say what they measure"
        )
    else:
        what, _, function = next(sort for sort in _SORTS if sort[1](circuit))
    submitter: Callable[..., RunReport] = resolve_name(f"ledger.api.chemistry.{function}")
    try:
        inspect.signature(submitter).bind(circuit, **given)
    except TypeError as error:
        raise UsageError(f"these options do not fit {what}: {error}") from error
    return submitter(circuit, ledger=ledger, key=key, **given)


def _is_json(thing: object) -> bool:
    return isinstance(thing, str | os.PathLike) and str(thing).lower().endswith(".json")
