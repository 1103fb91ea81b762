"""A cell is one model's answer to one prompt, with the verdicts on it."""

from dataclasses import dataclass

from ledger.formats.programs.program import PUBLISHED
from ledger.results import Row

VERDICTS = ("execution", "assembly", "signature", "ordered", "parameter")
EQUIVALENCE = ("equivalent", "equivalence_method", "only_measurements_differ")
"""The sixth verdict is this project's own, and has three fields."""
COMPONENTS = ("num_qubits_match", "num_clbits_match", "gate_count_match", "gate_types_match")

FLAG_NAMES = {
    "execution": ("report_executable", "execution", "execution_success"),
    "assembly": (
        "report_assembly_admissible",
        "assembly",
        "assembly_admissible",
        "qasm3_export_success",
    ),
    "signature": ("report_signature_match", "signature", "signature_match"),
    "ordered": ("ordered_wire_tape_match", "ordered_match"),
    "parameter": ("parameter_aware_tape_match", "parameter_match"),
    "equivalent": ("equivalent",),
    "only_measurements_differ": ("only_measurements_differ",),
}
"""A file of evaluations may give a verdict under any of these names. We write the first."""

EMPTY = "EmptyGeneration"
TIMEOUT = "TimeoutError"
UNSETTLED = "MQT QCEC is not installed, or did not settle it in time"
"""Of all the reasons why equivalence is undecided, only this depends on the machine."""


@dataclass(frozen=True, slots=True)
class Cell:
    model: str
    prompt_id: str
    provider: str = ""
    execution: bool = False
    """The program raised nothing, and left a circuit."""
    assembly: bool = False
    """The circuit exports to OpenQASM 3."""
    signature: bool = False
    """Its qubits, clbits and count of each operation are the target's."""
    ordered: bool | None = False
    """Its operations and wires are the reference's, in order. None means that this is unknown."""
    parameter: bool | None = False
    """It matches in order, and its parameters are the reference's too."""
    num_qubits_match: bool = False
    num_clbits_match: bool = False
    gate_count_match: bool = False
    gate_types_match: bool = False
    error_type: str | None = None
    """This names the exception that the program raised, or is None if it raised none."""
    equivalent: bool | None = None
    """Its circuit does what the reference's does. None means undecided, or not examined."""
    equivalence_method: str | None = None
    """This says how that was decided, or why it was not. It is None if nothing was examined."""
    only_measurements_differ: bool | None = None
    rules: str = PUBLISHED
    """The answer was read and run by these rules."""

    def row(self) -> Row:
        return {name: getattr(self, name) for name in self.__slots__}

    def evaluation(self) -> Row:
        """Return the cell as a line of the file that `evaluate`, `compare` and pqid-bench read."""
        return {
            FLAG_NAMES.get(name, (name,))[0]: value
            for name, value in self.row().items()
            if value is not None
        }
