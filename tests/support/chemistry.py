"""Runs the chemistry producer's steps in memory."""

import re
from pathlib import Path

from ledger.api.chemistry.run.producing import compute
from ledger.errors import LedgerError
from ledger.formats.chemistry import catalogue, codec
from ledger.formats.chemistry.documents import Entry
from producers.chemistry.steps import perform
from verifier.chemistry import Verifier

MAPPINGS = ["jordan_wigner", "parity", "bravyi_kitaev"]
ANSATZE = ["uccsd", "hea", "adapt"]
WATER = "O 0 0 0; H 0 0.757 0.586; H 0 -0.757 0.586"
AS_SAVED = {
    "clean": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "old mac": lambda text: text.replace("\n", "\r"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "tabs": lambda text: text.replace(" ", "\t"),
    "spaces": lambda text: "  " + text.replace(" ", "   ").replace("\n", " \n "),
    "blank lines": lambda text: "\n" + text + "\n\n \n",
    "no last line end": str.rstrip,
    "lower case": str.lower,
    "fortran": lambda text: re.sub(r"(\.\d+)(?=\s)", r"\1D+00", re.sub(r"(\d)e", r"\1D", text)),
}

_DATA = Path(__file__).parents[1] / "producers" / "chemistry" / "data"


def stored(name):
    """A molecule and integrals that PySCF once gave for it, from which every bit is fixed."""
    return {
        "molecule.json": codec.dump(catalogue.find(name).molecule),
        "integrals.json": (_DATA / f"{name}.json").read_bytes(),
    }


def mapped(files, mapping, tapered=True):
    return files | perform("vqe/map", {"mapping": mapping, "tapered": tapered}, files).outputs


def searched(files, **search):
    """The files with those of the search, the circuit and the entry."""
    files = files | perform("vqe/optimise", search, files).outputs
    if "circuit.json" not in files:
        files |= perform("vqe/circuit", {}, files).outputs
    return files | perform("vqe/entry", {}, files).outputs


def entry_of(files):
    return codec.load(Entry, files["entry.json"])


def verified(**settings):
    """The entry of a run's settings, once the verifier has passed it."""
    digest, objects = compute({"classical": False} | settings)
    Verifier().require_passed([digest], objects.__getitem__)
    return codec.load(Entry, objects[digest])


def count_refusals(read, damaged):
    """Read each damaged file, and count the LedgerErrors. Any other error fails the test."""
    refused = 0
    for data in damaged:
        try:
            read(data)
        except LedgerError:
            refused += 1
    return refused
