"""Circuits and Hamiltonians to and from other people's tools.

    reading.py                           the rules that every submitted circuit meets
    from_qiskit.py, from_pennylane.py    a library's circuit, lowered to the stored gates
    from_qasm.py, qasm_worker.py         OpenQASM, read by Qiskit in a process of its own
    to_qasm.py, to_libraries.py          the way out

Qubit i is qubit i everywhere. Importing these modules loads none of the libraries.
"""
