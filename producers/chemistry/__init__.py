"""Makes VQE entries. `steps` lists the steps, each a pure function from bytes to bytes.

    molecule -PySCF-> integrals -map-> qubit Hamiltonian -optimise-> circuit -> entry

From the stored integrals on, the work is done by `engine`, with the same bits on every machine.
"""
