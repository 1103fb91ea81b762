"""Judges benchmarks in which language models write programs.

`audit` checks a release without running anything: it applies the rules in `consistency`, and holds
the numbers in `claims` against `metrics`. When the programs are run again (a replay), `scoring` and
`circuits` give the verdicts, and `differences` compares them with the recorded ones.
"""
