"""States and samples as users bring them, and the message for each way of being wrong."""

import pickle
import re

import duckdb
import numpy as np
import pytest
from pyscf.fci import selected_ci

from ledger.errors import LedgerError, UsageError
from ledger.formats.chemistry.state.vectors import dump_state
from producers.chemistry.state.reading.columns import Sector
from producers.chemistry.state.reading.samples import in_qiskit_order
from producers.chemistry.state.reading.states import read_rotation, read_state

SECTOR = Sector(4, (2, 1))
GOOD = {"alpha": [5, 3, 3], "beta": [1, 8, 2], "coefficients": [0.25, -0.5, 1.5]}
CSV = "alpha,beta,coefficients\n5,1,0.25\n3,8,-0.5\n3,2,1.5\n"


def listed(source, sector=SECTOR):
    state, _ = read_state(source, sector)
    return state.alpha.tolist(), state.beta.tolist(), state.parts.tolist()


SORTED = ([3, 3, 5], [2, 8, 1], [[1.5, -0.5, 0.25]])
AS_SAVED = {
    "clean": CSV,
    "Windows": "\ufeff" + CSV.replace("\n", "\r\n"),
    "German": CSV.replace(",", ";").replace(".", ","),
    "titled": "My state\n\n" + CSV.upper() + ",,\n\n",
    "savetxt": "# " + CSV.replace(",", "  "),
    "data frame": ",coefficients,beta,alpha\n0,.25,1.0,5.0\n1,-.5,8.0,3.0\n2,1.5,2.0,3.0\n",
    "bits": "alpha\tbeta\tcoefficient\n0101\t0b1\t2.5D-1\n0x3\t1000\t−0.5\n3\t0010\t(1.5+0j)\n",
}


@pytest.mark.parametrize("form", AS_SAVED)
def test_a_table_reads_the_same_however_it_was_saved(form, tmp_path):
    (tmp_path / "state.csv").write_bytes(AS_SAVED[form].encode())
    assert listed(tmp_path / "state.csv") == SORTED


def test_what_savetxt_writes_is_read_while_its_strings_are_exact(tmp_path):
    rows, path = np.array([*GOOD.values()]).T, tmp_path / "state.txt"
    np.savetxt(path, rows, header="alpha beta coefficients")
    assert listed(path) == SORTED
    np.savetxt(path, [[2**60 + 1, 1, 1.0]], header="alpha beta coefficients")
    with pytest.raises(LedgerError, match="is not a whole number"):
        listed(path, Sector(64, (2, 1)))


def test_each_container_gives_the_same_state(tmp_path):
    np.savez_compressed(tmp_path / "state.npz", **GOOD)
    (tmp_path / "state.csv").write_text(CSV)
    duckdb.read_csv(str(tmp_path / "state.csv")).write_parquet(str(tmp_path / "s[1].parquet"))
    for source in (GOOD, tmp_path / "state.npz", tmp_path / "s[1].parquet"):
        assert listed(source) == SORTED


def test_complex_coefficients_in_one_column_or_two(tmp_path):
    (tmp_path / "one.csv").write_text("alpha,beta,coefficients\n3,1,1 - 2i\n5,1,3j\n")
    (tmp_path / "two.csv").write_text("alpha,beta,coefficients,imaginary\n3,1,1,-2\n5,1,0,3\n")
    for name in ("one.csv", "two.csv"):
        assert listed(tmp_path / name)[2] == [[1, 0], [-2, 3]]


def test_pyscfs_vectors():
    full = np.arange(24.0).reshape(6, 4)
    alpha, beta, (values,) = listed(full)
    assert (alpha[::4], beta[:4], values) == ([3, 5, 6, 9, 10, 12], [1, 2, 4, 8], [*range(24)])
    chosen = selected_ci._as_SCIvector(np.array([[1.0], [2.0]]), (np.array([3, 9]), np.array([4])))
    assert listed(chosen) == ([3, 9], [4, 4], [[1, 2]])


def test_the_last_of_64_orbitals_as_a_signed_or_a_python_integer():
    sector, top = Sector(64, (1, 1)), 2**63
    signed = {"alpha": np.array([-top, 1]), "beta": [top, 1], "coefficients": [1, 2]}
    assert listed(signed, sector) == ([1, top], [1, top], [[2, 1]])


