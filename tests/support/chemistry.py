"""Runs the chemistry producer's steps in memory."""

from pathlib import Path

from ledger.api.chemistry.run.producing import compute
from ledger.formats.chemistry import catalogue, codec
from ledger.formats.chemistry.documents import Entry
from producers.chemistry.steps import perform
from verifier.chemistry import Verifier

MAPPINGS = ["jordan_wigner", "parity", "bravyi_kitaev"]
ANSATZE = ["uccsd", "hea", "adapt"]
WATER = "O 0 0 0; H 0 0.757 0.586; H 0 -0.757 0.586"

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
