"""Judges benchmarks of generated programs."""
