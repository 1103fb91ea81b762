"""The names of the steps that lead to a bound, and of the files that pass between them.

A bound's problem comes from `vqe/molecule`, and for a small active space from `vqe/integrals`.
"""

PACK_STEP = "bound/integrals"
SAMPLES_STEP = "bound/samples"
UNIFORM_STEP = "bound/uniform"
SQD_STEP = "bound/sqd"
DIAGONALISE_STEP = "bound/diagonalise"
SCI_STEP = "bound/sci"
SUBMIT_STEP = "bound/submit"
BOUND_STEP = "bound/entry"

TWO_BODY_FILE = "two-body.f64"
COUNTS_FILE = "counts.json"
SUBSPACE_FILE = "subspace.json"
STATE_FILE = "state.bin"
ROTATION_FILE = "rotation.f64"
BOUND_FILE = "bound.json"
