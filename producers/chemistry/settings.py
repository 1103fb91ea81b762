"""The settings of a search, which are the recorded parameters of the step vqe/optimise."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

from ledger.disk import schemas
from ledger.errors import LedgerError

Optimizer = Literal["bfgs", "adam", "l-bfgs-b", "cobyla"]
Rotation = tuple[tuple[int, ...], tuple[int, ...], float]
"""The created modes, the annihilated modes and the angle, as amplitudes.json lists them."""

PORTABLE_BACKEND = "portable"
_WHOLE_NUMBERS = ("max_iter", "multistart", "seed", "reps", "adapt_max_ops", "restarts")
_DEFAULTS: Mapping[str, Mapping[str, Any]] = {
    "hea": {"multistart": 16},
    "compact": {"multistart": 4},
    "uccsd": {"restarts": 32},
}
"""These apply to a search that does not state its `multistart`, as every record does."""


@dataclass(frozen=True, kw_only=True)
class Search:
    """How to search for a circuit. docs/vqe.md gives the meaning of each setting."""

    ansatz: Literal["uccsd", "adapt", "hea", "compact"]
    optimizer: Optimizer = "bfgs"
    backend: str = PORTABLE_BACKEND
    max_iter: int = 1000
    learning_rate: float = 0.05
    multistart: int = 1
    seed: int = 0
    reps: int = 2
    adapt_threshold: float = 1e-6
    adapt_max_ops: int = 1000
    target_mha: float | None = None
    early_stop: bool = True
    penalty: float = 2.0
    pool: Literal["fermionic", "qubit", "ceo"] = "fermionic"
    restarts: int = 0
    """UCCSD makes up to this many further starts if it has missed its target."""
    start_rotations: tuple[Rotation, ...] = ()
    """UCCSD first tries these angles, which a neighbouring geometry ended with."""

    @property
    def has_exchanges(self) -> bool:
        """Say whether this is ADAPT with a pool whose circuits are written for the qubits."""
        return self.ansatz == "adapt" and self.pool != "fermionic"

    @property
    def portable(self) -> bool:
        """Say whether the search gives the same bits on every machine."""
        return self.backend == PORTABLE_BACKEND and self.optimizer in ("bfgs", "adam")

    @property
    def needs_qubits(self) -> bool:
        """Say whether the search depends on the mapping. If not, one search serves them all."""
        on_qubits = self.ansatz in ("hea", "compact") or self.has_exchanges
        return on_qubits or self.backend != PORTABLE_BACKEND

    def continued(self, amplitudes: bytes) -> "Search":
        """Return the search that first tries the angles of an amplitudes.json, if it is UCCSD."""
        if self.ansatz != "uccsd":
            return self
        rotations = schemas.load(amplitudes, "vqe-amplitudes", "amplitudes.json")["rotations"]
        return replace(self, start_rotations=_normalised("start_rotations", rotations))

    def parameters(self) -> dict[str, Any]:
        """Return the settings that affect this search, so that no other prevents its reuse."""
        adaptive, compact = self.ansatz == "adapt", self.ansatz == "compact"
        continued = self.ansatz == "uccsd" and bool(self.start_rotations)
        retried = self.ansatz == "uccsd" and self.restarts > 0
        several = not adaptive and (self.multistart > 1 or retried or continued)
        relevant = {
            "learning_rate": self.optimizer == "adam",
            "multistart": not adaptive,
            "max_iter": not compact,
            "penalty": not compact,
            "seed": several or compact,
            "reps": self.ansatz == "hea",
            "adapt_threshold": adaptive,
            "adapt_max_ops": adaptive,
            "early_stop": (adaptive or several) and not compact,
            "target_mha": compact or retried or ((adaptive or several) and self.early_stop),
            "pool": self.has_exchanges,
            "restarts": retried,
            "start_rotations": continued,
        }
        rotations = [[list(high), list(low), angle] for high, low, angle in self.start_rotations]
        settings = asdict(self) | {"start_rotations": rotations}
        return {key: value for key, value in settings.items() if relevant.get(key, True)}


def read_search(parameters: Mapping[str, Any]) -> Search:
    """Validate a user's settings or a stranger's record. The schema limits the work asked for."""
    schemas.validate(dict(parameters), "vqe-search", "the search's settings")
    defaults = {} if "multistart" in parameters else _DEFAULTS.get(parameters["ansatz"], {})
    given = {key: _normalised(key, value) for key, value in parameters.items()}
    search = Search(**{**defaults, **given})
    if search.ansatz == "compact" and (search.optimizer, search.backend) != ("bfgs", "portable"):
        raise LedgerError("the ansatz compact needs the optimizer bfgs and the backend portable")
    if search.has_exchanges and search.backend != PORTABLE_BACKEND:
        raise LedgerError(f"the pool {search.pool} needs the backend portable")
    return search


def _normalised(key: str, value: Any) -> Any:
    """Give a number its setting's type, since 2 and 2.0 pass one schema but differ in digest."""
    if key == "start_rotations":
        return tuple((tuple(high), tuple(low), float(angle)) for high, low, angle in value)
    number = int if key in _WHOLE_NUMBERS else float
    return number(value) if type(value) in (int, float) else value
