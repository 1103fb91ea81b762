"""The rules on frozen numbers beyond their recomputation: old readings, and manuscripts."""
