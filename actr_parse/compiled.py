"""How functions are compiled by numba, and kept on disk between runs."""

import hashlib
import re
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

from numba import njit
from numba.extending import overload, register_jitable

_OPTIONS = {"error_model": "numpy", "no_cfunc_wrapper": True}
_IMPORT = re.compile(r"^from (actr_parse[\w.]*) import (.*)", re.MULTILINE)


def compiled(
    function: Callable[..., Any] | None = None, makes_arrays: bool = True, **options: Any
) -> Any:
    """For what Python calls. If it makes no arrays it needs no reference counts, as `inner`.

    numba's cache notices a change only to the function's own file, though the machine code also
    holds imported functions and constants. So the name that it is filed under covers those too.
    """
    if function is None:
        return partial(compiled, makes_arrays=makes_arrays, **options)
    function.__qualname__ += f"_{source_digest(function.__module__)}"
    return njit(function, cache=True, _nrt=makes_arrays, **_OPTIONS, **options)


def inner(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """For what only compiled code calls, and what neither makes nor returns an array.

    It keeps no reference counts, which cost more than the work where a tuple of arrays is passed.
    """
    if function is None:
        return partial(inner, **options)
    return register_jitable(_nrt=False, error_model="numpy", **options)(function)


def by_first_argument(functions: dict[type, Callable[..., Any]]) -> Callable[..., Any]:
    """An `inner` function that calls the one for the class of its first argument, a named tuple."""

    def call(first: Any, *others: Any) -> Any:
        return functions[type(first)](first, *others)

    @overload(call, jit_options={"_nrt": False, "forceinline": True}, strict=False)
    def choose(first: Any, *others: Any) -> Callable[..., Any]:
        function = functions[first.instance_class]
        return lambda first, *others: function(first, *others)

    return call


@cache
def source_digest(module: str) -> str:
    """Of a module's source, and of all in this package that it imports at its top."""
    reached, waiting = {}, [module]
    while waiting:
        name = waiting.pop()
        if name not in reached:
            reached[name], imported = _read(name)
            waiting += imported
    sources = "".join(reached[name] for name in sorted(reached))
    return hashlib.sha256(sources.encode()).hexdigest()[:12]


@cache
def _read(module: str) -> tuple[str, list[str]]:
    """The source, if there is such a module, and the names that may be modules which it imports."""
    path = Path(__file__).parents[1].joinpath(*module.split(".")).with_suffix(".py")
    source = path.read_text(encoding="utf-8") if path.is_file() else ""
    imports = [(home, re.findall(r"\w+", names)) for home, names in _IMPORT.findall(source)]
    return source, [n for home, names in imports for n in (home, *(f"{home}.{x}" for x in names))]
