"""The one way in which work is spread over cores and machines, and resumed after a stop."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from threadpoolctl import threadpool_limits

from actr_parse.errors import InputError
from actr_parse.jobs import local
from actr_parse.jobs.local import report_progress
from actr_parse.jobs.portable import JobError, PortableFile
from actr_parse.jobs.resume import SavedFiles, SavedParts
from actr_parse.progress import Bar

__all__ = [
    "JobError", "PortableFile", "as_long_job", "long_job", "report_progress", "run_parts",
    "was_resumed",
]  # fmt: skip

P = ParamSpec("P")
T = TypeVar("T")
R = TypeVar("R")


@dataclass
class LongJob:
    client: Any = None
    files: SavedFiles = field(default_factory=SavedFiles)


_job: ContextVar[LongJob | None] = ContextVar("job", default=None)


@contextmanager
def long_job(cluster: Any = None) -> Iterator[LongJob]:
    """Within this block parts run on `cluster`, and those finished are saved until it succeeds.

    `cluster` is a scheduler's address, a dask cluster or client, or None. A block inside another
    is part of the outer job.
    """
    outer = _job.get()
    job = LongJob(outer.client, outer.files) if outer else LongJob()
    with ExitStack() as stack:
        if cluster is not None:
            from actr_parse.jobs.cluster import connect

            job.client = stack.enter_context(connect(cluster))
        stack.callback(_job.reset, _job.set(job))
        yield job
    if outer is None:
        job.files.discard()


def as_long_job(function: Callable[P, R]) -> Callable[P, R]:
    """Make each call one `long_job`, on the function's keyword-only argument `cluster`."""

    @wraps(function)
    def run(*arguments: P.args, **options: P.kwargs) -> R:
        with long_job(options.get("cluster")):
            return function(*arguments, **options)

    return run


def was_resumed() -> bool:
    """Whether the current job took any part from an earlier try, so that timing it misleads."""
    job = _job.get()
    return job is not None and job.files.resumed


def run_parts(
    work: Callable[[T], R],
    parts: Sequence[T],
    jobs: int | None,
    description: str,
    threads: bool = False,
) -> list[R]:
    """`work` on each part, in order. Results do not depend on where the parts ran.

    `work` and the parts must pickle, and hold everything that the results depend on: a file as a
    `PortableFile`. `codec` lists what results may be made of. `threads` is for work that releases
    Python's lock. Without `jobs`, the first part's time tells how many processes would pay.
    """
    if jobs is not None and jobs < 1:
        raise InputError(f"--jobs must be at least 1, not {jobs}.")
    # Sums are rounded differently by different numbers of threads.
    with long_job() as job, threadpool_limits(1):
        saved = SavedParts(work, parts, job.files)
        results: dict[int, R] = saved.load(description)
        waiting = {number: part for number, part in enumerate(parts) if number not in results}
        bar = Bar(description, len(parts), len(results))

        def finish(number: int, result: R) -> None:
            results[number] = result
            saved.add(number, result)
            bar.update(number, 1)

        if jobs is None and job.client is None and waiting:
            number, began = min(waiting), time.perf_counter()
            finish(number, work(waiting.pop(number)))
            jobs = local.jobs_that_pay((time.perf_counter() - began) * len(waiting))
        with (
            _start(job, work, waiting, min(jobs or 1, len(waiting)), threads, bar) as finished,
            bar,
        ):
            for number, result in finished:
                finish(number, result)
    return [results[number] for number in range(len(parts))]


def _start(
    job: LongJob, work: Callable[[T], R], parts: dict[int, T], jobs: int, threads: bool, bar: Bar
) -> AbstractContextManager[Iterator[tuple[int, R]]]:
    """Gives numbered results as they finish. Leaving the block stops what still runs."""
    if job.client is not None:
        from actr_parse.jobs.cluster import on_cluster

        return on_cluster(job.client, work, parts)
    if threads or jobs <= 1:
        return local.in_this_process(work, parts, jobs, bar)
    return (local.in_forks if local.can_fork() else local.in_new_processes)(work, parts, jobs)
