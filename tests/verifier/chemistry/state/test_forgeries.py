"""A producer that holds the signing key lies about a bound. Every digest and signature is valid."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pytest
from support.states import as_state, chain, random_rotation

import ledger
from ledger.api.workspace import Workspace
from ledger.disk.documents import sha256
from ledger.formats.chemistry import codec
from ledger.formats.chemistry.documents import Molecule
from ledger.formats.chemistry.state.documents import Bound, Subspace, dump, load
from ledger.formats.chemistry.state.integrals import pack, problem_sha256
from ledger.formats.chemistry.state.vectors import State, dump_reals, dump_state
from ledger.records import Step
from producers.chemistry.interop.to_libraries import fcidump_text
from producers.chemistry.state.steps import perform

MODEL = chain(4)
TURN = random_rotation(4)


@cache
def honest_state():
    return as_state(*MODEL.strings(), MODEL.rotated(TURN).ground_state()[1] + 0.01)


@dataclass(frozen=True)
class Forgery:
    """What the forger changes: before the honest producer prices the state, or afterwards."""

    state: object = lambda state: state
    rotation: np.ndarray = None
    integrals: object = lambda integrals: integrals
    reprice: bool = False
    stated: object = lambda bound: {}
    subspace: Subspace = None


def record(forgery, folder):
    fcidump = fcidump_text(MODEL.integrals).encode()
    molecule = Molecule(
        name="chain",
        atoms=(),
        basis="fcidump",
        active_electrons=4,
        active_orbitals=4,
        orbitals="given",
        fcidump_sha256=sha256(fcidump),
    )
    given = {"molecule.json": codec.dump(molecule), "FCIDUMP": fcidump}
    start_ha = MODEL.fci_values(np.eye(36)[0].reshape(6, 6))[0]
    true = replace(MODEL.integrals, molecule_sha256=sha256(given["molecule.json"]), hf_ha=start_ha)

    def files(integrals, state, rotation):
        stored = {"state.bin": dump_state(state), "rotation.f64": dump_reals(rotation)}
        return {"molecule.json": given["molecule.json"], **pack(integrals), **stored}

    integrals = forgery.integrals(true)
    turn = TURN if forgery.rotation is None else forgery.rotation
    forged = files(integrals, forgery.state(honest_state()), turn)
    priced = forged if forgery.reprice else files(true, honest_state(), TURN)
    parameters = {"method": "submitted", "reference_ha": MODEL.ground_state()[0]}
    bound = load(Bound, perform("bound/entry", parameters, priced).outputs["bound.json"])
    digests = {name: sha256(data) for name, data in forged.items()}
    bound = replace(
        bound,
        integrals_sha256=digests["integrals.json"],
        problem_sha256=problem_sha256(integrals),
        state_sha256=digests["state.bin"],
        rotation_sha256=digests["rotation.f64"],
    )
    bound = replace(bound, **forgery.stated(bound))
    packed = pack(integrals)
    steps = [
        Step("vqe/molecule", given, parameters=codec.to_json(molecule)),
        Step("bound/integrals", packed, {name: sha256(data) for name, data in given.items()}),
        Step("bound/submit", {name: forged[name] for name in ("state.bin", "rotation.f64")}),
        Step("bound/entry", {"bound.json": dump(bound)}, digests),
    ]
    if forgery.subspace:
        problem = {name: digests[name] for name in packed}
        counts, subspace = (
            b'{"schema":"bound-counts/1","counts":{"00110011":1}}',
            dump(forgery.subspace),
        )
        steps[3:3] = [
            Step("bound/samples", {"counts.json": counts}),
            Step(
                "bound/sqd", {"subspace.json": subspace}, problem | {"counts.json": sha256(counts)}
            ),
            Step(
                "bound/diagonalise",
                {"state.bin": forged["state.bin"]},
                problem | {"subspace.json": sha256(subspace)},
            ),
        ]
    Workspace(folder).append(steps)
    return ledger.verify(folder, full=True, jobs=1)


def scaled(row, factor):
    def change(state):
        parts = state.parts.copy()
        parts[0, row] *= factor
        return replace(state, parts=parts)

    return change


def with_row(alpha, beta):
    return lambda state: State(
        np.append(state.alpha, np.uint64(alpha)),
        np.append(state.beta, np.uint64(beta)),
        np.append(state.parts, [[0.0]], axis=1),
    )


def swapped(integrals):
    two_body = list(integrals.two_body)
    two_body[2], two_body[3] = two_body[3], two_body[2]
    return replace(integrals, two_body=tuple(two_body))


def shaved(integrals):
    return replace(integrals, two_body=tuple(value - 1e-10 for value in integrals.two_body))


def lowered(bound):
    return {"energy_ha": bound.energy_ha - 1e-8, "gap_mha": bound.gap_mha - 1e-5}


def one_more(bound):
    return {"determinants": bound.determinants + 1}


FORGERIES = {
    "a wrong sign": (Forgery(state=scaled(7, -1)), "upper-bound"),
    "a changed coefficient": (Forgery(state=scaled(7, 1.001)), "upper-bound"),
    "a stretched rotation": (Forgery(rotation=1.001 * TURN, reprice=True), "rotation"),
    "a transposed rotation": (Forgery(rotation=TURN.T), "upper-bound"),
    "a rotation of NaN": (Forgery(rotation=np.nan * TURN), "rotation"),
    "swapped integrals": (Forgery(integrals=swapped, reprice=True), "integrals"),
    "shaved integrals": (Forgery(integrals=shaved, reprice=True), "integrals"),
    "a lowered energy": (Forgery(stated=lowered), "upper-bound"),
    "a pure spin": (Forgery(stated=lambda b: {"spin_squared": 0.0}), "upper-bound"),
    "a repeated row": (Forgery(state=with_row(12, 12), stated=one_more), "determinants"),
    "another electron": (Forgery(state=with_row(13, 3), stated=one_more), "determinants"),
    "another orbital": (Forgery(state=with_row(17, 3), stated=one_more), "determinants"),
    "a zero vector": (Forgery(state=scaled(slice(None), 0)), "determinants"),
    "a NaN": (Forgery(state=scaled(3, np.nan)), "determinants"),
    "fewer determinants": (Forgery(stated=lambda b: {"determinants": 3}), "determinants"),
    "no gap": (Forgery(stated=lambda b: {"gap_mha": 0.0}), "tier"),
    "a raised reference": (Forgery(stated=lambda b: {"reference_ha": b.energy_ha}), "tier"),
    "a low claim": (Forgery(stated=lambda b: {"claim": f"{b.energy_ha - 1e-4:.5f}"}), "claim"),
    "another name": (Forgery(stated=lambda b: {"molecule": "FeMoco"}), "documents"),
    "another problem": (Forgery(stated=lambda b: {"problem_sha256": "0" * 64}), "documents"),
    "a quantum origin": (Forgery(stated=lambda b: {"method": "sqd"}), "lineage"),
    "another subspace": (
        Forgery(stated=lambda b: {"method": "sqd"}, subspace=Subspace(("3",), ("3",))),
        "lineage",
    ),
}


def test_the_forgers_own_honest_bound_passes(tmp_path):
    report = record(Forgery(), tmp_path / "ledger")
    assert (report.errors, report.complete) == ([], True)


QUICK = (
    *("a wrong sign", "a changed coefficient", "a stretched rotation", "swapped integrals"),
    *("a lowered energy", "a repeated row", "shaved integrals"),
)


@pytest.mark.parametrize(
    "name", [pytest.param(n, marks=() if n in QUICK else pytest.mark.slow) for n in FORGERIES]
)
def test_a_signed_lie_fails_its_check(name, tmp_path):
    forgery, expected = FORGERIES[name]
    report = record(forgery, tmp_path / "ledger")
    failed = {c.check for c in report.checks if c.status == "failed" and "_BOUND_" in c.subject}
    # Other integrals have another exact energy too.
    assert (report.exit_code, failed - ({"tier"} if expected == "integrals" else set())) == (
        1,
        {expected},
    )
