from dataclasses import fields, replace

import numpy as np
import pytest

from ledger.errors import LedgerError
from ledger.formats.chemistry import catalogue, codec
from ledger.formats.chemistry.documents import Molecule, Trace

TRACE = Trace(energies_ha=(-1.0, -0.0), evaluations=2, iterations=1, portable=True)
STORED = (
    b'{"energies_ha":[-1.0,-0.0],"evaluations":2,"iterations":1,"portable":true,'
    b'"schema":"vqe-trace/1"}\n'
)


@pytest.mark.parametrize(
    "changes",
    [{}, {"energies_ha": [-1, np.float64(-0.0)]}, {"energies_ha": np.array([-1, -0.0])}],
)
def test_equal_documents_give_equal_bytes(changes):
    assert codec.dump(replace(TRACE, evaluations=2.0, **changes)) == STORED


def test_a_whole_number_may_be_written_either_way():
    loaded = codec.load(Trace, STORED.replace(b":2,", b":2.0,").replace(b"-1.0", b"-1"))
    assert repr(loaded) == repr(TRACE)


@pytest.mark.parametrize("text", [b'"2"', b"2.5", b"true", b"null"])
def test_nothing_else_is_taken_for_a_number(text):
    with pytest.raises(LedgerError, match="evaluations"):
        codec.load(Trace, STORED.replace(b":2,", b":" + text + b","))


def test_a_molecule_holds_every_field_however_it_was_read():
    listed = catalogue.find("H2").molecule
    for molecule in (listed, codec.load(Molecule, codec.dump(listed))):
        assert vars(molecule).keys() == {field.name for field in fields(Molecule)}
        assert codec.from_json(Molecule, codec.to_json(molecule)) == listed
