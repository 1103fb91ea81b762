"""The steps that use PySCF: orbitals, integrals, the reference and the classical energies.

Their last digits depend on the machine, which is why their results are stored and not assumed.
"""
