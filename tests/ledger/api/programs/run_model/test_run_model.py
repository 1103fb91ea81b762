import base64
import hashlib
import json
import threading
import time
from email.utils import formatdate
from pathlib import Path
from urllib.parse import quote

import pytest
from support import programs
from support.endpoint import GOOD, Answer, completion, serving
from support.ledgers import LEDGER, assert_fails, assert_refused, contents
from support.mutations import json_mutants, mutants
from support.programs import SLOPPY, SYNTHETIC, counts, needs_bubblewrap, read_lines
from support.servers import running, wait_until

import ledger
from ledger.api.workspace import Workspace
from ledger.disk import schemas
from ledger.errors import LedgerError
from ledger.formats.programs import replies, steps
from ledger.records import Step
from producers.programs.live import endpoint

KEY = "sk-Zq7/made+up/for-this-test0"
AGREED = "--acknowledge-third-party-prompt-export"
PROMPTS = read_lines(programs.file(SYNTHETIC, "*prompts_8.jsonl"))


@pytest.fixture
def server():
    with serving() as found:
        yield found


@pytest.fixture
def words(server, monkeypatch):
    monkeypatch.setenv("MOCK_KEY", KEY)
    return [
        *("run-model", "--release-dir", SYNTHETIC, "--output-dir", "run", "--model", "new"),
        *("--provider", "mock", "--base-url", server.url, "--api-key-env", "MOCK_KEY"),
        *("--retry-backoff-seconds", 0, "--format", "json"),
    ]


@pytest.fixture
def ask(cli, words):
    return lambda *more: cli(*words, AGREED, *more)


def attempts():
    return read_lines("run/provider-attempts.jsonl")


def responses():
    return read_lines("run/responses.jsonl")


def test_only_messages_are_sent_and_all_is_kept_by_digest(ask, server):
    report = ask().json
    schemas.validate(report, "run-model-report", "run-model")
    assert (report["complete"], report["run_type"]) == (True, "live_replication")
    assert report["run_id"].startswith("live-mock-new-")
    settings = {"model": "new", "max_tokens": 2048, "temperature": 0, "top_p": 1}
    for prompt, seen, response in zip(PROMPTS, server.seen, responses(), strict=True):
        assert json.loads(seen.body) == settings | {"messages": prompt["messages"]}
        assert (seen.path, seen.headers["Authorization"]) == (
            "/v1/chat/completions",
            f"Bearer {KEY}",
        )
        assert response["request_sha256"] == hashlib.sha256(seen.body).hexdigest()
        assert Path("run", response["raw_response_path"]).read_bytes() == GOOD.body
        assert response["raw_response_sha256"] == hashlib.sha256(GOOD.body).hexdigest()
    assert not any(b"gate_types" in data for data in contents("run").values())
    assert not Path(".ledger").exists()


def test_settings_reach_the_request(ask, server):
    Path("extra.json").write_text('{"reasoning": {"max_tokens": 5}}')
    Path("key").write_bytes(b"\xef\xbb\xbfanother-key\r\n")
    ask(
        *("--prompt-id", "synthetic_0003", "--omit-temperature", "--omit-top-p", "--seed", 7),
        *("--max-output-field", "max_completion_tokens", "--extra-body-json", "extra.json"),
        *("--provider", "local", "--api-key-file", "key"),
    )
    [seen] = server.seen
    assert seen.headers["Authorization"] == "Bearer another-key"
    assert json.loads(seen.body) == {"model": "new", "messages": PROMPTS[2]["messages"]} | {
        "seed": 7,
        "max_completion_tokens": 2048,
        "reasoning": {"max_tokens": 5},
    }


def test_nothing_is_sent_without_leave_or_in_a_dry_run(cli, words, server, monkeypatch):
    assert_refused(cli(*words), 2, AGREED)
    monkeypatch.delenv("MOCK_KEY")
    plan = cli(*words, "--dry-run", "--limit", 3).json
    schemas.validate(plan, "run-model-report", "the plan")
    assert (plan["selected_prompts"], server.seen, Path("run").exists()) == (3, [], False)


