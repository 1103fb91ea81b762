"""Reads a user's table into DuckDB. All of it runs in the confined process.

`delimited`, `workbooks` and `nested` each turn one kind of file into rows of text. `cells` then
gives the text its stated types, by the same rules for every kind. `loading` joins the two.
"""
