"""Looking at a ledger or a release without changing it."""
