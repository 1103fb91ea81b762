"""`ledger deposit` uploads an archive to Zenodo, and `ledger pull DOI` fetches one."""

import os
import re
import tempfile
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ledger.api.audit import verify
from ledger.api.audit.reports import Verification
from ledger.checks import Status
from ledger.disk import documents, files, names, schemas
from ledger.errors import LedgerError, UsageError, failing_closed
from ledger.output.progress import note
from ledger.release.archives import bag, citation, description, licenses, zenodo
from ledger.release.archives.description import MARK, Description
from ledger.release.archives.transport import RefusedError, Server
from ledger.release.archives.zenodo import Deposit, Zenodo
from ledger.release.location import PathLike
from ledger.results import Outcome
from verifier.integrity import inspection
from verifier.integrity.archive import check_doi, renamed
from verifier.integrity.demands import read_trust

TOKEN_VARIABLE = "ZENODO_TOKEN"


@dataclass(frozen=True)
class _Release:
    description: Description
    doi: str | None = None
    """This is the DOI that the archive names, if Zenodo reserved it."""
    md5: str | None = None


def deposit(
    path: PathLike | None = None,
    *,
    reserve: bool = False,
    new_version_of: str | int | None = None,
    publish: bool = False,
    confirm: Callable[[str], bool] | None = None,
    sandbox: bool = False,
    url: str | None = None,
) -> Outcome:
    """Upload an archive as a draft, or with `reserve` only open the draft and give its DOI.

    `publish` cannot be undone, so it needs `confirm`, which is asked once the upload is checked.
    The token is read from ZENODO_TOKEN.
    """
    if publish and (reserve or not confirm):
        raise UsageError("--publish needs a confirmation, and does not go with --reserve")
    target = files.existing(path) if path else None
    if not reserve and not (target and bag.is_zip(target)):
        raise UsageError("name the ZIP file that ledger archive wrote, or give --reserve")
    previous = None if new_version_of is None else _number(str(new_version_of))
    with closing(Server(_address(sandbox, url), _token())) as server:
        live = not sandbox and str(server.url).rstrip("/") == zenodo.LIVE
        release, api = _release(target), Zenodo(server, live)
        draft = _draft(api, release, previous)
        if reserve or not (target and release.md5):
            return _reserved(api, draft, release)
        md5 = release.md5
        if draft.published:
            if md5 not in (file.md5 for file in draft.files):
                raise UsageError(
                    f"{draft.doi} is published, with another archive: "
                    f"give --new-version-of {draft.id}, after --reserve if it is to hold its DOI"
                )
            return _outcome(draft, target, md5, f"{target} is already published as {draft.doi}.")
        draft = api.upload(api.describe(draft, release.description), target, md5)
        if not draft.metadata.get("license"):
            note(f"Draft {draft.id} names no licence that Zenodo knows: add one on the website.")
        if not (publish and confirm):
            line = f"Uploaded {target} to draft {draft.id}, and the checksums agree."
            later = f"It is not public: --publish makes it so, with its files {draft.access}."
            return _outcome(draft, target, md5, line, later)
        held = ", ".join(file.name for file in draft.files)
        question = (
            f"Publish {held} on {server.url.host} as {draft.doi}, with its files {draft.access}? "
            "It cannot be undone."
        )
        if not confirm(question):
            raise UsageError(f"not confirmed, so draft {draft.id} is unpublished: --yes confirms")
        record = api.publish(draft)
    lines = [f"Published {target} as {record.doi}, with its files {record.access}."]
    if release.doi and record.doi != draft.doi:
        lines.append(f"Warning: the server had reserved {draft.doi}, which the archive names.")
    return _outcome(record, target, md5, *lines)


