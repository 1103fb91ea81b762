"""Where a result, an object or a frozen number came from, as a tree."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from ledger import records
from ledger.api.inspect import rating
from ledger.api.inspect.browsing import summary
from ledger.api.sources import Source, open_source
from ledger.checks import Standing
from ledger.output import text
from ledger.records import Record
from ledger.release import numbers
from ledger.release.location import PathLike
from ledger.results import Result, Row, Section
from ledger.store.lineage import Lineage
from verifier.engine.links import Link
from verifier.engine.recomputing import Recomputed
from verifier.engine.standing import Standings

MAX_DEPTH = 25
"""A longer chain goes on in a further tree, since neither screens nor JSON readers nest deeply."""


@dataclass
class Node:
    name: str
    digest: str | None = None
    record: int | None = None
    step: str | None = None
    summary: str = ""
    retracted: bool = False
    repeated: bool = False
    """If true, its inputs are left out here, as they appear in another place."""
    inputs: list["Node"] = field(default_factory=list)
    standing: str | None = None
    weakest_link: str | None = None
    continued: bool = False
    """If true, that other place is a further tree, which starts with this node."""


@dataclass(frozen=True)
class Tree(Result):
    root: Node
    continuations: Sequence[Node] = ()

    def data(self) -> dict[str, Any]:
        further = [asdict(node) for node in self.continuations]
        rated = {"standing": self.root.standing, "weakest_link": self.root.weakest_link}
        return {"lineage": asdict(self.root), "continuations": further} | rated

    def rows(self) -> Sequence[Row]:
        starts, found = dict[int | None, int](), []
        for top in (self.root, *self.continuations):
            start = 0 if top is self.root else starts[top.record]
            for branch, node in _branches(top):
                depth = start + len(branch) // 4
                if node.continued:
                    starts[node.record] = depth
                own = {key: value for key, value in vars(node).items() if key != "inputs"}
                found.append({"depth": depth} | own)
        return found

    def sections(self) -> Sequence[Section]:
        trees = [
            Section(lines=[branch + _line(node) for branch, node in _branches(top)])
            for top in (self.root, *self.continuations)
        ]
        return [*trees, Section(lines=[self._closing()])]

    def to_markdown(self) -> str:
        listed = "\n".join(
            f"{'  ' * (len(branch) // 4)}- {text.for_markdown(_line(node))}"
            for top in (self.root, *self.continuations)
            for branch, node in _branches(top)
        )
        return f"{listed}\n\n{text.for_markdown(self._closing())}"

    def _closing(self) -> str:
        return (
            f"Standing: {self.root.standing} (weakest link: {self.root.weakest_link}). "
            "This command checks no result and replays no step; verify does."
        )


def why(
    target: str, *, release_dir: PathLike | None = None, ledger: PathLike | None = None
) -> Tree:
    """Trace a result, an object or a frozen number back to the raw inputs that it rests on."""
    with open_source(release_dir, ledger) as source:
        found = source.resolve_or_number(target)
        if isinstance(found, tuple):
            case = rating.whole_case(source, target)
            number, standings = rating.of_number(case, found[0], target)
            tracer = _Tracer(source, case.lineage, standings)
            root = tracer.number(number, found[0])
        else:
            case = rating.case_around(source, found)
            rated = rating.of_target(case, found)
            tracer = _Tracer(source, case.lineage, rated.standings)
            root = tracer.node(found.label, found.digest, found.record, 0)
            _rate(root, rated.link)
        return Tree(root, tracer.continuations())


class _Tracer:
    def __init__(self, source: Source, lineage: Lineage, standings: Standings) -> None:
        self._source, self._lineage, self._standings = source, lineage, standings
        self._retracted = Lineage([r for r in lineage.history if r.digest in lineage.retractions])
        self._seen: set[int] = set()
        self._postponed: list[tuple[str, str, Record]] = []

    def number(self, found: Recomputed, freeze: Record) -> Node:
        title = f"{found.number.name} = {numbers.brief(found.frozen)}"
        node = Node(title, None, freeze.index, freeze.step, " ".join(found.number.sql.split()))
        read = found.reading
        node.inputs += [self._file(f"table {n}", d, None, 1) for n, d in read.files.items()]
        node.inputs += [Node(f"table {name}", summary="the log itself") for name in read.history]
        for table, used in read.rows.items():
            children = [self.node(self._name(r), r.digest, r, 2) for r in used]
            detail = f"rows from {text.count(len(used), 'record')}"
            node.inputs.append(Node(f"table {table}", summary=detail, inputs=children))
        node.inputs.sort(key=lambda child: child.name)
        return _rate(node, found.link)

    def node(self, name: str, digest: str, record: Record, depth: int) -> Node:
        node = Node(name, digest, record.index, record.step)
        node.retracted = record.digest in self._lineage.retractions
        if digest == record.digest:
            _rate(node, self._standings.of_record(record))
        else:
            _rate(node, self._standings.of_output(record, name, digest))
        node.repeated = record.index in self._seen
        if node.repeated:
            return node
        if record.step != records.ADD:  # An added file is shown in full each time.
            self._seen.add(record.index)
        if depth >= MAX_DEPTH and record.inputs:
            node.repeated = node.continued = True
            self._postponed.append((name, digest, record))
            return node
        node.summary = summary(self._source, record)
        node.inputs = [self._file(*file, record, depth + 1) for file in record.inputs.items()]
        return node

    def continuations(self) -> list[Node]:
        """Trace on from each place where a tree grew too deep."""
        found = []
        while self._postponed:
            name, digest, record = self._postponed.pop(0)
            self._seen.remove(record.index)
            found.append(self.node(name, digest, record, 0))
        return found

    def _name(self, record: Record) -> str:
        profile = self._standings.profiles.get(record.index)
        return profile.name if profile else record.label

    def _file(self, name: str, digest: str, reader: Record | None, depth: int) -> Node:
        makers = self._standings.suppliers(name, digest, reader)
        makers = makers or list(self._lineage.suppliers(name, digest))
        makers = makers or list(self._retracted.suppliers(name, digest))
        if not makers:
            return Node(name, digest, summary="no record made it")
        # Of several runs that gave the same bytes, the last is the one that the author kept.
        maker = makers[0] if makers[0].step == records.ADD else makers[-1]
        return self.node(name, digest, maker, depth)


def _rate(node: Node, link: Link) -> Node:
    node.standing, node.weakest_link = link.standing.value, str(link)
    return node


def _line(node: Node) -> str:
    origin = [node.digest[:12]] if node.digest else []
    origin += [f"@{node.record} {node.step}"] if node.step else []
    name = f"RETRACTED {node.name}" if node.retracted else node.name
    place = f"[{', '.join(origin)}]" if origin else ""
    elsewhere = "… continued below" if node.continued else "…"
    is_rated = node.standing == Standing.UNSOUND or (node.standing and node.step != records.ADD)
    standing = f"({node.standing})" if is_rated and not node.repeated else ""
    parts = [name, place, elsewhere if node.repeated else node.summary, standing]
    return " ".join(filter(None, parts))


def _branches(node: Node, branch: str = "", indent: str = "") -> Iterator[tuple[str, Node]]:
    yield branch, node
    for child in node.inputs:
        fork, rail = ("└── ", "    ") if child is node.inputs[-1] else ("├── ", "│   ")
        yield from _branches(child, indent + fork, indent + rail)
