import pytest
from support.chemistry import stored

from ledger.errors import LedgerError, UnavailableError
from producers.chemistry.steps import replay


@pytest.mark.parametrize(
    ("step", "parameters"),
    [
        ("vqe/optimise", {"ansatz": "uccsd", "max_iter": 10**9}),
        ("vqe/optimise", {"ansatz": "uccsd", "backend": "some.remote.device"}),
        ("vqe/optimise", {}),
        ("vqe/map", {"mapping": ["parity"], "tapered": True}),
        ("vqe/integrals", {"start_bond": [0, 9]}),
        ("vqe/circuit", {}),
    ],
)
def test_a_replay_refuses_a_record_that_no_run_could_have_made(step, parameters):
    with pytest.raises(LedgerError):
        replay(step, 1, parameters, stored("LiH"))


def test_a_replay_of_another_version_is_unavailable():
    with pytest.raises(UnavailableError, match="version 99"):
        replay("vqe/map", 99, {}, stored("LiH"))
