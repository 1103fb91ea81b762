"""Reads circuits from other people's tools, and writes circuits and Hamiltonians for them.

    reading.py                           the rules that every submitted circuit meets
    from_qiskit.py, from_pennylane.py    a library's circuit, expanded into the stored gates
    from_qasm.py, qasm_worker.py         OpenQASM, read by Qiskit in a process of its own
    qasm_dialects.py                     the gates that Braket, Cirq and pytket call
    own_orbitals.py                      orbitals from Molden and .npy files, and PySCF's objects
    layout.py, detection.py              a circuit's conventions, and the search for them
    state.py, deep_circuits.py           the state that a stored circuit prepares
    to_qasm.py, to_libraries.py          stored circuits and Hamiltonians, written for other tools

Qubit i is qubit i everywhere. Importing these modules loads no library of circuits.
"""
