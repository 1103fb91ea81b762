"""Reads circuits from other people's tools, and writes circuits and Hamiltonians for them.

    reading.py                           the rules that every submitted circuit meets
    from_qiskit.py, from_pennylane.py    a library's circuit, expanded into the stored gates
    from_qasm.py, qasm_worker.py         OpenQASM, read by Qiskit in a process of its own
    to_qasm.py, to_libraries.py          stored circuits and Hamiltonians, written for other tools

Qubit i is qubit i everywhere. Importing these modules loads none of the libraries.
"""
