"""Making a ledger, writing to it, and managing its keys."""
