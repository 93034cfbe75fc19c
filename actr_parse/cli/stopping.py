"""However a command is stopped, it cleans up, says why in one line, and exits with a status."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, NoReturn

from actr_parse.errors import InputError
from actr_parse.jobs import JobError
from actr_parse.progress import say

FAILED, BAD_INPUT, NOT_CONVERGED = 1, 2, 3
_SIGNALS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
]


@contextmanager
def _interruptible(received: list[int]) -> Iterator[None]:
    """Each signal to stop raises KeyboardInterrupt, which libraries know to let through."""

    def interrupt(number: int, _frame: Any) -> None:
        received.append(number)
        raise KeyboardInterrupt

    def unraisable(report: Any) -> None:
        # Python drops what a finaliser or a callback from C raises, and numba has many of both.
        if not received:
            usual(report)
        elif isinstance(report.exc_value, KeyboardInterrupt):
            again = threading.Timer(0.05, signal.raise_signal, [received[0]])
            stack.callback(again.cancel)
            again.start()

    usual = sys.unraisablehook
    with ExitStack() as stack:
        for number in _SIGNALS if threading.current_thread() is threading.main_thread() else ():
            if signal.getsignal(number) not in (signal.SIG_IGN, None):  # as under nohup
                stack.callback(signal.signal, number, signal.signal(number, interrupt))
        sys.unraisablehook = unraisable
        stack.callback(setattr, sys, "unraisablehook", usual)
        yield


def _leave(message: str, status: int) -> NoReturn:
    with suppress(OSError):
        say(message)
    try:
        sys.stdout.flush()
    except OSError:  # Python would try again on its way out, and complain
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(status)


@contextmanager
def clean_stops() -> Iterator[None]:
    received: list[int] = []
    try:
        with _interruptible(received):
            yield
    except BaseException as error:
        if received:  # whatever a library has turned the interruption into
            _leave(f"Stopped by {signal.Signals(received[0]).name}.", 128 + received[0])
        if isinstance(error, InputError) and isinstance(error.__cause__, OSError):
            sys.unraisablehook = lambda _: None  # half-written files fail again as they are dropped
        if isinstance(error, InputError | JobError):
            _leave(f"error: {error}", BAD_INPUT if isinstance(error, InputError) else FAILED)
        if isinstance(error, MemoryError):
            _leave("error: out of memory. Try a smaller input, --beam or --jobs.", FAILED)
        if isinstance(error, OSError) and error.strerror:
            place = f"{error.filename}: " if error.filename else ""
            _leave(f"error: {place}{error.strerror}.", FAILED)
        raise
