"""The settings of `run` that ask for a simulated measurement. It loads no numerical library."""

from collections.abc import Sequence
from typing import Any, TypedDict, cast

from ledger.formats.chemistry.measured.documents import Extrapolation


class ShotSettings(TypedDict, total=False):
    """With `shots`, each entry of a run is also measured on a simulated device."""

    shots: int
    noise: float
    readout_error: float
    zne: str | Sequence[int]
    extrapolation: Extrapolation
    shot_seed: int


def take_shot_settings(settings: Any) -> ShotSettings:
    """Remove these settings from those of a run, and return the ones that were given."""
    taken = {name: settings.pop(name, None) for name in ShotSettings.__annotations__}
    return cast(ShotSettings, {name: value for name, value in taken.items() if value is not None})
