"""The documents and the table of energies that were estimated from counts."""
