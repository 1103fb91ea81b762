"""A benchmark release in PQID-Bench's layout, whether it lies in a folder or in a ledger.

Only listed files are read, each against its digest, and only when they are first needed.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, wraps
from pathlib import Path, PurePosixPath
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from ledger.disk import documents, schemas
from ledger.errors import LedgerError
from ledger.formats.programs import lines
from ledger.formats.programs.layout import CITATION, PLACES, SPLITS, find, from_artifacts
from ledger.formats.programs.program import PUBLISHED, TOLERANT
from ledger.formats.programs.prompts import Prompt, Response, parse_prompts, parse_responses
from ledger.release import manifest
from ledger.versions import Versions

EVALUATOR = "pqid-bench-evaluator-1.1.0-safe-builtins"
PREDICATE = "pqid-bench-reference-signature-1.0.0-count-map"
"""These two name the published scoring rules that this package implements."""
EVALUATORS = {PUBLISHED: EVALUATOR, TOLERANT: "artifact-ledger-evaluator-1.0.0-tolerant"}

_Item = TypeVar("_Item")
_Rest = ParamSpec("_Rest")


@dataclass(frozen=True)
class Panel:
    """One of the models that a release lists (its roster), with the names of that model's files."""

    model: str
    slug: str
    report: str
    responses: str
    stated_sha256: str


def id_of(manifest_sha256: str) -> str:
    return f"benchmark-{manifest_sha256[:12]}"


class Release:
    def __init__(self, files: Mapping[str, str], read: Callable[[str], bytes]) -> None:
        """`files` gives each name's digest, and `read` the checked bytes of a digest."""
        self.files, self._read = files, read
        self._parsed: dict[object, Any] = {}

    @classmethod
    def of_manifest(cls, digest: str, read: Callable[[str], bytes]) -> Self:
        listed = {name: found for name, (found, _) in manifest.parse(read(digest)).items()}
        return cls(listed | {manifest.NAME: digest}, read)

    @classmethod
    def of_folder(cls, folder: Path, other_manifest: Path | None = None) -> Self:
        path = other_manifest or folder / manifest.NAME
        listing = documents.read_bytes(path, manifest.MAX_BYTES)
        own = documents.sha256(listing)

        def read(digest: str) -> bytes:
            data = listing if digest == own else documents.read_bytes(folder / names[digest])
            if documents.sha256(data) != digest:
                raise LedgerError(f"{names[digest]} is not the file that the manifest lists")
            return data

        release = cls.of_manifest(own, read)
        names = {digest: name for name, digest in release.files.items()}
        return release

    @property
    def id(self) -> str:
        return id_of(self.files[manifest.NAME])

    def evidence(self) -> dict[str, str]:
        """Return the digest of each file that a number or a replay can depend on."""
        names = {manifest.NAME, CITATION, *(n for part in PLACES for n in find(self.files, part))}
        names |= {n for panel in self.panels.values() for n in (panel.report, panel.responses)}
        return {name: digest for name, digest in self.files.items() if name in names}

    def has(self, part: str) -> bool:
        return bool(find(self.files, part))

    def place(self, part: str) -> str:
        found = find(self.files, part)
        if len(found) != 1:
            raise LedgerError(f"the release lists {len(found)} files like {PLACES[part]}, not one")
        return found[0]

    def read(self, name: str) -> bytes:
        if name not in self.files:
            raise LedgerError(f"the release does not list {name}")
        return self._read(self.files[name])

    def parsed(self, name: str, schema: str) -> Any:
        """Parse and validate a JSON or JSON Lines file once. Callers must not alter the result."""
        if name not in self._parsed:
            data, schema = self.read(name), f"programs-{schema}"
            self._parsed[name] = (
                list(lines.load(data, schema, name))
                if name.endswith(".jsonl")
                else schemas.load(data, schema, name)
            )
        return self._parsed[name]

    def document(self, part: str) -> Any:
        return self.parsed(self.place(part), "source-row" if part in SPLITS else part)

    @cached_property
    def prompts(self) -> Mapping[str, Prompt]:
        name = self.place("prompts")
        return parse_prompts(self.read(name), name)

    @cached_property
    def exceptions(self) -> frozenset[str]:
        """Return the ids of the prompts that say too little to identify their target."""
        stated = self.document("identifiability")["exceptions"]
        return frozenset(exception["prompt_id"] for exception in stated)

    @cached_property
    def panels(self) -> Mapping[str, Panel]:
        """Return the models of the roster, by the name that the release gives to each."""
        panels: dict[str, Panel] = {}
        for stated in self.document("assembly-audit")["source_reports"]:
            model, report = stated["model"], PurePosixPath(from_artifacts(stated["path"]))
            slug = report.parent.name
            if model in panels or any(panel.slug == slug for panel in panels.values()):
                raise LedgerError(f"the roster names {model} or its report twice")
            responses = report.parent.parent.parent / "responses" / f"{slug}_responses.jsonl"
            panels[model] = Panel(model, slug, str(report), str(responses), stated["sha256"])
        return panels

    def responses(self, model: str) -> dict[str, Response]:
        name = self.panels[model].responses
        return parse_responses(self.read(name), self.prompts, name)

    @cached_property
    def references(self) -> Mapping[str, str]:
        """Return each prompt's reference program, which is as untrusted as any answer."""
        rows = {row["metadata"]["content_hash"]: row["output"] for row in self.document("test")}
        for prompt in self.prompts.values():
            if prompt.row_id not in rows:
                raise LedgerError(f"{PLACES['test']} lacks the row of {prompt.prompt_id}")
        return {prompt.prompt_id: rows[prompt.row_id] for prompt in self.prompts.values()}

    @cached_property
    def version(self) -> str:
        """Return the version in the citation file, or else one made from the prompts' digest."""
        citation = documents.decode(self.read(CITATION), CITATION) if CITATION in self.files else ""
        stated = re.search(r"""^version: *["']?([\w.+-]+)""", citation, re.MULTILINE)
        return stated[1] if stated else f"sha256-{self.files[self.place('prompts')][:12]}"

    def versions(self, run_type: str, rules: str = PUBLISHED) -> Versions:
        part = "ordered-validation"
        design = self.document(part)["design"] if self.has(part) else {}
        stated = design.get("evaluator_version", EVALUATOR)
        return Versions(
            run_type=run_type,
            benchmark_release=self.version,
            evaluator_version=stated if rules == PUBLISHED else EVALUATORS[rules],
            predicate_version=design.get("structural_predicate_version", PREDICATE),
        )


def read_once(
    derive: Callable[Concatenate[Release, _Rest], list[_Item]],
) -> Callable[Concatenate[Release, _Rest], list[_Item]]:
    """Make a function that reads a list from a release do the work once for each release."""

    @wraps(derive)
    def cached(release: Release, /, *rest: _Rest.args, **named: _Rest.kwargs) -> list[_Item]:
        key = derive, *rest, *named.items()
        if key not in release._parsed:
            release._parsed[key] = derive(release, *rest, **named)
        return list(release._parsed[key])

    return cached
