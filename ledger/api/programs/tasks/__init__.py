"""Benchmarks that are one file of tasks: importing, replaying, comparing and reporting."""
