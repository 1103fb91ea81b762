"""Energies that are estimated from counts: export, submission, simulation and reports."""
