"""Asking a model over HTTP, with a journal from which a run can resume."""
