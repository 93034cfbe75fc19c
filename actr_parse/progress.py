"""Messages and progress bars, on standard error."""

import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def track(items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """Iterate, with a bar if a person is watching."""
    if not sys.stderr.isatty():
        return iter(items)
    from rich import console, progress

    screen = console.Console(stderr=True)
    return iter(progress.track(items, description, total, console=screen, transient=True))
