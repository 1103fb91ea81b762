"""Decides how a submitted circuit's qubits are read, so that no good circuit is signed as poor."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from math import inf
from typing import TYPE_CHECKING

from ledger.api.chemistry.circuits.posing import Posed
from ledger.api.chemistry.export.problem import priced
from ledger.errors import LedgerError
from ledger.formats.chemistry import codec, steps
from ledger.formats.chemistry.conventions import Conventions, QubitOrder
from ledger.formats.chemistry.documents import Entry
from ledger.output.text import count
from producers.chemistry.interop.reading import Reading
from verifier.chemistry import policy

if TYPE_CHECKING:
    from producers.chemistry.interop.detection import Interpretation

CHOICES = ("auto", "given", "blocked")

_NOTICEABLE_MHA = 1e-3
_MOST_PRICED = 3
_BEATS_HARTREE_FOCK = "better than Hartree–Fock"
_DEGENERATE_HINT = (
    "The problem has degenerate orbitals, which each program mixes in its own way. If the circuit "
    "was optimised on other orbitals than these, submit it with your --orbitals or your --fcidump."
)


@dataclass(frozen=True)
class Priced:
    """The files and the entry that a circuit earns under one interpretation."""

    interpretation: "Interpretation"
    objects: Mapping[str, bytes]
    entry: Entry
    notes: Sequence[str] = ()

    @property
    def is_good(self) -> bool:
        return bool(self.honours)

    @property
    def honours(self) -> set[str]:
        earned = {
            "certified": self.entry.tier == "certified",
            "chemical accuracy": self.entry.chemical_accuracy,
            _BEATS_HARTREE_FOCK: self.entry.beats_hartree_fock,
        }
        return {honour for honour, holds in earned.items() if holds}

    @property
    def counted_gap_mha(self) -> float:
        """Return the gap, or infinity if too much of the state leaks for the gap to count."""
        return inf if self.entry.leak > policy.CERTIFIED_LEAK else self.entry.gap_mha


class Pricer:
    """Prices one circuit on one problem, under any interpretation."""

    def __init__(self, posed: Posed, reading: Reading, name: str | None) -> None:
        self.posed, self.reading, self._name = posed, reading, name
        self.integrals = posed.checked_integrals()

    def __call__(self, interpretation: "Interpretation") -> Priced:
        objects = priced(
            self.posed.objects(interpretation.mapping, interpretation.tapered),
            "0" * self.reading.qubits,
            self.reading.gates,
            conventions=interpretation.conventions,
            name=self._name,
        )
        return Priced(interpretation, objects, codec.load(Entry, objects[steps.ENTRY_FILE]))


def interpret(pricer: Pricer, choice: str | None, *, either_order: bool) -> Priced:
    """Return the circuit's entry as it is stated or, under "auto", under its best conventions.

    With no `choice`, raise if other conventions would earn the circuit more than it has.
    """
    from producers.chemistry.interop.detection import degenerate_pairs

    chosen = _chosen(pricer, choice, either_order)
    is_on_our_orbitals = pricer.posed.maker.subject.molecule.orbitals != "given"
    if (
        is_on_our_orbitals
        and not chosen.entry.chemical_accuracy
        and degenerate_pairs(pricer.integrals)
    ):
        return replace(chosen, notes=[*chosen.notes, _DEGENERATE_HINT])
    return chosen


def _chosen(pricer: Pricer, choice: str | None, either_order: bool) -> Priced:
    from producers.chemistry.interop import detection

    orders: list[QubitOrder] = ["given", "reversed"] if either_order else ["given"]
    fitting = list(detection.interpretations(pricer.integrals, pricer.reading.qubits, orders))
    stated = _stated(pricer, fitting, blocked=choice == "blocked")
    if stated is None and (choice != "auto" or not fitting):
        raise _misfit(pricer, fitting)
    given = pricer(stated) if stated else None
    if given and choice == "given":
        return given
    candidates = list(dict.fromkeys([stated, *fitting] if stated else fitting))
    better = _better(pricer, candidates, given)
    if better is None:
        if given is None:
            raise LedgerError(
                "no known convention gives the circuit's state the problem's electrons"
            )
        return given

    how = _described(better.interpretation, pricer.posed)
    if given is None or (choice == "auto" and (better.is_good or given.counted_gap_mha == inf)):
        return replace(better, notes=[f"The circuit was read with {how}."])
    gaps = (
        f"the circuit has a gap of {given.entry.gap_mha:.3f} mHa, but of "
        f"{better.entry.gap_mha:.3f} mHa with {how}"
    )
    gained = better.honours - given.honours
    if choice == "blocked":  # Luck can gain this little, and "given" cannot keep blocked spins.
        gained.discard(_BEATS_HARTREE_FOCK)
    if gained:
        raise LedgerError(
            f"{gaps}, so nothing was recorded: accept that with --conventions auto, or record the "
            "circuit as it is with --conventions given"
        )
    if better.is_good or given.counted_gap_mha == inf:
        return replace(given, notes=[f"Warning: {gaps}, which --conventions auto would accept."])
    return given


def _stated(
    pricer: Pricer, fitting: Sequence["Interpretation"], *, blocked: bool
) -> "Interpretation | None":
    """Return what the user has stated, if it has the circuit's width, which decides the rest."""
    from producers.chemistry.interop.detection import Interpretation

    posed = pricer.posed
    conventions = Conventions.blocked() if blocked else posed.conventions
    reduced = Conventions.blocked(two_qubit_reduction=True)
    if posed.tapered is not None and not blocked:
        stated = Interpretation(posed.mapping, posed.tapered, conventions)
        if stated.layout(pricer.integrals).qubits == pricer.reading.qubits:
            return stated
        return None
    options = [(False, conventions), (False, reduced), (True, conventions)]
    wanted = (Interpretation(posed.mapping, *option) for option in options)
    return next((each for each in wanted if each in fitting), None)


