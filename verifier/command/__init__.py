"""Checks a recorded command."""
