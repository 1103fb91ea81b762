"""The search for a circuit. `optimise` is the step; the other modules are its parts."""
