"""Comparing the results of models."""
