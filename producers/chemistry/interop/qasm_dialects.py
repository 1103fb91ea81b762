"""Rewrites the OpenQASM of Braket, Cirq and pytket as text that Qiskit's parsers take.

Those libraries call gates that no standard file defines. Each such gate is defined here, with its
exact phase, since a modifier may control it. A file's own definition always prevails. No rewriting
moves a line, so that a message names the line of the user's file.
"""

import re

from ledger.errors import LedgerError

_ZZ = "cx a, b; rz({0}) b; cx a, b;"
_XX = f"h a; h b; {_ZZ} h a; h b;"
_YY = f"rx(pi/2) a; rx(pi/2) b; {_ZZ} rx(-pi/2) a; rx(-pi/2) b;"
_ZX = f"h b; {_ZZ} h b;"
_XY = f"{_XX} {_YY}"
_SXDG = "a { gphase(-pi/4); rx(-pi/2) a; }"
_PHASED_X = "(w, f) a { rz(-f) a; rx(w) a; rz(f) a; }"
_CSX = "a, b { h b; cp(pi/2) a, b; h b; }"

_BRAKET = {
    "i": "a { id a; }",
    "si": "a { sdg a; }",
    "ti": "a { tdg a; }",
    "v": "a { sx a; }",
    "vi": _SXDG,
    "phaseshift": "(w) a { p(w) a; }",
    "prx": _PHASED_X,
    "gpi": "(f) a { rz(-f) a; x a; rz(f) a; }",
    "gpi2": "(f) a { rz(-f) a; rx(pi/2) a; rz(f) a; }",
    "cnot": "a, b { cx a, b; }",
    "ccnot": "a, b, c { ccx a, b, c; }",
    "cv": _CSX,
    "cphaseshift": "(w) a, b { cp(w) a, b; }",
    "cphaseshift00": "(w) a, b { x a; x b; cp(w) a, b; x a; x b; }",
    "cphaseshift01": "(w) a, b { x a; cp(w) a, b; x a; }",
    "cphaseshift10": "(w) a, b { x b; cp(w) a, b; x b; }",
    "pswap": "(w) a, b { cx a, b; p(w) b; cx b, a; cx a, b; }",
    "iswap": "a, b { s a; s b; h a; cx a, b; cx b, a; h b; }",
    "ecr": "a, b { gphase(-pi/4); s a; sx b; cx a, b; x a; }",
    "xx": f"(w) a, b {{ {_XX.format('w')} }}",
    "yy": f"(w) a, b {{ {_YY.format('w')} }}",
    "zz": f"(w) a, b {{ {_ZZ.format('w')} }}",
    "xy": f"(w) a, b {{ {_XY.format('-w/2')} }}",
    "ms": f"(f, g, w) a, b {{ rz(-f) a; rz(-g) b; {_XX.format('w')} rz(f) a; rz(g) b; }}",
}
_IN_NEITHER_VERSION = {
    **_BRAKET,
    "cs": "a, b { cp(pi/2) a, b; }",
    "csdg": "a, b { cp(-pi/2) a, b; }",
    "ryy": _BRAKET["yy"],
    "rzx": f"(w) a, b {{ {_ZX.format('w')} }}",
    "hqs_U1q": _PHASED_X,
    "hqs_Rz": "(w) a { rz(w) a; }",
    "hqs_ZZ": f"a, b {{ {_ZZ.format('pi/2')} }}",
    "hqs_RZZ": _BRAKET["zz"],
    "hqs_Rxxyyzz": f"(f, g, w) a, b {{ {_XX.format('f')} {_YY.format('g')} {_ZZ.format('w')} }}",
}
_ONLY_IN_VERSION_2 = {
    "sxdg": _SXDG,
    "csx": _CSX,
    "cu1": _BRAKET["cphaseshift"],
    "cu3": "(w, f, g) a, b { cu(w, f, g, 0) a, b; }",
    "u": "(w, f, g) a { U(w, f, g) a; }",
    "rxx": _BRAKET["xx"],
    "rzz": _BRAKET["zz"],
}
_STANDARD_GATES = {
    *("p", "x", "y", "z", "h", "s", "sdg", "t", "tdg", "sx", "rx", "ry", "rz", "cx", "cy", "cz"),
    *("cp", "crx", "cry", "crz", "ch", "swap", "ccx", "cswap", "cu", "CX", "id", "u1", "u2", "u3"),
}

