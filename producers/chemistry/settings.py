"""The settings of a search, which are the recorded parameters of the step vqe/optimise."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Literal

from ledger.disk import schemas

Optimizer = Literal["bfgs", "adam", "l-bfgs-b", "cobyla"]

PORTABLE_BACKEND = "portable"
_WHOLE_NUMBERS = ("max_iter", "multistart", "seed", "reps", "adapt_max_ops")


@dataclass(frozen=True, kw_only=True)
class Search:
    """How to search for a circuit. docs/vqe.md gives the meaning of each setting."""

    ansatz: Literal["uccsd", "adapt", "hea"]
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

    @property
    def portable(self) -> bool:
        """Say whether the search gives the same bits on every machine."""
        return self.backend == PORTABLE_BACKEND and self.optimizer in ("bfgs", "adam")

    @property
    def needs_qubits(self) -> bool:
        """Say whether the search depends on the mapping. If not, one search serves them all."""
        return self.ansatz == "hea" or self.backend != PORTABLE_BACKEND

    def parameters(self) -> dict[str, str | float | None]:
        """Return the settings that affect this search, so that no other prevents its reuse."""
        adaptive = self.ansatz == "adapt"
        restarts = not adaptive and self.multistart > 1
        relevant = {
            "learning_rate": self.optimizer == "adam",
            "multistart": not adaptive,
            "seed": restarts,
            "reps": self.ansatz == "hea",
            "adapt_threshold": adaptive,
            "adapt_max_ops": adaptive,
            "early_stop": adaptive or restarts,
            "target_mha": (adaptive or restarts) and self.early_stop,
        }
        return {key: value for key, value in asdict(self).items() if relevant.get(key, True)}


def read_search(parameters: Mapping[str, Any]) -> Search:
    """Validate a user's settings or a stranger's record. The schema limits the work asked for."""
    schemas.validate(dict(parameters), "vqe-search", "the search's settings")
    defaults: Mapping[str, Any] = {"multistart": 16} if parameters["ansatz"] == "hea" else {}
    given = {key: _normalised(key, value) for key, value in parameters.items()}
    return Search(**{**defaults, **given})


def _normalised(key: str, value: Any) -> Any:
    """Give a number its setting's type, since 2 and 2.0 pass one schema but differ in digest."""
    number = int if key in _WHOLE_NUMBERS else float
    return number(value) if type(value) in (int, float) else value
