"""The settings of `run` that ask for a simulated measurement. It loads no numerical library."""

from collections.abc import Sequence
from typing import TypedDict

from ledger.formats.chemistry.measured.documents import Extrapolation


class ShotSettings(TypedDict, total=False):
    """With `shots`, each entry of a run is also measured on a simulated device."""

    shots: int
    noise: float
    readout_error: float
    zne: str | Sequence[int]
    extrapolation: Extrapolation
    shot_seed: int
