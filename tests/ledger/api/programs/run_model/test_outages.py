"""The replies here have the shapes that OpenAI, OpenRouter and DeepSeek document."""

import json
from pathlib import Path

import pytest
from support.endpoint import GOOD, Answer, completion, serving
from support.ledgers import assert_refused
from support.programs import SYNTHETIC, read_lines

import ledger


@pytest.fixture
def server():
    with serving() as found:
        yield found


@pytest.fixture
def ask(cli, server):
    return lambda *more: cli(
        *("run-model", "--release-dir", SYNTHETIC, "--output-dir", "run", "--model", "new"),
        *("--provider", "local", "--base-url", server.url, "--retry-backoff-seconds", 0),
        *("--limit", 3, "--format=json", "--acknowledge-third-party-prompt-export", *more),
    )


def ending(reason, content=None, refusal=None, **more):
    message = {"content": content, "refusal": refusal}
    return completion("", choices=[{"message": message, "finish_reason": reason, **more}])


def error(status, message, code=None):
    return Answer(status, json.dumps({"error": {"message": message, "code": code}}).encode())


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (ending("error", "qc = Qu", error={"code": 502, "message": "Upstream fell"}), "Upstream"),
        (ending("insufficient_system_resource", "qc ="), "insufficient_system_resource"),
        (error(200, "Rate limit exceeded", 429), "Rate limit exceeded"),
    ],
)
def test_an_outage_under_200_is_retried_and_never_an_answer(ask, server, reply, said):
    server.script = [reply] * 4
    failed = ask()
    assert (failed.exit_code, failed.json["error_prompts"], len(server.seen)) == (1, 1, 6)
    assert said in read_lines("run/responses.jsonl")[0]["error"]["message"]
    assert ask("--resume", "--retry-errors", "--ledger", "kept").json["complete"]
    assert ledger.verify("kept", full=True).valid


def test_empty_refused_and_cut_off_answers_are_counted(ask, server):
    server.script = [ending("stop", ""), ending("stop", refusal="No."), ending("length")]
    report = ask().json
    assert [report[f"{name}_prompts"] for name in ("empty", "refused", "cut_off")] == [1, 1, 1]
    said = ask("--resume", "--format=text").stdout
    assert "reasoning" in said
    assert "--max-output-tokens" in said


def test_a_refused_setting_stops_the_run_and_can_be_mended(ask, server):
    refusal = "Unsupported parameter: 'max_tokens' is not supported with this model. "
    server.default = error(400, refusal + "Use 'max_completion_tokens' instead.")
    stopped = ask()
    assert (stopped.exit_code, stopped.json["pending_prompts"], len(server.seen)) == (1, 3, 1)
    assert "--max-output-field max_completion_tokens" in stopped.json["stopped"]
    server.default = GOOD
    mended = ask("--resume", "--max-output-field", "max_completion_tokens", "--ledger", "kept")
    assert (mended.exit_code, mended.json["complete"]) == (0, True)
    assert b"max_completion_tokens" in server.seen[-1].body
    assert len(list(Path("run/superseded/1/raw").iterdir())) == 1
    assert ledger.verify("kept", full=True).valid
    assert_refused(ask("--resume"), 2, "another max_output_field")


def test_want_of_credit_stops_the_run_and_one_bad_prompt_does_not(ask, server):
    server.script = [error(400, "The prompt is too long for max_tokens"), error(402, "No credit")]
    report = ask().json
    assert (report["error_prompts"], report["pending_prompts"]) == (1, 2)
    assert "No credit" in report["stopped"]


def test_a_retired_provider_is_named(ask):
    assert "retired in July 2026" in ask("--provider", "github-models", "--dry-run").stderr
