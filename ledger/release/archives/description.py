"""Writes an archive's metadata into a draft, and leaves all else in the draft as it is.

Zenodo has two views of a draft. That of the deposit API leaves out much that the website can set,
so writing it back loses data. That of InvenioRDM's records API is whole, and is the one we edit.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ledger.disk import documents
from ledger.release.archives.access import Access
from ledger.release.archives.citation import Author

MARK = "ledger deposit "

Json = dict[str, Any]

_EARLIER_MARK = re.compile(rf"\s*{MARK}[0-9a-f]{{64}}(?: for [0-9]+-[0-9a-f]+)?")
_SAME_IN_BOTH_VIEWS = ("title", "description", "publication_date", "version")


@dataclass(frozen=True)
class Description:
    mark: str
    """This names the snapshot in the draft's notes, so that a later run can find the draft."""
    metadata: Mapping[str, Any] = field(default_factory=dict)
    """This is in the form of the deposit API. It is empty if a DOI is reserved with no archive."""
    authors: Sequence[Author] = ()

    def stamp(self, draft: int) -> str:
        """Give the note which shows that this very description was written into that draft."""
        return f"{self.mark} for {draft}-{documents.sha256(documents.dump(self.metadata))[:12]}"

    def first_view(self) -> Json:
        """Give the metadata with which a new draft is opened."""
        return self.in_deposit_view({}, self.mark)

    def in_deposit_view(self, view: Mapping[str, Any], stamp: str) -> Json:
        """Merge it into the deposit API's view, for a server that has no other."""
        asked, present = Access.of(self.metadata).today(), Access.of(view)
        replaced = ("doi", "access_right", "embargo_date")
        merged = {key: value for key, value in view.items() if key not in replaced}
        merged |= {key: value for key, value in self.metadata.items() if key not in replaced[1:]}
        notes = _EARLIER_MARK.sub("", view.get("notes") or "")
        merged |= (asked if asked.is_stricter_than(present) else present).fields()
        return merged | {"notes": f"{notes} {stamp}".strip(), "prereserve_doi": True}

    def in_record(self, record: Mapping[str, Any], present: Access, stamp: str) -> Json:
        """Merge it into the whole record. Access is only ever made stricter."""
        merged = {k: record[k] for k in ("access", "files", "pids", "custom_fields") if k in record}
        merged["metadata"] = self._merged(record.get("metadata", {}), stamp)
        if "files" in merged:  # The list of files is not part of an update, but its options are.
            options = ("enabled", "default_preview", "order")
            merged["files"] = {k: v for k, v in merged["files"].items() if k in options}
        if (asked := Access.of(self.metadata).today()).is_stricter_than(present):
            embargo = {"active": bool(asked.until), "until": asked.until}
            access = merged.get("access", {"record": "public"})
            embargo = (access.get("embargo") or {}) | embargo
            merged["access"] = {
                "record": access["record"],
                "files": "restricted",
                "embargo": embargo,
            }
        if doi := self.metadata.get("doi"):
            merged["pids"] = {"doi": {"identifier": doi, "provider": "external"}}
        return merged

    def _merged(self, present: Mapping[str, Any], stamp: str) -> Json:
        own = self.metadata
        merged = dict(present) | {key: own[key] for key in _SAME_IN_BOTH_VIEWS if key in own}
        if self.authors:
            merged["resource_type"] = present.get("resource_type") or {"id": own["upload_type"]}
            merged["creators"] = [_creator(author) for author in self.authors]
        # The server sends a known licence with its title, but takes it only without.
        rights = [{"id": r["id"]} if "id" in r else r for r in present.get("rights", ())]
        if "license" in own:
            rights = [{"id": own["license"]}]
        subjects = [{"subject": keyword} for keyword in own.get("keywords", ())]
        links = [
            {"identifier": link["identifier"], "scheme": "url"}
            | {"relation_type": {"id": link["relation"].lower()}}
            for link in own.get("related_identifiers", ())
        ]
        notes = [
            note | {"description": text}
            for note in present.get("additional_descriptions", ())
            if (text := _EARLIER_MARK.sub("", note["description"])) not in ("", "<p></p>")
        ]
        return merged | {
            "rights": rights,
            "subjects": _extended(present.get("subjects", ()), subjects, "subject"),
            "related_identifiers": _extended(
                present.get("related_identifiers", ()), links, "identifier"
            ),
            # The deposit API shows the last note of this type, and so it comes last.
            "additional_descriptions": [*notes, {"description": stamp, "type": {"id": "other"}}],
        }


def was_written_to(draft: int, notes: str) -> bool:
    """Tell whether the notes hold a stamp of this draft, and not only one that it inherited."""
    return bool(re.search(rf"{MARK}[0-9a-f]{{64}} for {draft}-", notes))


def _extended(present: Sequence[Json], own: Sequence[Json], key: str) -> list[Json]:
    known = {item.get(key) for item in present}
    return [*present, *(item for item in own if item[key] not in known)]


def _creator(author: Author) -> Json:
    parts = author.parts
    if author.is_group:
        person: Json = {"type": "organizational", "name": author.name}
    else:
        family = " ".join(parts[key] for key in ("name-particle", "family-names") if key in parts)
        given = ", ".join(parts[key] for key in ("given-names", "name-suffix") if key in parts)
        person = {"type": "personal", "family_name": family or given}
        person |= {"given_name": given} if family and given else {}
    if author.orcid:
        person["identifiers"] = [{"scheme": "orcid", "identifier": author.orcid}]
    affiliations = [{"name": author.affiliation}] if author.affiliation else []
    return {"person_or_org": person, "affiliations": affiliations}
