import contextlib
import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from support import forgery
from support.report import MARKUP

import ledger
from ledger.api.workspace import Workspace
from ledger.formats.chemistry import catalogue

# Without these, Chromium itself calls home.
_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
    if not program:
        pytest.skip("Chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=program, args=_FLAGS)
        yield launched
        launched.close()


@pytest.fixture
def visit(browser):
    """Opens a page offline. The test fails on a console message, a dialog or a request."""
    context, complaints = browser.new_context(offline=True), []
    context.set_default_timeout(120_000)  # A busy machine can be slow to load Plotly.

    def visit(path, width=1280, view=""):
        page, address = context.new_page(), Path(path).resolve().as_uri()
        page.set_viewport_size({"width": width, "height": 900})
        page.on(
            "request", lambda r: r.url.startswith((address, "blob:")) or complaints.append(r.url)
        )
        for event in ("console", "pageerror", "dialog", "websocket"):
            page.on(event, lambda what: complaints.append(repr(what)))
        page.goto(address + view)
        return page

    yield visit
    context.close()
    assert complaints == []


SUITE = f"""
[suite]
name = {json.dumps(MARKUP)}
[[number]]
name = "planted"
description = {json.dumps(MARKUP)}
sql = "select max(molecule) || '<b id=\\"bold\\">' from entries"
[[number]]
name = "cells"
table = true
sql = '''
-- A comment ends with its line.
select '=1+1' as formula, min(energy_ha) as lowest, 'a,  "b"' as quoted
from entries'''
"""


@pytest.fixture(scope="session")
def entries(tmp_path_factory):
    """Two honest entries on each of two molecules, and one that lies about its gates."""
    with contextlib.chdir(folder := tmp_path_factory.mktemp("entries")):
        chains = []
        wide = forgery.molecule("wide", "H 0 0 0; H 0 0 1.5", 2, 2)
        for molecule in (catalogue.find("H2").molecule, wide):
            integrals = forgery.integrals_of(molecule)
            chains += [
                forgery.chain(molecule, integrals, forgery.hamiltonian_of(integrals, *mapping))
                for mapping in (["parity"], ["jordan_wigner", False])
            ]
        resources = replace(chains[1].entry.resources, two_qubit_gates=0)
        chains.append(replace(chains[1], entry=replace(chains[1].entry, resources=resources)))
        for chain in chains:
            *steps, entry = chain.steps()
            trace = json.loads(steps[-1].outputs["trace.json"])
            trace["energies_ha"] = [chain.entry.hf_ha, chain.entry.energy_ha]
            trace = json.dumps(trace).encode()
            steps[-1] = replace(steps[-1], outputs={**steps[-1].outputs, "trace.json": trace})
            Workspace().append([*steps, entry])
        Path("suite.toml").write_text(SUITE)
        ledger.freeze("suite.toml", out="release")
        assert ledger.dashboard("release", output="report.html", jobs=1).exit_code == 1
    return folder / "report.html", chains
