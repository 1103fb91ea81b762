"""VQE entries: making, submitting, exporting, ranking and auditing them."""
