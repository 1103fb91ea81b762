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
    """docs/vqe.md gives each setting's meaning. A changed default needs no new step version."""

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
        return self.backend == PORTABLE_BACKEND and self.optimizer in ("bfgs", "adam")

    @property
    def needs_qubits(self) -> bool:
        """Otherwise it runs on determinants, and one search serves every mapping."""
        return self.ansatz == "hea" or self.backend != PORTABLE_BACKEND

    def parameters(self) -> dict[str, Any]:
        """Only the settings that bear on this search, so that the others do not prevent reuse."""
        adaptive = self.ansatz == "adapt"
        restarts = not adaptive and self.multistart > 1
        bears = {
            "learning_rate": self.optimizer == "adam",
            "multistart": not adaptive,
            "seed": restarts,
            "reps": self.ansatz == "hea",
            "adapt_threshold": adaptive,
            "adapt_max_ops": adaptive,
            "early_stop": adaptive or restarts,
            "target_mha": (adaptive or restarts) and self.early_stop,
        }
        return {key: value for key, value in asdict(self).items() if bears.get(key, True)}


def read_search(parameters: Mapping[str, Any]) -> Search:
    """From a user's settings or a stranger's record; the schema bounds the work."""
    schemas.validate(dict(parameters), "vqe-search", "the search's settings")
    typed: dict[str, Any] = {"multistart": 16} if parameters["ansatz"] == "hea" else {}
    for key, value in parameters.items():  # To JSON Schema 2 and 2.0 are one; to a digest, not.
        number = int if key in _WHOLE_NUMBERS else float
        typed[key] = number(value) if type(value) in (int, float) else value
    return Search(**typed)
