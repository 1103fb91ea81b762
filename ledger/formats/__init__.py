"""The documents of each kind of evidence. They hold data, and give no verdict."""