@pytest.mark.parametrize("factor", [2.0**-900, 2.0**900])
def test_equal_states_have_equal_bytes(factor):
    other = {name: values[::-1] for name, values in GOOD.items()}
    other["coefficients"] = np.array(other["coefficients"]) * factor + 0j
    assert dump_state(read_state(other, SECTOR)[0]) == dump_state(read_state(GOOD, SECTOR)[0])


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"beta": [1, 8, 8]}, "row 2 (counting from 0): the determinant (alpha 3, beta 8) repeats"),
        ({"alpha": [5, 7, 3]}, "row 1 (counting from 0): the determinant has 3 alpha and 1 beta"),
        ({"beta": [1, 8, 16]}, "row 2 (counting from 0): beta 16 has bit 4 set, beyond"),
        ({"coefficients": [1, np.nan, 1]}, "row 1 (counting from 0): the coefficient is nan"),
        ({"coefficients": [0, 0, 0]}, "every coefficient is zero, from row 0"),
        ({"alpha": [5, -3, 3]}, "row 1 (counting from 0): alpha -3 is not an exact whole number"),
        ({"alpha": [5, 3, 3.5]}, "row 2 (counting from 0): alpha 3.5 is not an exact whole"),
        ({"alpha": [5, 3]}, "must be lists of one length"),
        ({"coefficients": [{}, {}, {}]}, "pickled Python objects, which are never loaded"),
        ({"norb": 5}, "a state of 5 orbitals, but the problem has 4"),
    ],
)
def test_a_bad_row_is_named(change, words, tmp_path):
    np.savez(tmp_path / "state.npz", **GOOD | change)
    with pytest.raises(LedgerError, match=re.escape(words)):
        read_state(tmp_path / "state.npz", SECTOR)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (
            CSV + "5,1,2\n",
            "row 4 (line 5): the determinant (alpha 5, beta 1) repeats that of row 1",
        ),
        (CSV.replace("-0.5", ""), "row 2 (line 3): coefficients '' is not a number"),
        (CSV.replace("-0.5", '"1,500"'), "mixes decimal points and commas"),
        (CSV.replace("3,8", "3.000,8"), "row 2 (line 3): alpha '3.000' is not a whole number"),
        (CSV.replace("-0.5", "(0.5)"), "row 2 (line 3): coefficients '(0.5)' is in brackets"),
        (CSV + "1,2\n", "line 5 has 2 cells under 3 headings"),
        ("alpha,beta,coefficients\n", "holds no determinants"),
        ("", "has no header line"),
        (pickle.dumps(GOOD), "is a pickle"),
        (b"PK\x03\x04 cut short", "cannot be read as NumPy's arrays"),
        (b"PAR1 cut short", "is not a readable Parquet file"),
    ],
)
def test_a_bad_file_is_explained(content, words, tmp_path):
    (tmp_path / "state").write_bytes(content if isinstance(content, bytes) else content.encode())
    with pytest.raises(LedgerError, match=re.escape(words)):
        read_state(tmp_path / "state", SECTOR)


def test_too_many_determinants_are_refused_from_the_header_alone(tmp_path):
    with (tmp_path / "state.npy").open("wb") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
        np.lib.format.write_array_header_1_0(file, header)
    with pytest.raises(LedgerError, match="the limit is 20,000,000"):
        read_state(tmp_path / "state.npy", SECTOR)


def test_a_rotation_from_text_or_from_numpy(tmp_path):
    (tmp_path / "turn.csv").write_text("0, 1\n-1, 0\n")
    np.save(tmp_path / "turn.npy", np.array([[0, 1], [-1, 0]], complex))
    for name in ("turn.csv", "turn.npy"):
        assert read_rotation(tmp_path / name, 2).tolist() == [[0, 1], [-1, 0]]
    with pytest.raises(LedgerError, match="only real, finite numbers"):
        read_rotation(1j * np.eye(2), 2)


@pytest.mark.parametrize(
    ("order", "bits"),
    [("qiskit", "00010011"), ("blocked", "11001000"), ("interleaved", "11100000")],
)
def test_each_bit_order_and_the_refusal_to_guess_it(order, bits):
    start = 0b0001_0011
    assert in_qiskit_order({bits: 5}, order, start) == {"00010011": 5}
    if order != "qiskit":
        with pytest.raises(UsageError, match=f"--bit-order {order}"):
            in_qiskit_order({bits: 5}, None, start)
