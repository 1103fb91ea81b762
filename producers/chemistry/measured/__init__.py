"""Plans the measurement of a circuit, simulates it, and estimates an energy from counts."""
