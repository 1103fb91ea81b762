"""The rules on what a query may say, which are applied to DuckDB's own syntax tree of it."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ledger.errors import LedgerError

Node = dict[str, Any]

_PURE_TABLE_FUNCTIONS = {"range", "generate_series", "unnest", "json_each", "json_tree"}
_CATALOGUES = ("duckdb_", "pg_", "sqlite_", "pragma_")
_BARE_CLOCKS = re.compile(r"current_(date|time|timestamp)|local(time|timestamp)")
_ABOUT_THE_SESSION = re.compile(r"current_.*|pg_.*|ag[eo]|version|get_block_size|.*serialize_.*")


def parse(connection: Any, query: str) -> Node:
    [(serialised,)] = connection.execute("select json_serialize_sql(?)", [query]).fetchall()
    parsed = json.loads(serialised)
    if parsed["error"] and parsed["error_type"] == "parser":
        raise LedgerError(f"the query is not SQL: {parsed['error_message']}")
    if parsed["error"] or len(parsed["statements"]) != 1:
        raise LedgerError("a query is one SELECT statement")
    node: Node = parsed["statements"][0]["node"]
    return node


def volatile_functions(connection: Any) -> set[str]:
    query = """select function_name from duckdb_functions() group by all
               having bool_and(stability <> 'CONSISTENT')"""
    return {name for (name,) in connection.sql(query).fetchall()} - {"error"}


def require_repeatable(tree: Node, volatile: set[str], tables: Iterable[str]) -> None:
    """Refuse whatever could depend on the time, on chance or on the machine."""
    nodes = list(_walk(tree))
    known = {name.lower() for name in tables}
    known |= {cte["key"].lower() for n in nodes for cte in n.get("cte_map", {}).get("map", ())}
    for node in nodes:
        name = node.get("function_name", "").lower()
        if node.get("class") == "COLUMN_REF" and _BARE_CLOCKS.fullmatch(
            column := node["column_names"][0].lower()
        ):
            _refuse(column)
        if name in volatile or _ABOUT_THE_SESSION.fullmatch(name):
            _refuse(f"{name}()")
        if node.get("sample") or node.get("type") == "SHOW_REF":
            _refuse("a sample" if node.get("sample") else "SHOW or DESCRIBE")
        if node.get("type") == "TABLE_FUNCTION":
            function = node["function"].get("function_name", "").lower()
            if function not in _PURE_TABLE_FUNCTIONS:
                _refuse(f"{function}()")
        if node.get("type") == "BASE_TABLE":
            table = node["table_name"].lower()
            if node["schema_name"] or table not in known or table.startswith(_CATALOGUES):
                raise LedgerError(f"there is no table {node['table_name']!r} in the evidence")


def tables_named(tree: Node, tables: Iterable[str]) -> list[str]:
    """List those of the tables that a query selects from, in lower case."""
    named = {n["table_name"].lower() for n in _walk(tree) if n.get("type") == "BASE_TABLE"}
    return sorted(named & {name.lower() for name in tables})


def is_ordered(tree: Node) -> bool:
    return any(modifier["type"] == "ORDER_MODIFIER" for modifier in tree["modifiers"])


def reads_table(value: Any, ctes: Mapping[str, bool]) -> bool:
    """Tell whether a query reaches a real table. `ctes` says so for each named subquery."""
    if isinstance(value, list):
        return any(reads_table(item, ctes) for item in value)
    if not isinstance(value, dict):
        return False
    if value.get("type") == "BASE_TABLE":
        return ctes.get(value["table_name"].lower(), True)
    scope = {**ctes, value.get("cte_name", "").lower(): False}  # A recursive one names itself.
    for cte in value.get("cte_map", {}).get("map", ()):
        scope[cte["key"].lower()] = reads_table(cte["value"], scope)
    return any(reads_table(item, scope) for key, item in value.items() if key != "cte_map")


def is_constant(tree: Node) -> bool:
    """Tell whether a query selects only literals, whatever tables it names."""
    if tree["type"] != "SELECT_NODE":
        return False
    return not any(
        node.get("class") in ("COLUMN_REF", "STAR", "SUBQUERY", "WINDOW", "POSITIONAL_REFERENCE")
        or node.get("function_name", "").lower() in ("count", "count_star", "sum")
        for node in _walk(tree["select_list"])
    )


def _refuse(what: str) -> None:
    raise LedgerError(f"a frozen number depends on the evidence alone, so it cannot use {what}")


def _walk(value: Any) -> Iterator[Node]:
    pending = [value]
    while pending:
        item = pending.pop()
        if isinstance(item, dict):
            yield item
            pending += item.values()
        elif isinstance(item, list):
            pending += item
