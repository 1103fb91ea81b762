"""Makes the evidence of a benchmark of generated programs."""
