"""Messages and progress bars, on standard error."""

import sys
import threading
from collections.abc import Iterable, Iterator
from operator import length_hint
from typing import Any, TypeVar

T = TypeVar("T")


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


class Bar:
    """A progress bar over numbered parts, shown within a `with` block if a person is watching."""

    def __init__(self, description: str, total: int | None, done: int = 0) -> None:
        self.description, self.total, self.done = description, total, float(done)
        self._shares: dict[int, float] = {}
        self._lock = threading.Lock()
        self._display: Any = None

    def __enter__(self) -> "Bar":
        if sys.stderr.isatty():
            from rich import console, progress

            screen = console.Console(stderr=True)
            display = progress.Progress(console=screen, transient=True, redirect_stdout=False)
            self._task = display.add_task(self.description, total=self.total)
            display.update(self._task, completed=self.done)
            self._display = display
            display.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._display:
            self._display.stop()

    def update(self, number: int, share: float) -> None:
        """Part `number` is done to this share."""
        with self._lock:
            self.done += share - self._shares.get(number, 0)
            self._shares[number] = share
            if self._display:
                self._display.update(self._task, completed=self.done)


def track(items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """Iterate, with a bar if a person is watching."""
    with Bar(description, total or length_hint(items) or None) as bar:
        for number, item in enumerate(items):
            yield item
            bar.update(number, 1)
