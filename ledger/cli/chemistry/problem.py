"""The options that describe a problem: a molecule, its orbitals, and their mapping to qubits."""

import re
from pathlib import Path

import click

from ledger.cli.options import Decorator, together

_FILE = click.Path(dir_okay=False, path_type=Path)


def switch_off(flag: str, name: str, help: str) -> Decorator:
    """Make a flag that gives False. Without it the value is None, so a suite's setting stands."""
    return click.option(
        flag, name, is_flag=True, help=help, callback=lambda _, __, given: False if given else None
    )


def _numbers(context: click.Context, option: click.Parameter, text: str | None) -> list[int] | None:
    if text is None:
        return None
    words = re.split(r"[\s,]+", text.strip("()[] "))
    if not all(re.fullmatch(r"[0-9]{1,9}", word) for word in words):
        raise click.BadParameter(f"expected whole numbers such as 4,4, not {text!r}")
    return list(map(int, words))


active_space_option: Decorator = click.option(
    "--active-space", metavar="NE,NO", callback=_numbers, help="Treat NE electrons in NO orbitals."
)
problem_options = together(
    click.option("--molecule", help="Name a catalogue molecule, such as LiH, or name your own."),
    click.option(
        "--xyz",
        type=_FILE,
        help="Read your molecule, or the frames of a curve, from this XYZ file.",
    ),
    click.option(
        "--geometry", help='Give the atoms in ångström, as in "H 0 0 0; H 0 0 0.74", or a Z-matrix.'
    ),
    click.option("--fcidump", type=_FILE, help="Read the active space's integrals from this file."),
    click.option(
        "--basis",
        help="Use one of PySCF's basis sets, or one per element, as in O:cc-pvdz,H:sto-3g. "
        "[default: cc-pvdz]",
    ),
    click.option(
        "--ecp",
        help="Use this core potential, or one per element. [default: the basis set's]",
    ),
    click.option("--charge", type=int, help="The molecule has this net charge. [default: 0]"),
    click.option("--spin", type=int, help="This many electrons are unpaired. [default: 0 or 1]"),
    click.option(
        "--irrep",
        help="Seek the lowest state of this symmetry: a name such as B1, or an FCIDUMP's "
        "number. [default: an FCIDUMP's ISYM unless it is 1, or any]",
    ),
    click.option(
        "--root",
        type=int,
        help="Seek this state of the spin and irrep, counted from 0. [default: 0]",
    ),
    active_space_option,
    click.option(
        "--active-orbitals",
        metavar="I,J,...",
        callback=_numbers,
        help="Make these Hartree-Fock orbitals active. They are numbered from 0.",
    ),
    click.option(
        "--active-irreps",
        metavar="A1:2,B2:2",
        help="Make this many orbitals of each irrep active, nearest the Fermi level.",
    ),
    click.option(
        "--core-irreps",
        metavar="A1:2,B1:1",
        help="Beside --active-irreps, freeze this many orbitals of each irrep.",
    ),
    click.option(
        "--avas",
        metavar="LABELS",
        help='Make the orbitals active that are most like these atomic ones, as in "C 2pz,N 2pz".',
    ),
    click.option(
        "--orbital-opt",
        metavar="hf|casscf",
        help="Use Hartree-Fock or CASSCF orbitals. [default: the catalogue's, or hf]",
    ),
    click.option(
        "--mapping",
        metavar="jw|parity|bk",
        help="Map electrons to qubits by Jordan-Wigner, parity or Bravyi-Kitaev. [default: jw]",
    ),
    switch_off("--no-taper", "taper", "Keep the qubits whose values are fixed by symmetry."),
)
