"""Publishing: snapshots, archives, reports, deposits and copies."""
