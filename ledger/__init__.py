"""A content-addressed ledger in which every scientific result carries its own proof."""
