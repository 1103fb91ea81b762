"""What VQE producers and verifiers share: data types and names, never arithmetic.

The format is specified in docs/vqe-format.md.
"""
