"""Steps, and the records that they become: in-toto Statements in DSSE envelopes.

A record's subjects are the step's outputs. Its predicate holds the ledger's origin, the step's name
(`kind/step`) and version, parameters, inputs, environment, times and notes.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ledger.disk import documents, encoding, names, schemas
from ledger.runtime.environment import describe, now
from ledger.signing.keys import PublicKey

STATEMENT = "https://in-toto.io/Statement/v1"
PREDICATE = "urn:artifact-ledger:step:1"
DECLARATION = "declaration.json"

INIT = "ledger/init"
AUTHORIZE = "ledger/authorize"
ROTATE = "ledger/rotate"
REVOKE = "ledger/revoke"
ADD = "ledger/add"
RETRACT = "ledger/retract"
FREEZE = "ledger/freeze"
KEY_STEPS = frozenset({INIT, AUTHORIZE, ROTATE, REVOKE})
HOUSEKEEPING = KEY_STEPS | {RETRACT}
"""These steps govern the log. Every snapshot holds them, and none can be retracted."""


@dataclass(frozen=True)
class Step:
    """Work that is ready to be recorded. Inputs and outputs are named by relative paths."""

    name: str
    outputs: Mapping[str, bytes | Path]
    inputs: Mapping[str, str] = field(default_factory=dict)
    """Each input is an output of an earlier step, and is given by its digest."""
    parameters: Mapping[str, Any] = field(default_factory=dict)
    version: int = 1
    environment: Mapping[str, Any] = field(default_factory=dict)
    notes: Mapping[str, Any] = field(default_factory=dict)
    """Notes are worth keeping but do not decide the outputs, as when a guard was overridden."""
    started: str = field(default_factory=now)
    finished: str = field(default_factory=now)

    def __post_init__(self) -> None:
        for stated in (self.parameters, self.notes):
            for key, value in stated.items():
                text = json.dumps(value, ensure_ascii=False, default=str)
                encoding.require_utf8(text, f"the {key}")


@dataclass(frozen=True, slots=True)
class Record:
    """A step as the log holds it. Inputs and outputs map names to digests."""

    index: int
    digest: str
    origin: str
    step: str
    version: int
    parameters: Mapping[str, Any]
    inputs: Mapping[str, str]
    outputs: Mapping[str, str]
    sizes: Mapping[str, int]
    """The size of each output in bytes, by its name."""
    environment: Mapping[str, Any]
    notes: Mapping[str, Any]
    started: str
    finished: str
    signers: tuple[PublicKey, ...]

    @property
    def kind(self) -> str:
        return self.step.partition("/")[0]

    @property
    def label(self) -> str:
        return f"record {self.index} ({self.step})"

    @property
    def recipe(self) -> str:
        return recipe(self.step, self.version, self.parameters, self.inputs)

    @property
    def outputs_sha256(self) -> str:
        return sum_of(self.outputs)


def recipe(
    step: str, version: int, parameters: Mapping[str, Any], inputs: Mapping[str, str]
) -> str:
    """Digest all that decides a step's outputs. A step with a recorded recipe is not run again."""
    return documents.sha256(documents.dump([step, version, dict(parameters), dict(inputs)]))


def sum_of(outputs: Mapping[str, str]) -> str:
    return documents.sha256(documents.dump(outputs))


def is_work(record: Record) -> bool:
    """Tell whether a record brings evidence, rather than governing or freezing the log."""
    return record.step not in HOUSEKEEPING and record.step != FREEZE


def housekeeping(step: str, **parameters: Any) -> Step:
    """Make a step that governs the log. A record needs an output, so it has its parameters."""
    return Step(step, {DECLARATION: documents.dump(parameters)}, parameters=parameters)


def statement(step: Step, origin: str, outputs: Mapping[str, tuple[str, int]]) -> bytes:
    """Build the in-toto Statement to sign for a step, given each output's digest and size."""
    return documents.dump(
        {
            "_type": STATEMENT,
            "subject": [
                {"name": name, "digest": {"sha256": digest}, "annotations": {"bytes": size}}
                for name, (digest, size) in sorted(outputs.items())
            ],
            "predicateType": PREDICATE,
            "predicate": {
                "origin": origin,
                "step": step.name,
                "version": step.version,
                "parameters": dict(step.parameters),
                "inputs": dict(step.inputs),
                "environment": describe() | dict(step.environment),
                "notes": dict(step.notes),
                "started": step.started,
                "finished": step.finished,
            },
        }
    )


def from_statement(
    payload: bytes, index: int, digest: str, signers: tuple[PublicKey, ...]
) -> Record:
    what = f"record {index}"
    document = schemas.load(payload, "record", what)
    subjects, predicate = document["subject"], document["predicate"]
    names.check_all([subject["name"] for subject in subjects], what)
    names.check_all(predicate["inputs"], what)
    predicate["version"] = int(predicate["version"])  # To JSON Schema, 1.0 is an integer.
    return Record(
        index=index,
        digest=digest,
        outputs={subject["name"]: subject["digest"]["sha256"] for subject in subjects},
        sizes={subject["name"]: int(subject["annotations"]["bytes"]) for subject in subjects},
        signers=signers,
        **predicate,
    )