def pull_doi(
    doi: str,
    *,
    out: PathLike | None = None,
    file: str | None = None,
    full: bool = False,
    trust: PathLike | Sequence[PathLike] | None = None,
    url: str | None = None,
) -> Verification:
    """Fetch the archive of a Zenodo record, and verify it. One that fails is not kept."""
    doi = citation.parse_doi(doi)
    number = _number(doi)
    read_trust(trust)  # A mistyped path should not cost a download.
    with closing(Server(url or _address(doi.startswith(zenodo.SANDBOX_PREFIX), None))) as server:
        api = Zenodo(server)
        record = api.record(number)
        wanted = _choose(record, file)
        path = Path(out or ".")
        path = path / wanted.name if path.is_dir() else path
        if path.exists() and zenodo.md5_of(path) != wanted.md5:
            raise UsageError(f"{path} exists, and is not replaced: choose another --out")
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=files.PARTIAL, dir=path.parent) as scratch:
            copy = path if path.exists() else Path(scratch, "archive.zip")
            if not copy.exists():
                api.download(wanted, copy)
            report = verify.verify(copy, full=full, trust=trust)
            checks = renamed(report.checks, copy, doi)
            if report.valid:
                checks.append(check_doi(doi, _described(copy).get("doi"), [record.doi or doi]))
            kept = all(check.status is not Status.FAILED for check in checks)
            if kept:
                files.sync([copy])
                copy.replace(path)
    facts = {key: value for key, value in report.facts.items() if key != "manifest"}
    facts |= {"doi": record.doi or doi, "path": str(path) if kept else None}
    subject = f"{doi}, saved as {path}" if kept else f"{doi}, not saved"
    return replace(report, subject=subject, checks=checks, facts=facts)


def _address(sandbox: bool, url: str | None) -> str:
    if sandbox and url is not None:
        raise UsageError("give --sandbox or --url, not both")
    return url if url is not None else zenodo.SANDBOX if sandbox else zenodo.LIVE


def _token() -> str:
    token = os.environ.get(TOKEN_VARIABLE, "").strip()
    if not re.fullmatch("[!-~]+", token):
        raise UsageError(f"set {TOKEN_VARIABLE} to a personal access token of that server")
    return token


def _number(text: str) -> int:
    if re.fullmatch("[0-9]{1,18}", text.strip()):
        return int(text)
    if (number := zenodo.record_id(citation.parse_doi(text))) is None:
        raise UsageError(f"{text} is not one of Zenodo's DOIs: fetch its ZIP file, and verify that")
    return number


def _release(path: Path | None) -> _Release:
    if path is None:
        return _Release(Description(MARK + os.urandom(32).hex()))
    if path.stat().st_size > zenodo.MAX_BYTES:
        raise UsageError(f"{path} is larger than a record may be, {zenodo.MAX_BYTES:,} bytes")
    report = verify.verify(path)
    if not report.passed:
        fault = (report.errors or report.messages(Status.SKIPPED))[0]
        raise LedgerError(f"will not deposit a release that fails: {fault}")
    if not (digest := report.facts["manifest_sha256"]):
        raise UsageError(f"{path} is neither an archive nor a snapshot")
    if not bag.is_archive(path):
        return _Release(_frozen_description(path, MARK + digest))
    metadata = _described(path)
    with bag.opened(path) as folder:
        cited = citation.read(folder / bag.CITATION)
    # The field of a deposit is for another registrar's DOI.
    doi = metadata.pop("doi") if zenodo.record_id(metadata.get("doi", "")) is not None else None
    if "license" in metadata:  # An archive may name a licence that Zenodo has renamed, or lacks.
        known = licenses.on_zenodo(licenses.identifier(metadata.pop("license"), bag.ZENODO))
        metadata |= {"license": known} if known else {}
    with failing_closed():
        wanted = Description(MARK + digest, metadata, citation.authors_of(cited, bag.CITATION))
    return _Release(wanted, doi, zenodo.md5_of(path) if path.is_file() else None)