_VERSION_LINE = re.compile(r"\s*OPENQASM[^;]*;|")
_INCLUDE = re.compile(r'\binclude\s*"(?:qelib1|stdgates)\.inc"\s*;')
_QUANTINUUM_INCLUDE = re.compile(r'"hqslib1(?:_dev)?\.inc"')
_QUANTINUUM_GATE = re.compile(r"\b(U1q|Rz|ZZ|RZZ|Rxxyyzz)\b")
_PRAGMA = re.compile(r"^[ \t]*#?pragma[ \t]+braket[ \t]+(\w+).*$", re.MULTILINE)
_DEFINED = re.compile(r"\b(?:gate|opaque)\s+(\w+)")
_CALLED = re.compile(r"(?<![^;{}@])\s*([A-Za-z]\w*)\b(?!\s*[\[=])")
_DECLARATION = re.compile(r"\b(qu)?bit\s*(\[\s*[0-9]+\s*\])\s*(\w+)")
_MEASUREMENT = re.compile(r"\b(\w+(?:\[[0-9]+\])?)\s*=\s*(measure\s+\w+(?:\[[0-9]+\])?)")
_OTHER_MEANING = re.compile(r"\^|(?<![\w.])[0-9]+[\s)]*/[\s(+-]*[0-9]+(?![0-9.eE])")


def standardised(version: int, program: str) -> str:
    """Return a program without comments, with a definition for each vendor's gate that it calls."""
    if _QUANTINUUM_INCLUDE.search(program):
        program = _QUANTINUUM_INCLUDE.sub('"qelib1.inc"', program)
        program = _QUANTINUUM_GATE.sub(r"hqs_\1", program)  # Version 2 allows no capital first.
    program = _PRAGMA.sub(_without_pragma, program)
    defined = set(_DEFINED.findall(program))
    undefined = set(_CALLED.findall(program)) - defined
    known = _IN_NEITHER_VERSION | (_ONLY_IN_VERSION_2 if version == 3 else {})
    added = "".join(f" gate {name} {known[name]}" for name in sorted(undefined & known.keys()))
    place = _INCLUDE.search(program)
    if place is None and version == 3 and not defined & _STANDARD_GATES:
        place = _VERSION_LINE.match(program)
        if added or undefined & _STANDARD_GATES:  # Braket has these built in.
            added = f' include "stdgates.inc";{added}'
    return program[: place.end()] + added + program[place.end() :] if place else program


def in_version_2(program: str) -> str | None:
    """Rewrite version 3's declarations and measurements. The rest may or may not be version 2.

    Return None if the program has an expression that means something else there: ^, or 1/2.
    """
    if _OTHER_MEANING.search(program):
        return None
    program = _VERSION_LINE.sub("OPENQASM 2.0;", program, count=1)
    program = _DECLARATION.sub(lambda m: f"{'q' if m[1] else 'c'}reg {m[3]}{m[2]}", program)
    return _MEASUREMENT.sub(r"\2 -> \1", program).replace('"stdgates.inc"', '"qelib1.inc"')


def _without_pragma(found: re.Match[str]) -> str:
    if found[1] in ("result", "verbatim"):
        return ""
    line = found.string.count("\n", 0, found.start()) + 1
    raise LedgerError(
        f"line {line}: Braket's pragma {found[1]} changes the state, and is not a gate: "
        "write the circuit in gates, without noise"
    )