def _better(
    pricer: Pricer, candidates: Sequence["Interpretation"], given: Priced | None
) -> Priced | None:
    """Return the best interpretation, if its gap is noticeably below the stated one's."""
    from producers.chemistry.interop import deep_circuits, detection, state

    bar = given.counted_gap_mha - _NOTICEABLE_MHA if given else inf
    if bar <= 0:
        return None
    qubits, gates = pricer.reading.qubits, tuple(pricer.reading.gates)
    parts = state.qubit_state("0" * qubits, gates, deep_circuits.is_deep(qubits, gates))
    ranked = detection.best_interpretations(parts, pricer.integrals, candidates)
    leaking = None
    # An estimate cannot see a leak into another spin or symmetry, so the first may not hold.
    for estimate_ha, candidate in ranked[:_MOST_PRICED]:
        if 1000 * estimate_ha >= bar or (given and candidate == given.interpretation):
            break
        found = pricer(candidate)
        if found.counted_gap_mha < bar:
            return found
        leaking = leaking or found
    return None if given else leaking


def _described(interpretation: "Interpretation", posed: Posed) -> str:
    phrases = []
    if interpretation.mapping != posed.mapping:
        phrases.append(f"the {interpretation.mapping} mapping")
    if posed.tapered not in (None, interpretation.tapered):
        phrases.append("tapered qubits" if interpretation.tapered else "no qubit tapered")
    if interpretation.conventions != Conventions() or not phrases:
        phrases.append(str(interpretation.conventions))
    return " and ".join(phrases)


def _misfit(pricer: Pricer, fitting: Sequence["Interpretation"]) -> LedgerError:
    from producers.chemistry.interop.detection import Interpretation

    posed, width, size = pricer.posed, pricer.reading.qubits, pricer.integrals.active_orbitals
    own = Interpretation(posed.mapping, bool(posed.tapered), posed.conventions)
    advice = ""
    if width == 2 * size and posed.tapered:
        advice = ": the problem is tapered; export it with --no-taper, or add --conventions auto"
    elif fitting:
        advice = ": another mapping has that width, and --conventions auto tries it"
    elif posed.tapered is None:
        advice = f", for {count(size, 'active orbital')}: choose others with --active-space"
    needed = own.layout(pricer.integrals).qubits
    return LedgerError(f"the circuit has {count(width, 'qubit')}, and the problem {needed}{advice}")
