"""`ledger reproduce`: every frozen number, recomputed from the signed records."""

import re
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ledger import records
from ledger.api.audit import verify
from ledger.api.audit.reports import Signer, Verification
from ledger.checks import Check, Status, from_error
from ledger.disk import documents
from ledger.disk.files import existing
from ledger.errors import LedgerError, UsageError
from ledger.output import text
from ledger.release import numbers, snapshots
from ledger.release.location import PathLike
from ledger.results import Row, Section
from ledger.store.lineage import Lineage
from verifier.engine import recomputing
from verifier.integrity import demands
from verifier.integrity.inspection import Part

_DIGITS = ("Zero", "One", "Two", "Three", "Four", "Five", "Six", "Seven", "Eight", "Nine")


@dataclass(frozen=True)
class Reproduction(Verification):
    numbers: Sequence[Row] = ()

    def data(self) -> dict[str, Any]:
        return super().data() | {"numbers": [dict(number) for number in self.numbers]}

    def rows(self) -> Sequence[Row]:
        shown = ("name", "frozen", "recomputed", "matches", "unit", "printed", "description")
        return [{key: number.get(key) for key in shown} for number in self.numbers]

    def sections(self) -> Sequence[Section]:
        shown = ["name", "frozen", "recomputed", "matches"]
        shown += [key for key in ("unit", "printed") if any(n.get(key) for n in self.numbers)]
        rows = [{key: numbers.brief(number.get(key)) for key in shown} for number in self.numbers]
        return [Section(rows=rows), self.verdict()]

    def to_latex(self) -> str:
        """One macro for each number. Refused unless every one of them was reproduced."""
        if not self.passed:
            fault = (self.errors or self.messages(Status.SKIPPED))[0]
            raise LedgerError(f"no macros are written from a release that does not pass: {fault}")
        macros: dict[str, Row] = {}
        for number in self.numbers:
            other = macros.setdefault(_macro_name(number["name"]), number)
            if other is not number:
                raise LedgerError(f"{other['name']} and {number['name']} would be one LaTeX macro")
        return "\n".join(
            f"\\newcommand{{\\{macro}}}{{{_latex(number['frozen'], number.get('digits'))}}}"
            for macro, number in macros.items()
        )


def reproduce(
    release_dir: PathLike | None = None,
    *,
    manifest: PathLike | None = None,
    trust: PathLike | Sequence[PathLike] | None = None,
    ledger: PathLike | None = None,
) -> Reproduction:
    """Check a release's digests and signatures, then recompute its numbers. No producer runs."""
    target = verify.default_target(ledger) if release_dir is None else existing(release_dir)
    signers, report = list[Signer](), list[dict[str, Any]]()
    with verify.inspected(target, None if manifest is None else existing(manifest)) as parts:
        if not parts:
            raise UsageError(f"{target} is not a release, and holds no frozen numbers")
        checks = [check for part in parts for check in part.checks]
        checks += demands.check_signers(parts, demands.read_trust(trust), signers)
        for part in (part for part in parts if part.records and not part.proof):
            try:
                found, rows = _recompute(part)
            except LedgerError as error:
                found, rows = [from_error(part.subject, "number", error)], []
            checks += found
            report += rows
        if parts[0].is_benchmark:
            from ledger.api.programs import pqid

            return pqid.reproduce(parts[0], checks, signers)
        versions = verify.versions(parts, full=True)
    if not report and not any(check.status is Status.FAILED for check in checks):
        checks.append(Check(str(target), "number", Status.SKIPPED, "it has no frozen numbers"))
    level = f"{text.count(len(report), 'number')} recomputed"
    made_with = replace(versions, run_type="canonical_reproduction")
    return Reproduction(
        str(target), level, checks, list(dict.fromkeys(signers)), {}, made_with, report
    )


def _recompute(part: Part) -> tuple[list[Check], list[dict[str, Any]]]:
    lineage = Lineage(part.records)
    freezes = [record for record in lineage.live if record.step == records.FREEZE]
    if not freezes:
        return [], []
    # The copy that people read. If it is not the signed one, that has already failed.
    copy = documents.read_bytes(part.objects.folder / snapshots.NUMBERS) if part.snapshot else None
    with tempfile.TemporaryDirectory(prefix="ledger-") as scratch:
        return recomputing.check_freeze(freezes[-1], lineage, part.objects, Path(scratch), copy)


def _macro_name(name: str) -> str:
    """TeX allows only letters. The prefix keeps clear of commands that exist."""
    words = re.findall("[A-Za-z]+|[0-9]", name)
    return "ledger" + "".join(
        _DIGITS[int(w)] if w.isdigit() else w[0].upper() + w[1:] for w in words
    )


def _latex(value: Any, digits: int | None) -> str:
    if isinstance(value, dict):
        lines = [
            # The braces stop a cell that starts with [ or * from being read as an option of \\.
            " & ".join(f"{{{_latex(cell, digits)}}}" for cell in row) + r" \\"
            for row in (value["columns"], *value["rows"])
        ]
        start = f"\\begin{{tabular}}{{{'l' * len(value['columns'])}}}"
        return "\n".join([start, lines[0] + r" \hline", *lines[1:], r"\end{tabular}"])
    if type(value) not in (int, float):
        return "" if value is None else text.for_latex(str(value))
    printed = f"{value:.{digits}f}" if digits is not None and type(value) is float else repr(value)
    mantissa, _, exponent = printed.partition("e")
    power = f"\\times 10^{{{int(exponent)}}}" if exponent else ""
    return f"\\ensuremath{{{mantissa}{power}}}"
