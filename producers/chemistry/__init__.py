"""Runs the variational quantum eigensolver (VQE). Start reading at `steps`, which lists each step.

    molecule -PySCF-> integrals -map-> qubit Hamiltonian -optimise-> circuit -> entry

From the stored integrals on, the work is done by `engine`, with the same bits on every machine.
"""
