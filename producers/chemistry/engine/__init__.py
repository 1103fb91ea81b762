"""The portable engine: the same bits on every machine.

Everything here uses only + - * / and square roots, in a fixed order. That rules out BLAS, libm,
`**`, `sum` and NumPy's reductions on floats, complex products (which may be fused), and Numba's
fastmath. Element-wise NumPy arithmetic on real arrays is exactly rounded, and is used freely.

A determinant is a bit mask over modes: bit 2p is orbital p with spin up, bit 2p + 1 with spin
down. Its creation operators stand in ascending order, which is the Jordan-Wigner convention.
"""
