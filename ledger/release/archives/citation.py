"""Reads how to cite a release from a suite's `[metadata]` or a CITATION.cff, which share keys.

From that it writes the archive's own CITATION.cff (1.2.0), Zenodo's metadata and a licence notice.
"""

import html
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from typing import Any

import yaml

from ledger.disk import documents, schemas
from ledger.errors import LedgerError, UsageError
from ledger.release import suites
from ledger.release.archives import licenses
from ledger.release.archives.access import EMBARGOED, OPEN, Access
from ledger.release.snapshots import Snapshot

FILE = "CITATION.cff"
MAX_BYTES = 256 * 2**10

_DOI = re.compile(
    r"(?:doi: *|(?:https?://)?(?:dx\.)?doi\.org/)?(10\.[0-9]{4,9}/[\w:/.;()\[\]-]{1,200})",
    re.I | re.A,
)
_ORCID = re.compile(r"(?:(?:https?://)?orcid\.org/)?((?:[0-9]{4}-){3}[0-9]{3}[0-9X])", re.I)
_SPELLINGS = {
    "licence": "license",
    "licence-url": "license-url",
    "description": "abstract",
    "access-right": "access",
    "embargo": "embargo-date",
    "embargo-until": "embargo-date",
}
_NAME_PARTS = ("given-names", "name-particle", "family-names", "name-suffix")
_CARRIED = ("keywords", "repository-code", "url", "preferred-citation", "references")
_TERMS = ("license", "license-url", "access", "embargo-date")
_READ = {*_CARRIED, *_TERMS, "title", "abstract", "authors", "version", "date-released"}
_URL = re.compile(r"https?://\S+")


@dataclass(frozen=True)
class Author:
    parts: Mapping[str, str]
    """This holds `name` for a group, or else the parts of a person's name, by their CFF keys."""
    affiliation: str | None
    orcid: str | None

    @property
    def is_group(self) -> bool:
        return "name" in self.parts

    @property
    def name(self) -> str:
        return " ".join(self.parts.values())

    @property
    def family_first(self) -> str:
        given, particle, family, suffix = map(self.parts.get, _NAME_PARTS)
        surname = " ".join(filter(None, [particle, family]))
        return self.parts.get("name") or ", ".join(filter(None, [surname, given, suffix]))

    @property
    def orcid_url(self) -> str | None:
        return self.orcid and f"https://orcid.org/{self.orcid}"


@dataclass(frozen=True)
class Citation:
    title: str
    abstract: str
    authors: Sequence[Author]
    licenses: Sequence[str]
    """These are SPDX identifiers, of which a reader may choose any."""
    version: str
    date: str
    doi: str | None
    carried: Mapping[str, Any]
    """These further keys of CITATION.cff are copied into the archive's unchanged."""
    access: Access = field(default_factory=Access)
    license_url: str | None = None
    """If this is set, the licences are too new for CITATION.cff or Zenodo, and it stands in."""

    def to_cff(self) -> bytes:
        authors = [
            {**a.parts, "affiliation": None if a.is_group else a.affiliation, "orcid": a.orcid_url}
            for a in self.authors
        ]
        named = self.licenses[0] if len(self.licenses) == 1 else list(self.licenses)
        document = {
            "cff-version": "1.2.0",
            "message": "If you use these results, please cite them as below.",
            "type": "dataset",
            "title": self.title,
            "abstract": self.abstract,
            "authors": list(map(_filled, authors)),
            "license": None if self.license_url else named,
            "license-url": self.license_url,
            "version": self.version,
            "date-released": self.date,
            "doi": self.doi,
        }
        filled = _filled({**document, **self.carried})
        return yaml.safe_dump(filled, sort_keys=False, allow_unicode=True).encode()

    def to_zenodo(self) -> dict[str, object]:
        related = [
            {"identifier": self.carried[key], "relation": "isSupplementTo"}
            for key in ("repository-code", "url")
            if key in self.carried
        ]
        creators = [
            _filled({"name": a.family_first, "affiliation": a.affiliation, "orcid": a.orcid})
            for a in self.authors
        ]
        paragraphs = [self.abstract]
        if self.license_url:
            paragraphs.append(f"Licence: {' or '.join(self.licenses)}, at {self.license_url}")
        document = {
            "upload_type": "dataset",
            "title": self.title,
            "creators": creators,
            # Zenodo reads this as HTML.
            "description": "".join(f"<p>{html.escape(text)}</p>" for text in paragraphs),
            "publication_date": self.date,
            **self.access.fields(),
            "license": licenses.on_zenodo(self.licenses[0]),
            "version": self.version,
            "keywords": self.carried.get("keywords"),
            "related_identifiers": related,
            "doi": self.doi,
        }
        return _filled(document)

    def license_notice(self) -> bytes:
        holders = "; ".join(author.name for author in self.authors)
        terms = "\n".join(f"  {name}: {licenses.url(name)}" for name in self.licenses)
        return (
            f"SPDX-License-Identifier: {' OR '.join(self.licenses)}\n\n{self.title}\n"
            f"Copyright {self.date[:4]} {holders}\n\nThe terms of use are at:\n{terms}\n"
        ).encode()


def is_doi(text: str) -> bool:
    return bool(_DOI.fullmatch(text.strip()))


def parse_doi(text: str) -> str:
    """Return the DOI in a text that gives it bare, after `doi:`, or as a link."""
    if not (match := _DOI.fullmatch(text.strip())):
        raise UsageError(f"{text!r} is not a DOI, which looks like 10.5281/zenodo.1234")
    return match[1]


