"""A part's result as JSON and NumPy arrays in one archive, which is safe to read: no pickles.

A result is made of None, numbers, strings, bytes, lists, tuples, sets, dicts, arrays, DataFrames,
trees, and this package's dataclasses and named tuples.
"""

import dataclasses
import json
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from actr_parse.trees.node import Node, from_rows, to_rows

VERSION = 1
_PLAIN = {type(None), bool, int, float, str}
_SEQUENCES = {kind.__name__: kind for kind in (list, tuple, set, frozenset)}
_MAPPINGS = {"dict": dict, "Counter": Counter}


def write(value: Any, path: Path) -> None:
    arrays: list[np.ndarray] = []
    header = json.dumps({"version": VERSION, "value": _encode(value, arrays)})
    with path.open("wb") as stream:
        np.savez(stream, *arrays, header=np.frombuffer(header.encode(), np.uint8))


def read(path: Path) -> Any:
    """Raises on a damaged file (the archive has checksums) and on one of another version."""
    with path.open("rb") as stream, np.load(stream, allow_pickle=False) as arrays:
        header = json.loads(arrays["header"].tobytes())
        if header["version"] != VERSION:
            raise ValueError(f"version {header['version']}")
        return _decode(header["value"], arrays)


def _is_record(kind: Any) -> bool:
    named = dataclasses.is_dataclass(kind) or hasattr(kind, "_fields")
    return named and isinstance(kind, type) and kind.__module__.startswith("actr_parse.")


def _encode(value: Any, arrays: list[np.ndarray]) -> Any:
    """Itself if JSON has its type, and otherwise [the kind of thing, its contents]."""
    kind = type(value)
    if kind in _PLAIN:
        return value
    if kind is Node:
        return ["tree", to_rows(value)]
    if kind in _SEQUENCES.values():
        return [kind.__name__, [_encode(member, arrays) for member in value]]
    if kind in _MAPPINGS.values():
        return [kind.__name__, _encode(list(value.items()), arrays)]
    if kind is bytes:
        return ["bytes", value.hex()]
    if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
        arrays.append(np.asarray(value))
        return ["array" if kind is np.ndarray else "scalar", f"arr_{len(arrays) - 1}"]
    if _is_record(kind):
        names = getattr(kind, "_fields", None) or [f.name for f in dataclasses.fields(kind)]
        fields = [getattr(value, name) for name in names]
        return ["record", _encode([kind.__module__, kind.__name__, *fields], arrays)]
    if kind.__name__ == "DataFrame":
        columns = [(name, *_column(column)) for name, column in value.items()]
        return ["frame", _encode([(value.index.name, *_column(value.index)), *columns], arrays)]
    raise TypeError(f"A part's result cannot hold a {kind.__name__}.")


def _column(column: Any) -> tuple[Any, str]:
    """Its values and the name of their type. That of a category does not say all about it."""
    if column.dtype.name == "category":
        raise TypeError("A part's result cannot hold a categorical column.")
    numeric = isinstance(column.dtype, np.dtype) and not column.dtype.hasobject
    return column.to_numpy() if numeric else column.tolist(), column.dtype.name


def _decode(code: Any, arrays: Any) -> Any:
    if type(code) is not list:
        return code
    kind, contents = code
    if kind == "tree":
        return from_rows(contents)
    if kind in _SEQUENCES:
        return _SEQUENCES[kind]([_decode(member, arrays) for member in contents])
    if kind == "bytes":
        return bytes.fromhex(contents)
    if kind in ("array", "scalar"):
        return arrays[contents] if kind == "array" else arrays[contents][()]
    members = _decode(contents, arrays)
    if kind in _MAPPINGS:
        return _MAPPINGS[kind](dict(members))
    return _record(*members) if kind == "record" else _frame(*members)


def _record(module: str, name: str, *fields: Any) -> Any:
    kind = getattr(sys.modules[module], name)
    if not _is_record(kind):
        raise ValueError(f"{module}.{name} is not one of this package's records")
    return kind(*fields)


def _frame(index: tuple[Any, Any, str], *columns: tuple[Any, Any, str]) -> Any:
    import pandas as pd

    rows = pd.Index(index[1], index[2], name=index[0])
    return pd.DataFrame({name: pd.Series(data, rows, kind) for name, data, kind in columns}, rows)
