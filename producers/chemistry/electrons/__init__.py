"""The steps that use PySCF: orbitals, integrals, the reference and the classical energies.

Their last digits depend on the machine, so their results are stored and later steps read those.
"""

from importlib.util import find_spec

from ledger.errors import UnavailableError

if find_spec("pyscf") is None:
    raise UnavailableError("this step needs PySCF, which is not installed")
