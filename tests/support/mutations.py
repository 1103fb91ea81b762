"""Seeded damage to a file, for the tests of every parser. No mutant equals its original."""

import json
import random

_TOKENS = [b"\0", b"\n", b"\r\n", b"\t", b'"', b"\\", b"\xff", b"-", b"9" * 30, b"[" * 200, b"../"]
_VALUES = [None, True, -1, 0, 1, 1.0, 0.5, 1e308, 10**30, "", "x", "../x", "\x1b[2J", [], {}, [[]]]


def mutants(data, seed, count):
    chance = random.Random(seed)
    while count:
        start = chance.randrange(len(data))
        end = start + chance.choice([1, 1, 2, 8, 65])
        head, middle, tail = data[:start], data[start:end], data[end:]
        mutant = chance.choice(
            [
                head + bytes([middle[0] ^ 1 << chance.randrange(8)]) + middle[1:] + tail,
                head + tail,
                head + middle * 2 + tail,
                head + chance.choice(_TOKENS) + middle + tail,
                head + chance.choice(_TOKENS) + tail,
                head,
            ]
        )
        if mutant != data:
            count -= 1
            yield mutant


def json_mutants(data, seed, count):
    """Still JSON, with one value replaced, dropped or repeated."""
    chance, original = random.Random(seed), json.loads(data)
    while count:
        parent = document = json.loads(data)
        while True:
            key = chance.choice(list(parent) if isinstance(parent, dict) else range(len(parent)))
            if not (isinstance(parent[key], dict | list) and parent[key]) or chance.random() < 0.2:
                break
            parent = parent[key]
        action = chance.random()
        if action < 0.2:
            del parent[key]
        elif action < 0.3 and isinstance(parent, list):
            parent.append(parent[key])
        else:
            parent[key] = chance.choice(_VALUES)
        if document != original:
            count -= 1
            yield json.dumps(document).encode()
