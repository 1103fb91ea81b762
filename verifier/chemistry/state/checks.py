"""Every check of a bound, in order, from its documents alone."""

from dataclasses import dataclass
from functools import cache

from ledger.checks import Check, Status, from_error
from ledger.errors import LedgerError, UnavailableError
from ledger.formats.chemistry import codec
from ledger.formats.chemistry.documents import Integrals, Molecule
from ledger.formats.chemistry.state.documents import MAX_SOLVED_ORBITALS, Bound, bound_id, load
from ledger.formats.chemistry.state.integrals import load_integrals, packed_header, problem_sha256
from ledger.formats.chemistry.state.vectors import load_rotation, load_state
from ledger.kinds import Read
from verifier.chemistry.findings import Findings, numerics
from verifier.chemistry.policy import REFERENCE_HA, require, require_fields
from verifier.chemistry.problem import checks as problem
from verifier.chemistry.problem import shapes
from verifier.chemistry.state import claims, policy
from verifier.chemistry.state.energy import expectations


@dataclass
class Referee:
    """Judges bounds. It remembers what it found of each problem, which several may share."""

    read: Read
    """It must give an object of any size, checked against its digest."""
    threads: int = 1

    def __post_init__(self) -> None:
        self.check_problem = cache(self._check_problem)
        self.exact_ha = cache(self._exact_ha)

    def judge(self, digest: str) -> list[Check]:
        """Return every check of a bound. A check's subject is the bound's id."""
        subject, found = digest, Findings()
        try:
            bound = load(Bound, self.read(digest))
            subject = bound_id(bound, digest)
            self._check_bound(bound, found)
        except LedgerError as error:
            found.checks["documents"] = from_error("", "documents", error)
        unproven = Check(subject, "recorded-only", Status.NOT_APPLICABLE, policy.RECORDED_ONLY)
        return [*found.about(subject), unproven]

    def _check_bound(self, bound: Bound, found: Findings) -> None:
        molecule = codec.load(Molecule, self.read(bound.molecule_sha256))
        integrals = load_integrals(bound.integrals_sha256, self.read)
        found.checks |= self.check_problem(bound.integrals_sha256).checks
        found.add("documents", lambda: _check_names(bound, molecule, integrals))
        state = load_state(self.read(bound.state_sha256))
        found.add("determinants", lambda: claims.check_determinants(bound, state, integrals))
        needs, rotation = ["documents", "determinants"], None
        if bound.rotation_sha256:
            rotation = load_rotation(self.read(bound.rotation_sha256), integrals.active_orbitals)
            found.add("rotation", lambda: claims.check_rotation(rotation))
            needs.append("rotation")
        measure = cache(lambda: expectations(state, integrals, rotation, threads=self.threads))
        found.add("upper-bound", lambda: claims.check_energy(bound, measure()), needs=needs)
        found.add(
            "tier",
            lambda: claims.check_tier(bound, self.exact_ha(bound.integrals_sha256)),
            needs=["upper-bound"],
        )
        if (claim := bound.claim) is not None:
            found.add("claim", lambda: claims.check_claim(claim, measure().energy_ha), needs=needs)

    def _check_problem(self, digest: str) -> Findings:
        """Check the integrals as those of a VQE entry are checked. Misshapen ones raise."""
        integrals = load_integrals(digest, self.read)
        molecule = codec.load(Molecule, self.read(integrals.molecule_sha256))
        shapes.require_problem_shape(molecule, integrals)
        given, is_packed = molecule.fcidump_sha256, packed_header(self.read(digest)) is not None
        is_rotated = given and is_packed and integrals.coefficients
        require(not is_rotated, "packed integrals must be in the FCIDUMP's own orbitals")
        found = Findings()
        try:
            if not is_packed:
                needed = filter(None, (digest, integrals.molecule_sha256, given))
                objects = {each: self.read(each) for each in needed}
                with numerics():
                    found = problem.check(integrals.molecule_sha256, digest, objects)
            elif not given:
                with numerics():
                    found = problem.check_unsolved(molecule, integrals, None)
        except UnavailableError as error:  # The state's energy can be checked all the same.
            found.add("name", lambda: shapes.check_name(molecule))
            for name in ["integrals"] if is_packed else ["integrals", "reference"]:
                found.checks[name] = from_error("", name, error)
        if given:  # This needs no PySCF, and is stricter than the check of a VQE entry.
            found.checks |= problem.check_unsolved(molecule, integrals, self.read(given)).checks
        if integrals.active_orbitals > MAX_SOLVED_ORBITALS:
            reason = f"no exact energy is sought for more than {MAX_SOLVED_ORBITALS} orbitals"
            found.checks["reference"] = Check("", "reference", Status.NOT_APPLICABLE, reason)
        return found

    def _exact_ha(self, digest: str) -> float | None:
        """Return the lowest energy with the problem's electron numbers, of any spin or symmetry."""
        integrals = load_integrals(digest, self.read)
        if integrals.active_orbitals > MAX_SOLVED_ORBITALS:
            return None
        with numerics():
            from verifier.chemistry.problem import determinants, eigensolver, vectors

            block = determinants.target_block(integrals)
            start = vectors.random_unit_vector(block.size, digest)
            lowest = integrals.core_ha + eigensolver.lowest(block.apply, block.diagonal(), start)[0]
        # Where the two agree, a bound and a VQE entry on these integrals state the same digits.
        is_reference = abs(lowest - integrals.reference_ha) <= REFERENCE_HA / 10
        return integrals.reference_ha if is_reference else lowest


def _check_names(bound: Bound, molecule: Molecule, integrals: Integrals) -> str:
    """Prove that the bound describes the molecule and the integrals that it names."""
    require(
        integrals.molecule_sha256 == bound.molecule_sha256, "the integrals name another molecule"
    )
    require(not molecule.root, "a state's energy is no upper bound on an excited root")
    described = {
        "molecule": molecule.name,
        "basis": molecule.basis,
        "orbitals": molecule.orbitals,
        "active_orbitals": integrals.active_orbitals,
        "alpha_electrons": integrals.alpha_electrons,
        "beta_electrons": integrals.beta_electrons,
        "problem_sha256": problem_sha256(integrals),
    }
    require_fields(bound, described)
    return "the bound agrees with the documents that it names"
