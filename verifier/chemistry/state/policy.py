"""The tolerances with which a bound is checked. None is ever read from an entry."""

VERSION = "bound-policy/1"

ENERGY_HA = 1e-9
SPIN_SQUARED = 1e-9
ORTHOGONAL = 1e-8

RECORDED_ONLY = (
    "no part of the proof: how the state was found, that a device gave any samples, and any "
    "published value"
)