def _frozen_description(folder: Path, mark: str) -> Description:
    """Describe a snapshot as its archive will, so that the draft needs no second description."""
    with suppress(LedgerError):  # The archive may get its metadata from elsewhere.
        part = inspection.of_release(folder)[0]
        if part.snapshot:
            day = part.records[-1].finished[:10]
            cited = citation.of(part.snapshot.metadata, part.snapshot, day, None, "[metadata]")
            return Description(mark, cited.to_zenodo(), cited.authors)
    return Description(mark)


def _described(archive: Path) -> dict[str, Any]:
    with bag.opened(archive) as folder:
        return dict(schemas.load(documents.read_bytes(folder / bag.ZENODO), "zenodo", bag.ZENODO))


def _draft(api: Zenodo, release: _Release, previous: int | None) -> Deposit:
    if release.doi:
        draft = _reserving(api, release.doi)
        if previous is not None and not draft.published:
            if api.get(previous).concept != draft.concept:
                raise UsageError(
                    f"the archive holds the DOI {draft.doi}, which is no version of {previous}: "
                    "reserve one with --reserve --new-version-of"
                )
        elif previous is not None and previous == draft.id:
            raise UsageError(f"the archive holds the DOI of {previous} itself: reserve a new one")
        return draft
    if previous is None:
        return api.find_or_create(release.description, release.md5)
    old = api.get(previous)
    if not old.published:
        raise UsageError(f"{previous} is a draft, and only a published record has new versions")
    done = api.find(release.description.mark, release.md5)
    if done and done.published and done.concept == old.concept and done.id > old.id:
        return done
    return api.new_version(old)


def _reserving(api: Zenodo, doi: str) -> Deposit:
    """Fetch the deposit that reserved a DOI. The same number on another server is a stranger's."""
    remedy = "reserve a DOI on this server with --reserve, and archive again with it"
    try:
        found = api.get(_number(doi))
    except RefusedError as error:
        raise UsageError(f"{doi} is not reserved here ({error}): {remedy}") from error
    if found.doi and found.doi.lower() != doi.lower():
        raise UsageError(f"the archive names {doi}, but this server gives {found.doi}: {remedy}")
    return found


def _reserved(api: Zenodo, draft: Deposit, release: _Release) -> Outcome:
    if draft.published:
        raise UsageError(f"it is published as {draft.doi}: give --new-version-of {draft.id}")
    # A later --reserve with less to say must not make the archive's description look unwritten.
    if release.description.metadata or not description.was_written_to(draft.id, draft.notes):
        draft = api.describe(draft, release.description)
    if not draft.doi:
        raise LedgerError(f"the server reserved no DOI for draft {draft.id}")
    advice = f"Put it in the archive with: ledger archive SNAPSHOT --doi {draft.doi} --out FILE"
    return _outcome(draft, None, None, f"Reserved {draft.doi} for draft {draft.id}.", advice)


def _outcome(found: Deposit, path: Path | None, md5: str | None, *lines: str) -> Outcome:
    page = found.links.get("html")
    page = page if isinstance(page, str) else None
    others = [file.name for file in found.files if file.md5 != md5]
    facts = {"id": found.id, "doi": found.doi, "published": found.published, "url": page}
    facts |= {"access": found.access.right, "embargo_date": found.access.until}
    more = [f"It also holds {', '.join(others)}." if others else None, page]
    upload = {"file": path and path.name, "md5": md5, "other_files": others}
    return Outcome([*lines, *filter(None, more)], {**facts, **upload})


def _choose(record: Deposit, name: str | None) -> zenodo.File:
    zips = [file for file in record.files if file.name.lower().endswith(".zip")]
    found = [file for file in record.files if file.name == name] if name else zips
    if len(found) != 1:
        held = ", ".join(file.name for file in record.files) or "no public file"
        raise UsageError(f"record {record.id} holds {held}: name its archive with --file")
    names.check_all([found[0].name], f"record {record.id}")
    if "/" in found[0].name or found[0].name.startswith("."):
        raise LedgerError(f"record {record.id}: {found[0].name!r} is not a plain file name")
    return found[0]
