"""The one way in which work is spread over processes."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from actr_parse.errors import InputError
from actr_parse.progress import track

T = TypeVar("T")
R = TypeVar("R")


def run_parts(work: Callable[[T], R], parts: Sequence[T], jobs: int, description: str) -> list[R]:
    """`work` on each part, in order. Results do not depend on `jobs`."""
    if jobs < 1:
        raise InputError(f"--jobs must be at least 1, not {jobs}.")
    if jobs == 1 or len(parts) < 2:
        return list(track(map(work, parts), description, len(parts)))
    from joblib import Parallel, delayed

    results = Parallel(jobs, return_as="generator")(delayed(work)(part) for part in parts)
    return list(track(results, description, len(parts)))
