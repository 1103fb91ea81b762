"""Holds a manuscript against a release: its typed numbers, its macros and its figures.

It fails on a value that an earlier freeze gave, on a macro that is not defined as the release would
define it, and on a figure that is not the release's. A near miss is a warning. A number without
evidence is only listed, since every paper also prints settings and other people's results.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import PurePosixPath
from typing import Any

from ledger import records
from ledger.checks import Check, Status
from ledger.disk import names
from ledger.output.text import count
from ledger.release import macros, snapshots
from ledger.release.manuscripts.contents import Image, Manuscript, Place
from ledger.release.snapshots import Snapshot
from ledger.results import Row
from ledger.store.lineage import Lineage
from verifier.integrity.inspection import Part
from verifier.numbers import mentions, quantities, typed_numbers
from verifier.numbers.typed_numbers import Finding, Item

CHECK = "manuscript"
_STATUSES = {
    Finding.STALE: Status.FAILED,
    Finding.OUTDATED: Status.FAILED,
    Finding.CHANGED: Status.FAILED,
    Finding.NEAR_MISS: Status.WARNING,
    Finding.UNCHECKED: Status.SKIPPED,
}


@dataclass(frozen=True)
class Picture:
    """A file of the release that a manuscript may show."""

    name: str
    file: str
    sha256: str
    earlier: frozenset[str]
    is_declared: bool
    """Whether the suite lists it as a figure, and it is not merely the output of a step."""


@dataclass(frozen=True)
class Claims:
    """What a release gives a manuscript to print, and what its earlier freezes gave."""

    numbers: Sequence[Row]
    earlier: Sequence[Mapping[str, Any]] = ()
    pictures: Sequence[Picture] = ()
    unknown_freezes: int = 0
    """So many earlier freezes are in the log without their values being in the release."""


def claims_of(parts: Sequence[Part], numbers: Sequence[Row]) -> Claims:
    earlier, pictures, unknown = [], list[Picture](), 0
    for part in parts:
        lineage = Lineage(part.records)
        freezes = [record for record in lineage.live if record.step == records.FREEZE]
        if not freezes or part.proof:
            continue
        digest = freezes[-1].outputs[snapshots.DESCRIPTION]
        snapshot = part.snapshot or Snapshot.parse(part.objects.read(digest))
        earlier += [freeze.values for freeze in snapshot.earlier]
        told = {freeze.record for freeze in snapshot.earlier}
        unknown += sum(record.index not in told for record in freezes[:-1])
        pictures += _pictures(snapshot, part.records)
    return Claims(numbers, earlier, pictures, unknown)


def check(manuscripts: Sequence[Manuscript], claims: Claims) -> tuple[list[Check], list[Item]]:
    """Judge a paper, which may be several manuscripts, such as a text and its supplement."""
    items = [item for paper in manuscripts for item in _macros(paper, claims)]
    items += _typed(manuscripts, claims, {item.number for item in items if item.number})
    for paper in manuscripts:
        items += _figures(paper, claims.pictures)
        items += [
            Item(place, name, None, Finding.UNCHECKED, "it is included, and was not found")
            for place, name in paper.unread
        ]
    items.sort(key=lambda item: (item.place.file, item.place.line))
    subject, seen = str(manuscripts[0].path), {item.number for item in items}
    items += [
        Item(Place(subject, 0), "", row["name"], Finding.NOT_PRINTED)
        for row in claims.numbers
        if row["name"] not in seen
    ]
    checks = [
        Check(str(item.place), CHECK, _STATUSES[item.status], _message(item))
        for item in items
        if item.status in _STATUSES
    ]
    return [*checks, *_scope(manuscripts, claims), _summary(subject, items, claims)], items


def _typed(papers: Sequence[Manuscript], claims: Claims, by_macro: set[str]) -> Iterator[Item]:
    rows = {row["name"]: row for row in claims.numbers}
    values = {name: row["frozen"] for name, row in rows.items()}
    current = [q for name in rows for q in quantities.of_number(rows[name], values[name], values)]
    earlier = [
        quantity
        for old in claims.earlier
        for name, value in old.items()
        for quantity in quantities.of_number(
            rows.get(name, {"name": name}), value, {**values, **old}
        )
    ]

    def is_known(size: Decimal) -> bool:
        half_unit = 10.0 ** int(size.as_tuple().exponent) / 2
        return any(abs(abs(q.value) - float(size)) <= half_unit for q in (*current, *earlier))

    found = [mention for paper in papers for mention in mentions.find(paper.passages, is_known)]
    return typed_numbers.judge(found, current, earlier, by_macro)


def _macros(paper: Manuscript, claims: Claims) -> Iterator[Item]:
    """Prove that each macro is defined as `reproduce` would define it now."""
    printed = macros.lay_out(claims.numbers)
    uncertainties = {row["name"]: row.get("style", {}).get("uncertainty") for row in claims.numbers}
    for language in sorted({macro.language for macro in (*paper.uses, *paper.definitions)}):
        form, is_current = macros.LANGUAGES[language], dict[str, bool]()
        owners = {form.name(name): name for name in printed}
        remedy = f"write the file again with reproduce --format {language}"
        # Quarto's file also holds the author's own variables, which no prefix tells from ours.
        is_ours, used = language != "quarto", {use.name for use in paper.uses}
        for macro in paper.definitions:
            if name := owners.get(macro.name):
                expected = form.spell(printed[name])
                fits = "".join(macro.body.split()) == "".join(expected.split())
                is_current[macro.name] = is_current.get(macro.name, True) and fits
                detail = f"it is not {_brief(expected)}; {remedy}"
            else:
                fits = not (is_ours and macro.name in used)
                detail = f"the release has no number for {macro.name}; {remedy}"
            if not fits:
                yield Item(macro.place, _brief(macro.body), name, Finding.OUTDATED, detail)
        defined = {macro.name for macro in paper.definitions}
        for use in paper.uses:
            name = owners.get(use.name)
            if name and is_current.get(use.name):
                for shown in filter(None, [name, uncertainties[name]]):
                    yield Item(use.place, use.name, shown, Finding.AGREES)
            elif name and use.name in defined:
                yield Item(use.place, use.name, name, Finding.OUTDATED, "its definition is old")
            elif (name or is_ours) and use.name not in defined:
                status = Finding.OUTDATED if is_current else Finding.UNCHECKED
                yield Item(use.place, use.name, name, status, f"it is not defined; {remedy}")


def _pictures(snapshot: Snapshot, history: Sequence[records.Record]) -> list[Picture]:
    versions: dict[str, set[str]] = {}
    latest, selected = dict[str, str](), set(snapshot.records)
    for record in history[: snapshot.log_size]:
        for name, digest in record.outputs.items():
            versions.setdefault(name, set()).add(digest)
            if record.index in selected:
                latest[name] = digest
    found = []
    for figure in snapshot.figures:
        old = {freeze.figures.get(figure.name, "") for freeze in snapshot.earlier}
        old.update(*(digests for digests in versions.values() if figure.sha256 in digests))
        found.append(Picture(figure.name, figure.file, figure.sha256, frozenset(old), True))
    return found + [Picture(n, n, d, frozenset(versions[n]), False) for n, d in latest.items()]


def _figures(paper: Manuscript, pictures: Sequence[Picture]) -> Iterator[Item]:
    """Prove that each image which is, or is named as, a file of the release has its bytes."""
    shown = {image.sha256 for image in paper.images}
    for image in paper.images:
        same = [picture for picture in pictures if picture.sha256 == image.sha256]
        meant = [p for p in pictures if image.sha256 in p.earlier or _is_named_as(image, p, shown)]
        if same:
            yield Item(image.place, image.path, same[0].name, Finding.AGREES, "a figure")
        elif meant and image.sha256 is None:
            detail = "the figure's file was not found"
            yield Item(image.place, image.path, meant[0].name, Finding.UNCHECKED, detail)
        elif meant:
            fault = "an earlier version of" if image.sha256 in meant[0].earlier else "not"
            detail = f"it is {fault} the release's {meant[0].file}"
            yield Item(image.place, image.path, meant[0].name, Finding.CHANGED, detail)
        else:
            yield Item(image.place, image.path, None, Finding.NO_EVIDENCE, "a figure")


def _is_named_as(image: Image, picture: Picture, shown: set[str | None]) -> bool:
    def parts(path: str) -> list[str]:
        return [part for part in PurePosixPath(names.normalise(path)).parts if part != ".."]

    written, recorded = parts(image.path), parts(picture.file)
    if not written or not recorded:
        return False
    if image.sha256 is None and "." not in written[-1]:  # LaTeX adds the suffix itself.
        recorded[-1] = PurePosixPath(recorded[-1]).stem
    if picture.is_declared and picture.sha256 not in shown:  # It may have been copied elsewhere.
        return written[-1] == recorded[-1]
    shared = min(len(written), len(recorded))
    return written[-shared:] == recorded[-shared:]


def _scope(papers: Sequence[Manuscript], claims: Claims) -> Iterator[Check]:
    """Say what could not be looked for."""
    for paper in papers:
        if not paper.uses and not any(c.isalnum() for p in paper.passages for c in p.text):
            yield Check(str(paper.path), CHECK, Status.SKIPPED, "it has no text that can be read")
        if not paper.shows_images and any(picture.is_declared for picture in claims.pictures):
            detail = "figures are compared only in a manuscript's source or in a .docx file"
            yield Check(str(paper.path), CHECK, Status.NOT_APPLICABLE, detail)
    if claims.unknown_freezes:
        detail = (
            f"the release lacks the values of {count(claims.unknown_freezes, 'earlier freeze')}, "
            "so a stale number can show only as a near miss or as one without evidence"
        )
        yield Check(str(papers[0].path), CHECK, Status.WARNING, detail)


def _summary(subject: str, items: Sequence[Item], claims: Claims) -> Check:
    agreeing = {item.number for item in items if item.status is Finding.AGREES}
    found = sum(row["name"] in agreeing for row in claims.numbers)
    unsupported = Counter(item.status for item in items)[Finding.NO_EVIDENCE]
    detail = (
        f"it prints {found:,} of the {count(len(claims.numbers), 'frozen number')} as frozen, "
        f"and {count(unsupported, 'number or figure', 'numbers or figures')} without evidence"
    )
    return Check(subject, CHECK, Status.OK if found else Status.WARNING, detail)


def _message(item: Item) -> str:
    named = f" ({item.number})" if item.number else ""
    return f"{item.status.replace('_', ' ')}: {item.text}{named}: {item.detail}"


def _brief(body: str) -> str:
    line = " ".join(body.split())
    return line if len(line) <= 60 else f"{line[:57]}..."
