"""The command or Python call that is running, for a result to record."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from os import PathLike, fspath
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")

current_call: ContextVar[str] = ContextVar("call", default="")


@contextmanager
def calling(call: str) -> Iterator[None]:
    """The outermost call counts, since that is the one that the user wrote."""
    token = current_call.set(current_call.get() or call)
    try:
        yield
    finally:
        current_call.reset(token)


def records_call(function: Callable[P, R]) -> Callable[P, R]:
    @wraps(function)
    def run(*arguments: P.args, **options: P.kwargs) -> R:
        given = [*map(_shown, arguments), *(f"{k}={_shown(v)}" for k, v in options.items())]
        with calling(f"actr_parse.{function.__name__}({', '.join(given)})"):
            return function(*arguments, **options)

    return run


def _shown(value: Any) -> str:
    """A table or a model is shown by its type: its contents may name readers."""
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_shown, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key!r}: {_shown(entry)}" for key, entry in value.items()) + "}"
    if isinstance(value, str | int | float | range | PathLike | None):
        return repr(fspath(value) if isinstance(value, PathLike) else value)
    return f"<{type(value).__name__}>"
