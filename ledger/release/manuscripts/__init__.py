"""Reads a manuscript as plain text, with the macros and figures that it uses. It judges nothing."""
