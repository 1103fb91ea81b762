"""The machine that does the work: its description, and the workers that share tasks."""