def read(path: Path) -> Any:
    """Read the metadata in a suite file or a CITATION.cff, without validating it."""
    if path.suffix.lower() == ".toml":
        return suites.load(path).metadata
    try:
        # BaseLoader leaves every value as text, so version 1.10 is not 1.1, nor Norway false.
        value = yaml.load(documents.read_text(path, MAX_BYTES), _Loader)
        expanded = bytearray()
        for piece in json.JSONEncoder().iterencode(value):  # Aliases can multiply without bound.
            expanded += piece.encode()
            if len(expanded) > 8 * MAX_BYTES:
                raise ValueError("its aliases expand too far")
    except (yaml.YAMLError, ValueError, OverflowError, RecursionError) as error:
        raise LedgerError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from error
    return documents.parse(bytes(expanded), str(path))


def of(metadata: Any, snapshot: Snapshot, frozen_on: str, doi: str | None, what: str) -> Citation:
    """Validate the metadata, and take from the snapshot whatever it leaves out."""
    given = _respelled(metadata, what)
    schemas.validate(given, "citation", what)
    released = _date(given.get("date-released", frozen_on), what)
    title = " ".join(given.get("title", snapshot.name).split()) or "Untitled"
    authors = authors_of(given, what)
    if len({author.orcid or repr(author) for author in authors}) < len(authors):
        raise LedgerError(f"{what}: two authors are the same, or have one ORCID iD")
    named = [given["license"]] if isinstance(given["license"], str) else given["license"]
    spdx = list(dict.fromkeys(licenses.identifier(name, what) for name in named))
    unknown = [name for name in spdx if not licenses.on_zenodo(name)]
    if unknown and not _URL.fullmatch(str(given.get("license-url"))):
        raise LedgerError(
            f"{what}: Zenodo or CITATION.cff would refuse the license {unknown[0]}: "
            f'choose another, or add license-url = "{licenses.url(unknown[0])}"'
        )
    return Citation(
        title=title,
        abstract=given.get("abstract", snapshot.description).strip() or title,
        authors=authors,
        licenses=spdx,
        version=snapshot.release or given.get("version", ""),
        date=released,
        doi=doi,
        carried={key: given[key] for key in _CARRIED if key in given},
        access=_access(given, what),
        license_url=given["license-url"] if unknown else None,
    )


def check_before_freezing(snapshot: Snapshot, what: str) -> list[str]:
    """Refuse a value in a snapshot's metadata that `archive` would refuse, and return warnings.

    A key that is missing or unknown is only a warning, as `archive --metadata` can still serve.
    """
    if not snapshot.metadata:
        return []
    given, today = _respelled(snapshot.metadata, what), date.today().isoformat()
    stand_ins = {"authors": [{"name": "Somebody"}], "license": "CC0-1.0"}
    of(stand_ins | {key: given[key] for key in given.keys() & _READ}, snapshot, today, None, what)
    try:
        of(snapshot.metadata, snapshot, today, None, what)
    except LedgerError as error:
        return [f"archive will refuse this metadata unless --metadata replaces it: {error}"]
    return []


def authors_of(metadata: Mapping[str, Any], what: str) -> list[Author]:
    return [_author(author, what) for author in metadata["authors"]]


class _Loader(yaml.BaseLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        mapping = super().construct_mapping(node, deep)
        if len(mapping) < len(node.value):
            raise ValueError(f"a key is repeated, at or after line {node.start_mark.line + 1}")
        return mapping


def _respelled(value: Any, what: str) -> Any:
    """Give keys their standard spelling, and drop those that a template left empty."""
    if not isinstance(value, dict):
        return value
    keys = [key.lower().replace("_", "-") for key in value]
    given = dict(zip((_SPELLINGS.get(key, key) for key in keys), value.values(), strict=True))
    if len(given) < len(value):
        raise LedgerError(f"{what} gives one key in two spellings")
    if isinstance(authors := given.get("authors"), list):
        given["authors"] = [
            {"name": a} if isinstance(a, str) else _respelled(a, what) for a in authors
        ]
    return {key: item for key, item in given.items() if item not in ("", [])}


def _author(given: Mapping[str, str], what: str) -> Author:
    keys = ("name",) if "name" in given else _NAME_PARTS
    parts = {key: " ".join(given[key].split()) for key in keys if key in given}
    if not (parts.keys() & {"name", "given-names", "family-names"}):
        raise LedgerError(f"{what}: an author needs name, or family-names and given-names")
    orcid = _orcid(given["orcid"], what) if "orcid" in given else None
    return Author(parts, given.get("affiliation"), orcid)


def _orcid(text: str, what: str) -> str:
    if match := _ORCID.fullmatch(text.strip()):
        orcid, total = match[1].upper(), 0
        for digit in orcid.replace("-", "")[:-1]:  # The check digit of ISO 7064, MOD 11-2.
            total = (total + int(digit)) * 2
        if orcid[-1] == "0123456789X"[(12 - total) % 11]:
            return orcid
    raise LedgerError(f"{what}: {text!r} is not an ORCID iD, or has a mistyped digit")


def _access(given: Mapping[str, str], what: str) -> Access:
    until = _date(given["embargo-date"], what) if "embargo-date" in given else None
    right = given.get("access", EMBARGOED if until else OPEN)
    if (right == EMBARGOED) != bool(until):
        raise LedgerError(f'{what}: access = "{EMBARGOED}" and embargo-date go together')
    return Access(right, until)


def _date(text: str, what: str) -> str:
    try:
        return date.fromisoformat(text).isoformat()
    except ValueError as error:
        raise LedgerError(f"{what}: {text} is not a date") from error


def _filled(document: Mapping[str, object]) -> dict[str, object]:
    return {key: value for key, value in document.items() if value}