@pytest.mark.parametrize(
    ("more", "said"),
    [
        (["--api-key-env", KEY], "the variable that --api-key-env names"),
        (["--api-key-file", KEY], "--api-key-file"),
        (["--run-id", KEY], "the API key is also in"),
        (["--release-dir", SYNTHETIC / "data"], "not a PQID-Bench release"),
        (["--prompt-id", "x"], "there is no prompt x"),
        (["--temperature", "nan"], "--temperature"),
        (["--concurrency", 0], "--concurrency"),
        (["--output-dir", SYNTHETIC / "run"], "inside the release"),
        (["--extra-body-json", '{"messages": []}'], "may not set messages"),
        (["--extra-body-json", '{"a": [{"X-Api-Key": 1}]}'], "name a credential"),
        (["--extra-body-json", "[]"], "a JSON object"),
    ],
)
def test_bad_usage(ask, server, more, said):
    if more[0] == "--extra-body-json":
        Path("extra.json").write_text(more[1])
        more = [more[0], "extra.json"]
    done = ask(*more)
    assert_refused(done, 2, said)
    assert (KEY in done.stderr, server.seen, Path("run").exists()) == (False, [], False)


PASSING = {
    "unavailable": Answer(503, b"busy"),
    "hung up": None,
    "cut off": Answer(body=GOOD.body[:40], headers={"Content-Length": 400}),
    "dripping": Answer(body=GOOD.body, drip=0.05),
    "silent": lambda seen: time.sleep(1.5),
}
FINAL = {
    "bad request": Answer(400, b"no"),
    "redirect": Answer(307, headers={"Location": "/elsewhere"}),
    "not JSON": Answer(body=b"<html>\xff"),
    "no choices": Answer(body=b'{"choices": []}'),
    "too large": Answer(body=b" " * (endpoint.MAX_REPLY + 1)),
}


@pytest.mark.parametrize("fault", PASSING.values(), ids=PASSING)
def test_a_passing_fault_is_tried_again(ask, server, fault):
    server.script = [fault]
    assert ask("--limit", 1, "--timeout-seconds", 1).exit_code == 0
    assert [attempt["status"] for attempt in attempts()] == ["error", "success"]
    assert (responses()[0]["attempt_count"], responses()[0]["transport_affected"]) == (2, True)


@pytest.mark.parametrize("fault", FINAL.values(), ids=FINAL)
def test_a_final_fault_costs_one_prompt(ask, server, fault):
    server.script = [fault]
    assert (ask("--limit", 2).exit_code, len(server.seen)) == (1, 2)
    assert [response["finish_reason"] for response in responses()] == ["error", "stop"]


def test_retries_are_bounded_and_errors_are_asked_again_only_on_request(ask, server):
    server.script = [Answer(500)] * 3
    assert ask("--limit", 1, "--retry-backoff-seconds", 0.05).json["error_prompts"] == 1
    assert server.seen[2].time - server.seen[1].time >= 0.1
    assert (ask("--limit", 1, "--resume").exit_code, len(server.seen)) == (1, 3)
    assert ask("--limit", 1, "--resume", "--retry-errors").json["complete"]
    assert [attempt["attempt_index"] for attempt in attempts()] == [1, 2, 3, 4]


@pytest.mark.parametrize("header", [lambda: 1, lambda: formatdate(time.time() + 2, usegmt=True)])
def test_retry_after_is_honoured(ask, server, header):
    server.script = [lambda seen: Answer(429, headers={"Retry-After": header()})]
    assert ask("--limit", 1).exit_code == 0
    assert server.seen[1].time - server.seen[0].time >= 1


@pytest.mark.parametrize("refusal", [Answer(401), Answer(429, headers={"Retry-After": 601})])
def test_a_refusal_stops_the_run_and_loses_no_prompt(ask, server, refusal):
    server.script = [GOOD, refusal]
    done = ask()
    assert (done.exit_code, done.json["pending_prompts"], len(server.seen)) == (1, 7, 2)
    assert ask("--resume").json["complete"]
    assert len(server.seen) == 9


def test_an_echoed_key_is_stored_and_printed_nowhere(ask, server):
    escaped = "".join(f"\\u{ord(character):04X}" for character in KEY)
    forms = [KEY, KEY.replace("/", "\\/"), quote(KEY, safe=""), escaped, KEY[:20]]
    forms.append(base64.b64encode(KEY.encode()).decode())
    server.script = [Answer(400, f'{{"error": "{form}"}}'.encode()) for form in forms]
    server.script += [completion(f"key = '{KEY}'", id=KEY), Answer(401, KEY.encode())]
    done = ask()
    written = b"".join(contents("run").values()).decode() + done.stdout + done.stderr
    assert not [form for form in (*forms, "Zq7") if form in written]
    assert responses()[-1]["generated_code"] == "key = '[redacted]'"


