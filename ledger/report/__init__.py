"""The report: one HTML page that holds its own data, styles and scripts, and fetches nothing."""
