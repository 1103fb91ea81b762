"""Writing a problem or a circuit for use in other tools."""
