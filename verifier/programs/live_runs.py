"""Checks a run of `run-model`. An edited answer is found, but not whether a provider sent it."""

from collections.abc import Iterator, Mapping

from ledger.disk import schemas
from ledger.errors import LedgerError
from ledger.formats.programs import lines, steps
from ledger.formats.programs.replies import Reply, digest, parse
from ledger.kinds import Read


def faults(files: Mapping[str, str], read: Read) -> Iterator[str]:
    """Check that each answer = the text of its stored reply, to a stored request for that model."""

    def content(name: str) -> bytes:
        if name not in files:
            raise LedgerError(f"the run lacks {name}")
        return read(files[name])

    run = schemas.load(content(steps.RUN_MANIFEST), "programs-run-manifest", steps.RUN_MANIFEST)
    if run.get("request_set_sha256") != files.get(steps.REQUESTS):
        yield "its requests are not those that its run manifest names"
    requests = list(lines.load(content(steps.REQUESTS), "programs-request", steps.REQUESTS))
    tasks = {request["prompt_id"]: request.get("task_id") for request in requests}
    bodies = {request["prompt_id"]: request["request_body"] for request in requests}
    for attempt in lines.load(content(steps.ATTEMPTS), "programs-attempt", steps.ATTEMPTS):
        if files.get(attempt["raw_response_path"]) != attempt["raw_response_sha256"]:
            yield f"the reply of {attempt['attempt_id']} is not stored under its digest"
    for response in lines.load(content(steps.RESPONSES), "programs-live-response", steps.RESPONSES):
        name, body = response["prompt_id"], bodies.get(response["prompt_id"])
        if not body or digest(body) != response["request_sha256"]:
            yield f"the answer to {name} is not to a stored request"
        elif not response["model"] == body["model"] == run.get("requested_model"):
            yield f"the answer to {name} is labelled with another model than was asked"
        elif response.get("task_id") != tasks[name]:
            yield f"the answer to {name} is labelled with another task than was asked"
        reply = Reply() if response["error"] else parse(content(response["raw_response_path"]))
        if {response["generated_code"], response.get("completion", reply.text)} != {reply.text}:
            yield f"the answer to {name} is not that of its stored reply"
        elif not response["error"] and response["finish_reason"] != reply.finish_reason:
            yield f"the answer to {name} does not end as its stored reply does"
