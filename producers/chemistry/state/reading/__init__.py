"""Reads the states and samples that users bring, and says which row is wrong if one is."""
