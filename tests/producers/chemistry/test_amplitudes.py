from support.chemistry import count_refusals, mapped, searched, stored
from support.mutations import json_mutants

from producers.chemistry.amplitudes import load_amplitudes


def test_damaged_amplitudes_are_read_or_cleanly_refused():
    amplitudes = searched(mapped(stored("LiH"), "parity"), ansatz="adapt")["amplitudes.json"]
    assert count_refusals(load_amplitudes, json_mutants(amplitudes, 4, 300))