@pytest.mark.parametrize(
    "change", [("--temperature", 1), ("--model", "x"), ("--limit", 2), ("--run-id", "x")]
)
def test_a_resumed_run_must_be_the_same_run(ask, change):
    first = ask("--max-new", 1)
    assert (first.exit_code, first.json["pending_prompts"]) == (0, 7)
    before = contents("run")
    assert_refused(ask(), 2, "--resume")
    assert_refused(ask("--resume", *change), 2, "holds a run with another")
    assert contents("run") == before


def test_requests_overlap_and_answers_keep_their_order(ask, server):
    together = threading.Barrier(4, timeout=30)

    def answer(seen):
        together.wait()
        return completion(json.loads(seen.body)["messages"][1]["content"])

    server.default = answer
    assert ask("--concurrency", 4).json["complete"]
    assert [r["generated_code"] for r in responses()] == [p["instruction"] for p in PROMPTS]


def test_a_kill_in_mid_run(ask, words, server):
    killed = threading.Event()
    server.script = [GOOD, GOOD, lambda seen: killed.wait(120) and None]
    with running([*LEDGER, *words, AGREED]):
        wait_until(lambda: len(server.seen) == 3)
        assert_refused(ask("--resume"), 2, "another run is writing")
    killed.set()
    assert_refused(ask("--resume"), 1, "--retry-uncertain")
    report = ask("--resume", "--retry-uncertain").json
    assert (report["complete"], report["skipped_this_invocation"], len(server.seen)) == (True, 2, 9)
    assert [a["status"] for a in attempts()][2:4] == ["uncertain_interrupted", "success"]


def test_an_edited_answer_in_a_signed_run_fails(ask):
    assert ask("--limit", 1, "--ledger", "kept").json["record"] == 1
    assert ledger.verify("kept", full=True).passed
    files = contents("run")
    files[steps.RESPONSES] = files[steps.RESPONSES].replace(b"Circuit(1)", b"Circuit(2)")
    Workspace("kept").append([Step(steps.GENERATE, files)])
    assert_fails(ledger.verify("kept", full=True), "not that of its stored reply")


def test_replies_in_parts_as_text_or_mutated():
    assert replies.parse(completion([{"text": " a"}, {"type": "x"}, "b "]).body).text == "a\nb"
    assert replies.parse(b'{"choices": [{"text": "a"}]}').text == "a"
    refused = 0
    for mutant in (*mutants(GOOD.body, 1, 300), *json_mutants(GOOD.body, 1, 300)):
        try:
            assert isinstance(replies.parse(mutant).text, str)
        except LedgerError:
            refused += 1
    assert refused > 200


@needs_bubblewrap
def test_run_model_replay_and_compare_as_one_chain(cli, ask, server):
    archived = read_lines(programs.file(SYNTHETIC, f"{SLOPPY}_responses.jsonl"))
    server.script = [completion(f"```python\n{line['generated_code']}\n```") for line in archived]
    cli("init")
    assert ask().exit_code == 0
    replayed = cli(
        *("replay", "--release-dir", SYNTHETIC, "--responses", "run/responses.jsonl"),
        *("--output-dir", "judged", "--acknowledge-code-execution", "--jobs", 1),
    )
    assert replayed.exit_code == 0, replayed.stderr
    report = cli(
        *("compare", "--evaluations", "judged/pqid_bench_canonical_evaluations.jsonl"),
        *("--candidate-run-manifest", "run/run-manifest.json", "--format", "json"),
    ).json
    assert (counts(report["candidate"]), report["warnings"]) == ([7, 6, 4, 3, 1], [])
    assert report["candidate_minus_frozen"]["execution_rate"] == 7 / 8 - 17 / 24
    [row] = ledger.query("select id from results where id like 'replay-%'").rows()
    assert steps.GENERATE in cli("why", row["id"]).stdout
    assert cli("verify", "--full").exit_code == 0
