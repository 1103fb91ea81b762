"""Benchmarks of generated quantum programs: their files and cells, in PQID-Bench's layout."""
