"""`verify --mode` with the real producer, on honest records and on lies that pass `--full`."""

import json
from dataclasses import replace
from functools import cache

import pytest
from support import forgery
from support.manual import run_page

from ledger.api.workspace import Workspace
from ledger.disk import documents
from ledger.formats.chemistry import codec
from ledger.formats.chemistry.documents import Circuit
from ledger.records import Step
from producers.chemistry import steps as producer

H4 = forgery.molecule("chain", "H 0 0 0; H 0 0 0.9; H 0 0 1.8; H 0 0 2.7", 4, 4)
UCCSD = {"ansatz": "uccsd", "optimizer": "bfgs"}


@cache
def integrals():
    molecule = {"molecule.json": codec.dump(H4)}
    return producer.perform("vqe/integrals", {}, molecule).outputs["integrals.json"]


def produce(search=UCCSD, *, recorded=None, mapping="parity", edits=None, classical=False):
    """The producer's steps, with `recorded` in place of `search`, and each of `edits` applied."""
    files = {"molecule.json": codec.dump(H4), "integrals.json": integrals()}
    steps = [Step("vqe/molecule", {"molecule.json": codec.dump(H4)}, {}, codec.to_json(H4))]

    def run(name, inputs, parameters, stated=None):
        given = {f"{each}.json": files[f"{each}.json"] for each in inputs}
        if name == "integrals":
            outputs = {"integrals.json": integrals()}
        else:
            outputs = dict(producer.perform(f"vqe/{name}", parameters, given).outputs)
        for file in outputs.keys() & (edits or {}).keys():
            outputs[file] = documents.dump(edits[file](json.loads(outputs[file])))
        files.update(outputs)
        digests = {file: documents.sha256(data) for file, data in given.items()}
        version = producer.VERSIONS[f"vqe/{name}"]
        steps.append(Step(f"vqe/{name}", outputs, digests, stated or parameters, version))

    run("integrals", ["molecule"], {})
    if classical:
        run("classical", ["molecule"], {})
    run("map", ["integrals"], {"mapping": mapping, "tapered": True})
    run("optimise", ["integrals"], search, recorded)
    run("circuit", ["amplitudes", "hamiltonian"], {})
    run(
        "entry", ["molecule", "integrals", "hamiltonian", "circuit", *["classical"] * classical], {}
    )
    return steps


def replayed(cli, steps, mode, *flags):
    """The exit code and the mode's checks, after showing that nothing else fails."""
    Workspace().append(steps)
    report = cli("verify", "--mode", mode, "--jobs", "1", "--format", "json", *flags)
    checks = report.json["checks"]
    assert [c for c in checks if c["check"] != mode and c["status"] in ("failed", "skipped")] == []
    return report.exit_code, [(c["status"], c["detail"]) for c in checks if c["check"] == mode]


def test_strict_replays_every_step(cli):
    assert replayed(cli, produce(classical=True), "strict") == (
        0,
        [("ok", "6 steps gave the same bytes")],
    )


@pytest.mark.parametrize("mode", ["strict", "certification"])
def test_a_step_that_entries_share_runs_once(cli, monkeypatch, mode):
    steps = [*produce(), *produce(mapping="jordan_wigner")]
    calls, replay = [], producer.replay
    monkeypatch.setattr(producer, "replay", lambda *job: calls.append(job[0]) or replay(*job))
    code, checks = replayed(cli, steps, mode)
    assert (code, [status for status, _ in checks]) == (0, ["ok", "ok"])
    assert [calls.count(f"vqe/{name}") for name in ("integrals", "optimise", "map")] == [1, 1, 2]


def test_strict_takes_orbitals_of_another_sign(cli):
    def negate(document):
        return document | {"coefficients": [[-c for c in row] for row in document["coefficients"]]}

    code, [(status, detail)] = replayed(cli, produce(edits={"integrals.json": negate}), "strict")
    assert (code, status) == (0, "ok")
    assert "vqe/integrals the same energies, within 1e-06 Ha" in detail


def lower_mp2(document):
    return document | {"mp2": {"energy_ha": document["mp2"]["energy_ha"] - 1e-5, "reason": None}}


