"""What a ledger holds: objects, the signed log, the lineage of its records, and their tables."""
