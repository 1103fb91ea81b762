"""The commands for quantum chemistry."""
