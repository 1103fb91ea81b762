"""Gives the rows of a result to Arrow and pandas, which load only when they are asked for."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from ledger.errors import import_extra

_Rows = Sequence[Mapping[str, Any]]


def to_arrow(rows: _Rows, columns: Sequence[str] = ()) -> Any:
    """Give a `pyarrow.Table`. A column whose values share no type holds each as JSON text."""
    pyarrow = import_extra("pyarrow", "frames")

    def array(values: list[Any]) -> Any:
        try:
            return pyarrow.array(values)
        except (pyarrow.ArrowException, OverflowError):
            return pyarrow.array([v if v is None else json.dumps(v, default=str) for v in values])

    return pyarrow.table(
        {name: array(values) for name, values in _by_column(rows, columns).items()}
    )


def to_pandas(rows: _Rows, columns: Sequence[str] = ()) -> Any:
    """Give a `pandas.DataFrame`. Whole numbers stay exact in a column that has gaps."""
    pandas = import_extra("pandas", "frames")

    def series(values: list[Any]) -> Any:
        if {type(value) for value in values} == {int, type(None)}:
            fits = all(value is None or abs(value) < 2**63 for value in values)
            return pandas.Series(values, dtype="Int64" if fits else object)
        return pandas.Series(values)

    return pandas.DataFrame({n: series(values) for n, values in _by_column(rows, columns).items()})


def _by_column(rows: _Rows, columns: Sequence[str]) -> dict[str, list[Any]]:
    names = dict.fromkeys([*columns, *(name for row in rows for name in row)])
    return {name: [row.get(name) for row in rows] for name in names}
