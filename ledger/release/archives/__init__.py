"""Archives: a snapshot and what describes it, as a signed BagIt bag in one ZIP file."""
