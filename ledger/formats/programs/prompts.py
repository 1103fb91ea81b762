"""Prompts, their targets, and the answers that models gave to them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from ledger.disk import documents
from ledger.errors import LedgerError
from ledger.formats.programs import lines, wrapping
from ledger.formats.programs.program import PUBLISHED

_CODE_KEYS = ("generated_code", "code", "completion", "text")
_FENCED = re.compile("```(?:python|py)?(.*?)```", re.IGNORECASE | re.DOTALL)


@dataclass(frozen=True)
class Signature:
    """A circuit's numbers of qubits and classical bits, and how often each operation occurs."""

    num_qubits: int
    num_clbits: int
    gate_count: int
    """Barriers are not counted as gates."""
    gate_types: Mapping[str, int]

    @classmethod
    def of(cls, stated: Mapping[str, Any]) -> Self:
        counts: dict[str, int] = {}
        for name, number in stated["gate_types"].items():
            counts[name.lower()] = counts.get(name.lower(), 0) + number
        widths = stated["num_qubits"], stated["num_clbits"]
        return cls(*widths, stated["gate_count"], counts)


@dataclass(frozen=True)
class Prompt:
    prompt_id: str
    row_id: str
    messages: Sequence[Mapping[str, str]]
    """These are the only part of a prompt that a model may see."""
    target: Signature
    document: Mapping[str, Any]
    sample: int | None = None
    """For a file of tasks, `row_id` is the task, and this numbers the answers asked of it."""


@dataclass(frozen=True)
class Response:
    prompt_id: str
    model: str
    """This is the name in the file, if any. It may differ from the name that the release uses."""
    provider: str
    text: str
    finish_reason: str = ""

    def program(self, rules: str) -> str:
        """Return the program that the named rules find in the answer."""
        return self.code if rules == PUBLISHED else wrapping.program(self.text)

    @cached_property
    def code(self) -> str:
        """Return the text in the first closed Markdown fence, or all of it if there is none."""
        fenced = _FENCED.search(self.text)
        return fenced[1].strip() if fenced else self.text


def parse_prompts(data: bytes, what: str) -> dict[str, Prompt]:
    prompts: dict[str, Prompt] = {}
    for _, line in lines.records(data, "programs-prompt", what):
        if (name := line["prompt_id"]) in prompts:
            raise LedgerError(f"{what} repeats the prompt {name}")
        target = Signature.of(line["target_metadata"])
        prompts[name] = Prompt(name, line["row_id"], line["messages"], target, line)
    if not prompts:
        raise LedgerError(f"{what} holds no prompts")
    return prompts


def parse_responses(data: bytes, prompts: Mapping[str, Prompt], what: str) -> dict[str, Response]:
    """Read one model's answers, by prompt id. If a prompt is answered twice, the last counts."""
    by_row = {prompt.row_id: prompt.prompt_id for prompt in prompts.values()}
    found = {}
    for _, line in lines.records(data, "programs-response", what):
        named = (line.get("prompt_id") or "").strip()
        prompt_id = named if named in prompts else by_row.get(line.get("row_id"))
        if not prompt_id:
            raise LedgerError(f"{what} answers {named or line.get('row_id')}, an unknown prompt")
        text = next(filter(None, ((line.get(key) or "").strip() for key in _CODE_KEYS)), "")
        model, provider = line.get("model") or "", line.get("provider") or ""
        found[prompt_id] = Response(prompt_id, model, provider, text, ending_of(line))
    if not found:
        raise LedgerError(f"{what} holds no responses")
    return {prompt_id: found[prompt_id] for prompt_id in prompts if prompt_id in found}


def ending_of(line: Mapping[str, Any]) -> str:
    """Return the reason why a response ended, as its line states it."""
    reason = line.get("finish_reason")
    return reason if isinstance(reason, str) else ""


def digest_of_ids(prompt_ids: Iterable[str]) -> str:
    return documents.sha256("".join(f"{name}\n" for name in sorted(prompt_ids)).encode())
