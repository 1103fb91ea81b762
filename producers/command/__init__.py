"""Runs a user's own command: once as it is, to record it, and again in the sandbox."""
