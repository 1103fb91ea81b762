"""Describes an archive as an RO-Crate 1.1 (Process Run Crate), with an action for each step."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence

from ledger import records
from ledger.records import Record
from ledger.release import snapshots
from ledger.release.archives import bag, licenses
from ledger.release.archives.citation import Author, Citation
from ledger.release.snapshots import Snapshot
from ledger.store import objects

Entity = Mapping[str, object]

_PROFILE = "https://w3id.org/ro/wfrun/process/0.5"
_OWN_FILES = {
    bag.README: ("How to check this archive", "text/markdown"),
    bag.REPORT: ("The report", "text/html"),
    bag.CITATION: ("How to cite this archive", "application/yaml"),
    bag.ZENODO: ("Metadata for Zenodo", "application/json"),
    bag.LICENSE: ("The licence", "text/plain"),
    f"{bag.SNAPSHOT}/{snapshots.NUMBERS}": ("The frozen numbers", "application/json"),
}


def describe(citation: Citation, snapshot: Snapshot, history: Sequence[Record]) -> bytes:
    selected, single = {*snapshot.records, snapshot.log_size}, set(snapshot.objects)
    steps = [
        record
        for record in history
        if record.index in selected
        or (record.step == records.ADD and not single.isdisjoint(record.outputs.values()))
    ]
    stored = dict(_objects(snapshot, history, steps))
    own = [
        {"@id": _relative(path), "@type": "File", "name": name, "encodingFormat": form}
        for path, (name, form) in _OWN_FILES.items()
    ]
    folder = {
        "@id": _relative(bag.SNAPSHOT) + "/",
        "@type": "Dataset",
        "name": "The signed snapshot",
        "hasPart": _links(entity for entity in stored.values() if entity["@type"] == "File"),
    }
    tools = {(r.step, r.version): _tool(r) for r in steps}
    actions = [_action(r, tools[r.step, r.version], stored) for r in steps]
    authors = [_author(number, author) for number, author in enumerate(citation.authors, 1)]
    terms = [
        {"@id": licenses.url(name), "@type": "CreativeWork", "name": name}
        for name in citation.licenses
    ]
    root = {
        "@id": "./",
        "@type": "Dataset",
        "conformsTo": {"@id": _PROFILE},
        "name": citation.title,
        "description": citation.abstract,
        "datePublished": citation.date,
        "version": citation.version,
        "identifier": citation.doi and f"https://doi.org/{citation.doi}",
        "keywords": ", ".join(citation.carried.get("keywords", ())),
        "author": _links(authors),
        "license": _links(terms),
        "hasPart": _links([folder, *own]),
        "mentions": _links(actions),
    }
    descriptor = {
        "@id": _relative(bag.CRATE),
        "@type": "CreativeWork",
        "conformsTo": {"@id": "https://w3id.org/ro/crate/1.1"},
        "about": {"@id": "./"},
    }
    profile = {"@id": _PROFILE, "@type": "CreativeWork", "name": "Process Run Crate"}
    graph: list[Entity] = [descriptor, root, profile | {"version": "0.5"}, *authors, *terms]
    graph += [folder, *own, *tools.values(), *actions, *stored.values()]
    document = {
        "@context": "https://w3id.org/ro/crate/1.1/context",
        "@graph": [{key: value for key, value in entity.items() if value} for entity in graph],
    }
    return json.dumps(document, indent=1).encode() + b"\n"


def _objects(
    snapshot: Snapshot, history: Sequence[Record], steps: Sequence[Record]
) -> Iterator[tuple[str, Entity]]:
    """Yield each output's digest and entity. A withheld one is named, but is not a file."""
    sizes, withheld = snapshot.in_scope(history), set(snapshot.withheld)
    named = {digest: name for record in steps for name, digest in record.outputs.items()}
    for digest, name in named.items():
        entity = {"name": name, "identifier": f"sha256:{digest}"}
        if digest in withheld:
            absent = {"@id": f"#object-{digest}", "@type": "CreativeWork"}
            yield digest, absent | entity | {"description": "Withheld by the author"}
        elif digest in sizes:
            file = {"@id": _relative(f"{bag.SNAPSHOT}/{objects.place(digest)}"), "@type": "File"}
            yield digest, file | entity | {"contentSize": str(sizes[digest])}


def _tool(record: Record) -> Entity:
    return {
        "@id": f"#{record.step.replace('/', '-')}-v{record.version}",
        "@type": "SoftwareApplication",
        "name": record.step,
        "version": str(record.version),
    }


def _action(record: Record, tool: Entity, stored: dict[str, Entity]) -> Entity:
    parameters = json.dumps(record.parameters, sort_keys=True)
    return {
        "@id": f"#record-{record.index}",
        "@type": "CreateAction",
        "name": record.label,
        "description": f"Parameters: {parameters}",
        "identifier": f"sha256:{record.digest}",
        "instrument": {"@id": tool["@id"]},
        "object": _links(stored[d] for d in record.inputs.values() if d in stored),
        "result": _links(stored[d] for d in record.outputs.values() if d in stored),
        "startTime": record.started,
        "endTime": record.finished,
        "actionStatus": "http://schema.org/CompletedActionStatus",
    }


def _author(number: int, author: Author) -> Entity:
    return {
        "@id": author.orcid_url or f"#author-{number}",
        "@type": "Organization" if author.is_group else "Person",
        "name": author.name,
    }


def _links(entities: Iterable[Entity]) -> list[Entity]:
    return [{"@id": name} for name in dict.fromkeys(entity["@id"] for entity in entities)]


def _relative(path: str) -> str:
    return path.removeprefix("data/")
