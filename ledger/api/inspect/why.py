"""Where a result, an object or a frozen number came from, as a tree."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from ledger import sql
from ledger.api.inspect.browsing import summary
from ledger.api.sources import Source, open_source
from ledger.output import text
from ledger.records import Record
from ledger.release import numbers
from ledger.release.location import PathLike
from ledger.release.snapshots import DESCRIPTION, Snapshot
from ledger.results import Result, Row, Section
from ledger.store import rows
from ledger.store.lineage import Lineage

MAX_DEPTH = 100


@dataclass
class Node:
    name: str
    digest: str | None = None
    record: int | None = None
    step: str | None = None
    summary: str = ""
    retracted: bool = False
    repeated: bool = False
    """If true, its inputs are left out, as they appear elsewhere in the tree or lie too deep."""
    inputs: list["Node"] = field(default_factory=list)


@dataclass(frozen=True)
class Tree(Result):
    root: Node

    def data(self) -> dict[str, Any]:
        return {"lineage": asdict(self.root)}

    def rows(self) -> Sequence[Row]:
        return [
            {"depth": len(branch) // 4} | {k: v for k, v in vars(node).items() if k != "inputs"}
            for branch, node in _branches(self.root)
        ]

    def sections(self) -> Sequence[Section]:
        return [Section(lines=[branch + _line(node) for branch, node in _branches(self.root)])]

    def to_markdown(self) -> str:
        return "\n".join(
            f"{'  ' * (len(branch) // 4)}- {text.for_markdown(_line(node))}"
            for branch, node in _branches(self.root)
        )


def why(
    target: str, *, release_dir: PathLike | None = None, ledger: PathLike | None = None
) -> Tree:
    """Trace a result, an object or a frozen number back to the raw inputs that it rests on."""
    with open_source(release_dir, ledger) as source:
        found = source.resolve_or_number(target)
        if isinstance(found, tuple):
            return Tree(_number(source, target, *found))
        return Tree(_node(source, found.label, found.digest, found.record, set(), 0))


def _node(
    source: Source, name: str, digest: str, record: Record | None, seen: set[int], depth: int
) -> Node:
    if record is None:
        return Node(name, digest, summary="no record made it")
    node = Node(name, digest, record.index, record.step)
    node.retracted = source.retraction(record) is not None
    node.repeated = record.index in seen or depth > MAX_DEPTH
    if not node.repeated:
        if record.inputs or record.kind != "ledger":  # An added file is shown in full each time.
            seen.add(record.index)
        node.summary = summary(source, record)
        node.inputs = _sources(source, record.inputs, seen, depth + 1)
    return node


def _sources(source: Source, files: Mapping[str, str], seen: set[int], depth: int) -> list[Node]:
    """Give a node for each file. One query finds all the makers, since there may be thousands."""
    makers = source.makers(list(files.values()))
    live, every = Lineage([m for m in makers if not source.retraction(m)]), Lineage(makers)
    nodes = []
    for name, digest in files.items():
        found = live.suppliers(name, digest) or every.suppliers(name, digest)
        nodes.append(_node(source, name, digest, found[0] if found else None, seen, depth))
    return nodes


def _number(source: Source, name: str, freeze: Record, frozen: numbers.Frozen) -> Node:
    query = next(number.sql for number in frozen.numbers if number.name == name)
    title = f"{name} = {numbers.brief(frozen.values[name])}"
    node = Node(title, None, freeze.index, freeze.step, " ".join(query.split()))
    selected = set(Snapshot.parse(source.read(freeze.outputs[DESCRIPTION])).records)
    own, seen = {table.name.lower(): table.sha256 for table in frozen.tables}, set[int]()
    for table in sql.mentioned(query, {*own, *source.tables.layout}):
        if table in own:
            node.inputs += _sources(source, {f"table {table}": own[table]}, seen, 1)
        elif table in rows.HISTORY:
            node.inputs.append(Node(f"table {table}", summary="the log itself"))
        else:
            found = source.tables.look_up(f"select distinct record from {table} order by 1")
            used = [source.record(row["record"]) for row in found if row["record"] in selected]
            children = [
                _node(source, next(iter(source.results(r)), r.label), r.digest, r, seen, 2)
                for r in used
            ]
            detail = f"rows from {text.count(len(used), 'record')}"
            node.inputs.append(Node(f"table {table}", summary=detail, inputs=children))
    node.inputs.sort(key=lambda child: child.name)
    return node


def _line(node: Node) -> str:
    origin = [node.digest[:12]] if node.digest else []
    origin += [f"@{node.record} {node.step}"] if node.step else []
    name = f"RETRACTED {node.name}" if node.retracted else node.name
    place = f"[{', '.join(origin)}]" if origin else ""
    return " ".join(filter(None, [name, place, "…" if node.repeated else node.summary]))


def _branches(node: Node, branch: str = "", indent: str = "") -> Iterator[tuple[str, Node]]:
    yield branch, node
    for child in node.inputs:
        fork, rail = ("└── ", "    ") if child is node.inputs[-1] else ("├── ", "│   ")
        yield from _branches(child, indent + fork, indent + rail)
