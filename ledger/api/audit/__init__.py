"""Verifying, reproducing, proving and co-signing, for every kind of evidence."""
