"""Checks a circuit on a problem: its qubit Hamiltonian, its energy and its claims."""
