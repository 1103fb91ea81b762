"""What every public function returns: a value that prints well and gives JSON, Markdown and rows.

A result states its content once, as plain text and rows. Escaping for each format happens here.
"""

import csv
import io
import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from ledger.output import frames, text
from ledger.versions import Versions

Row = Mapping[str, Any]


@dataclass(frozen=True)
class Section:
    """A part of a report has a heading, then lines of text, then a table. Each is optional."""

    title: str = ""
    lines: Sequence[str] = ()
    rows: Sequence[Row] = ()


class Result(ABC):
    @abstractmethod
    def data(self) -> dict[str, Any]:
        """Give the content of the JSON report, without the versions that `to_dict` adds."""

    @abstractmethod
    def rows(self) -> Sequence[Row]:
        """Give the result as one table, fit for CSV or a data frame."""

    def sections(self) -> Sequence[Section]:
        """Give the result in the form in which a person reads it."""
        return [Section(rows=self.rows())]

    def asides(self, form: str) -> Sequence[str]:
        """Give the lines that go to stderr, which a person sees even if a script takes the rest."""
        return ()

    def versions(self) -> Versions:
        return Versions()

    @property
    def exit_code(self) -> int:
        return 0

    def to_dict(self) -> dict[str, Any]:
        return asdict(self.versions()) | self.data()

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=2, sort_keys=True, allow_nan=False)

    def to_markdown(self) -> str:
        blocks = []
        for section in self.sections():
            if section.title:
                blocks.append(f"## {text.for_markdown(section.title)}")
            blocks.append("  \n".join(map(text.for_markdown, section.lines)))
            blocks.append(_table(section.rows, text.for_markdown, "github"))
        return "\n\n".join(filter(None, blocks))

    def to_csv(self) -> str:
        rows = self.rows()
        columns = _columns(rows)
        output = io.StringIO()
        writer = csv.writer(output, lineterminator="\n")
        writer.writerow(map(text.for_spreadsheet, columns))
        writer.writerows([_cell(row.get(c), text.for_spreadsheet) for c in columns] for row in rows)
        return output.getvalue().removesuffix("\n")

    def to_arrow(self) -> Any:
        """Give the rows as a pyarrow table."""
        return frames.to_arrow(self.rows())

    def to_pandas(self) -> Any:
        """Give the rows as a pandas data frame."""
        return frames.to_pandas(self.rows())

    def __str__(self) -> str:
        blocks = []
        for section in self.sections():
            lines = map(text.for_terminal, [section.title, *section.lines])
            table = _table(section.rows, text.for_terminal, "simple")
            blocks.append("\n".join(filter(None, [*lines, table])))
        return "\n\n".join(filter(None, blocks))

    def _repr_markdown_(self) -> str:
        return self.to_markdown()


@dataclass(frozen=True)
class Outcome(Result):
    """The result of a command that did one thing: a few lines to read, and facts for scripts."""

    lines: Sequence[str]
    facts: Mapping[str, Any]

    def data(self) -> dict[str, Any]:
        return dict(self.facts)

    def rows(self) -> Sequence[Row]:
        return [self.facts]

    def sections(self) -> Sequence[Section]:
        return [Section(lines=self.lines)]

    def asides(self, form: str) -> Sequence[str]:
        return [f"warning: {warning}" for warning in self.facts.get("warnings", ())]


@dataclass(frozen=True)
class Listing(Result):
    """A result that is a list of rows. Its JSON report holds them under the name `key`."""

    key: str
    items: Sequence[Row]

    def data(self) -> dict[str, Any]:
        return {self.key: [dict(row) for row in self.items]}

    def rows(self) -> Sequence[Row]:
        return self.items

    def sections(self) -> Sequence[Section]:
        return [Section(rows=self.items) if self.items else Section(lines=[f"No {self.key}."])]


def _columns(rows: Sequence[Row]) -> list[str]:
    return list(dict.fromkeys(column for row in rows for column in row))


def _cell(value: Any, escape: Callable[[str], str]) -> str:
    if value is None:
        return ""
    if isinstance(value, bool | int | float):
        return json.dumps(value)
    return escape(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


def _table(rows: Sequence[Row], escape: Callable[[str], str], style: str) -> str:
    if not rows:
        return ""
    from tabulate import tabulate

    columns = _columns(rows)
    cells = [[_cell(row.get(column), escape) for column in columns] for row in rows]
    return tabulate(cells, [escape(c) for c in columns], tablefmt=style, disable_numparse=True)
