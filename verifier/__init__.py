"""Code that judges results. It shares data types with the producers, and never arithmetic."""
