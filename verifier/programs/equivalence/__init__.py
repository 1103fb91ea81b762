"""Decides whether two circuits do the same thing. It uses no Qiskit, and runs no program.

`deciding` holds the rules. `formulas` gives angles their values, `gates` has the matrices,
`simulating` applies them, `amplitudes` quickly tells wide circuits apart, and `wide` asks MQT QCEC
about what is too wide to simulate.
"""
