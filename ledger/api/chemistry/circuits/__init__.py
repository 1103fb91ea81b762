"""Submitting a circuit that was made elsewhere: its problem, its conventions and its entry."""
