"""Decides what to check at each level, and turns the checks into a verdict."""
