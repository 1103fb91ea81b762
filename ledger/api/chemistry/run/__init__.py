"""Making VQE entries from a molecule or a suite file."""
