"""A third party's kind of evidence: the claim that a file has so many lines."""

import json
from contextlib import contextmanager
from unittest import mock

from ledger.api import registry
from ledger.api.workspace import Workspace
from ledger.checks import attempt
from ledger.errors import LedgerError
from ledger.kinds import Kind, Number
from ledger.records import Step


def _claim(record, read):
    return json.loads(read(record.outputs["count.json"]))


def _results(record, read):
    digest = record.outputs["count.json"]
    return {f"lines_{_claim(record, read)['name']}__sha256_{digest[:16]}": digest}


def _check(audit):
    for record in audit.records:

        def recount(record=record):
            found = audit.read(record.inputs["text"]).count(b"\n")
            if found != _claim(record, audit.read)["lines"]:
                raise LedgerError(f"the text has {found} lines")
            return f"{found} lines"

        yield attempt(next(iter(_results(record, audit.read))), "lines", recount)


KIND = Kind(
    name="toy",
    steps={"toy/count": {}},
    check=_check,
    tables={"counts": {"name": "VARCHAR", "lines": "INTEGER"}},
    rows=lambda record, read: [("counts", _claim(record, read))],
    results=_results,
    summary=lambda record, read: f"{_claim(record, read)['lines']} lines",
    numbers=lambda records, read: [Number("total_lines", "select sum(lines) from counts")],
)


@contextmanager
def installed(kind=KIND):
    with mock.patch.dict(registry.kinds(), {"toy": kind}):
        yield


@contextmanager
def uninstalled():
    with mock.patch.dict(registry.kinds()) as kinds:
        kinds.pop("toy", None)
        yield


def record_count(name, *, lines=None, ledger=None, key=None):
    """Record a claim on an added file, and give its id."""
    workspace = Workspace(ledger, key)
    text = workspace.resolve(name).digest
    claim = {"name": name, "lines": lines or workspace.read(text).count(b"\n")}
    step = Step("toy/count", {"count.json": json.dumps(claim).encode()}, {"text": text})
    return next(iter(_results(workspace.append([step])[0], workspace.read)))
