"""Benchmarks of generated programs: asking a model, replaying, counting and comparing."""
