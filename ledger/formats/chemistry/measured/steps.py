"""The names of the steps that lead to a measured energy, and of the files between them."""

PLAN_STEP = "measured/plan"
COUNTS_STEP = "measured/counts"
SIMULATE_STEP = "measured/simulate"
ESTIMATE_STEP = "measured/estimate"

PLAN_FILE = "plan.json"
COUNTS_FILE = "counts.json"
ESTIMATE_FILE = "estimate.json"
