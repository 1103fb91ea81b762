"""Asking a model for its answers to a benchmark's prompts."""