COBYLA = {"ansatz": "uccsd", "optimizer": "cobyla", "max_iter": 20}
LIES = {
    "settings": ({"recorded": UCCSD | {"max_iter": 1}}, "other bytes for amplitudes.json"),
    "effort": ({"edits": {"trace.json": lambda t: t | {"evaluations": 1}}}, "for trace.json"),
    "portability": ({"edits": {"trace.json": lambda t: t | {"portable": False}}}, "for trace.json"),
    "classical": ({"classical": True, "edits": {"classical.json": lower_mp2}}, "mp2 is stated as"),
    "an unportable search": ({"recorded": COBYLA}, "is stated as"),
    "unbounded work": ({"recorded": UCCSD | {"max_iter": 10**9}}, "cannot be run again"),
}


@pytest.mark.parametrize("case", LIES)
def test_strict_finds_what_is_recorded_only(cli, case):
    lie, fault = LIES[case]
    code, [(status, detail)] = replayed(cli, produce(**lie), "strict")
    assert (code, status) == (1, "failed")
    assert fault in detail


def test_the_tolerance_is_the_users(cli):
    steps = produce(classical=True, edits={"classical.json": lower_mp2})
    assert replayed(cli, steps, "strict", "--tolerance", "1e-4")[0] == 0


def test_an_unportable_search_may_take_another_path(cli):
    steps = produce(COBYLA, edits={"trace.json": lambda trace: trace | {"evaluations": 1}})
    code, [(status, detail)] = replayed(cli, steps, "strict")
    assert (code, status) == (0, "ok")
    assert "vqe/optimise the same energies" in detail


def test_an_unportable_search_cannot_lend_its_trace_to_a_better_circuit(cli):
    weak = json.loads(produce(COBYLA)[3].outputs["trace.json"])
    steps = produce(recorded=COBYLA, edits={"trace.json": lambda _: weak})
    code, [(status, detail)] = replayed(cli, steps, "strict")
    assert (code, status) == (1, "failed")
    assert "the energy after the search" in detail


def test_a_version_that_is_not_shipped_is_skipped_and_names_its_release(cli):
    old = {"version": 7, "environment": {"artifact-ledger": "0.0.3"}}
    steps = [replace(step, **old) if step.name == "vqe/map" else step for step in produce()]
    code, [(status, detail)] = replayed(cli, steps, "strict")
    assert (code, status) == (3, "skipped")
    assert detail.endswith("install artifact-ledger 0.0.3")
    assert replayed(cli, [], "certification")[0] == 0


def test_steps_that_no_entry_rests_on_are_replayed_too(cli):
    steps = produce(recorded=UCCSD | {"max_iter": 1})[:4]
    code, checks = replayed(cli, steps, "strict")
    assert (code, [status for status, _ in checks]) == (1, ["ok", "ok", "failed"])


def test_certification_fails_if_the_recorded_settings_do_not_earn_the_tier(cli):
    search = {"ansatz": "adapt", "optimizer": "bfgs"}
    steps = produce(search, recorded=search | {"adapt_max_ops": 1})
    code, [(status, detail)] = replayed(cli, steps, "certification")
    assert (code, status) == (1, "failed")
    assert detail.startswith("not certified: run afresh, the gap goes from")


def test_certification_warns_of_lost_chemical_accuracy(cli):
    search = {"ansatz": "adapt", "optimizer": "bfgs"}
    steps = produce(search, recorded=search | {"target_mha": 9.0})
    code, [(status, detail)] = replayed(cli, steps, "certification")
    assert (code, status) == (0, "warning")
    assert detail.endswith("out of chemical accuracy")


def test_a_submitted_circuit_has_no_search_to_replay(cli):
    *problem, _, compiled, entry = produce()
    circuit = replace(codec.load(Circuit, compiled.outputs["circuit.json"]), ansatz="submitted")
    made = {"circuit.json": codec.dump(circuit)}
    submit = Step("vqe/submit", made, {"hamiltonian.json": circuit.hamiltonian_sha256})
    files = {name: data for step in (*problem, submit) for name, data in step.outputs.items()}
    entry = replace(
        entry,
        inputs={name: documents.sha256(data) for name, data in files.items()},
        outputs=producer.perform("vqe/entry", {}, files).outputs,
    )
    assert replayed(cli, [*problem, submit, entry], "strict") == (
        0,
        [("ok", "3 steps gave the same bytes")],
    )
    code, [(status, _)] = replayed(cli, [], "certification")
    assert (code, status) == (0, "not_applicable")


@pytest.mark.slow
def test_the_documented_commands(tmp_path):
    printed = run_page("docs/vqe-verification.md", tmp_path)
    assert "ok: strict" in printed
    assert "ok: certification" in printed
