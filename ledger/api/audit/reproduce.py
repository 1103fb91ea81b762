"""`ledger reproduce` reports every frozen number, as recomputed from the signed records."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from ledger.api.audit import verify
from ledger.api.audit.reports import Verification
from ledger.api.registry import kinds
from ledger.checks import Status
from ledger.disk.files import existing
from ledger.errors import LedgerError
from ledger.output import text
from ledger.release import numbers
from ledger.release.location import PathLike
from ledger.results import Row, Section
from verifier.engine import verdict
from verifier.integrity.demands import Demands, read_trust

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
        """Write one macro for each number, but only if every one of them was reproduced."""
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
    other = None if manifest is None else existing(manifest)
    request = verdict.Request(kinds, demands=Demands(read_trust(trust)), manifest=other)
    found = verdict.reproduce(target, request)
    level = f"{text.count(len(found.numbers), 'number')} recomputed"
    made_with = replace(verify.versions(found.parts, full=True), run_type="canonical_reproduction")
    report = Reproduction(
        str(target), level, found.checks, found.signers, {}, made_with, found.numbers
    )
    if foreign := verdict.checkout(found.parts[0], kinds):
        form, checkout = foreign
        return form.reproduce(checkout, replace(report, facts=verify.manifest_facts(found.parts)))
    return report


def _macro_name(name: str) -> str:
    """Spell a name in letters, as TeX demands, with a prefix that no existing command has."""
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
