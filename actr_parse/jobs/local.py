"""Running parts on this machine."""

import gc
import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor, as_completed
from contextlib import closing, contextmanager
from contextvars import ContextVar
from typing import Any

from threadpoolctl import threadpool_limits

from actr_parse.jobs.portable import JobError
from actr_parse.progress import Bar

Work = Callable[[Any], Any]
Parts = dict[int, Any]
Finished = Iterator[tuple[int, Any]]

MAX_DEFAULT_JOBS = 8  # processes, so that a default run does not take over a shared server
FORK_PAYS_S, NEW_PROCESS_PAYS_S = 1.0, 15.0  # a new process must load everything again

_listener: ContextVar[Callable[[float], None] | None] = ContextVar("listener", default=None)
_inherited: list[Any] = []


def report_progress(share: float) -> None:
    """For a long part to call often. In a thread, this is also where a stopped job ends it."""
    if listener := _listener.get():
        listener(share)


def _as_finished(futures: dict[Future, int]) -> Finished:
    return ((futures[future], future.result()) for future in as_completed(futures))


@contextmanager
def in_this_process(work: Work, parts: Parts, threads: int, bar: Bar) -> Iterator[Finished]:
    """Not joblib's threads, which a stopped job would leave running in a sampler's machine code."""
    stop = threading.Event()

    def run(number: int) -> Any:
        def listener(share: float) -> None:
            if stop.is_set():
                raise JobError("The job was stopped.")
            bar.update(number, share)

        token = _listener.set(listener)
        try:
            return work(parts[number])
        finally:
            _listener.reset(token)

    if threads <= 1:
        yield ((number, run(number)) for number in parts)
        return
    pool = ThreadPoolExecutor(threads)
    try:
        yield _as_finished({pool.submit(run, number): number for number in parts})
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)


def cores() -> int:
    """Those that this process may use, which under a job scheduler are not all."""
    from joblib import cpu_count

    return cpu_count()


def _uses_gpu() -> bool:
    torch = sys.modules.get("torch")
    return bool(torch and torch.cuda.is_initialized())


def can_fork() -> bool:
    """A fork starts with libraries and memories loaded, but without its parent's other threads."""
    return (
        sys.platform == "linux"
        and threading.active_count() == 1
        and "mixedlm" not in sys.modules  # it would wait for its own pool of threads
        and not _uses_gpu()
    )


def jobs_that_pay(seconds: float) -> int:
    """For work that takes one process so long. A process that is itself a worker starts none."""
    if seconds < (FORK_PAYS_S if can_fork() else NEW_PROCESS_PAYS_S) or _uses_gpu():
        return 1
    from multiprocessing import parent_process

    return 1 if parent_process() else min(cores(), MAX_DEFAULT_JOBS)


def _become_worker(parent: int) -> None:
    """Ctrl-C reaches the whole process group, and is the parent's to report. No orphan stays."""

    def leave_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=leave_with_parent, daemon=True).start()


def _become_fork(parent: int, work: Work, parts: Parts) -> None:
    gc.freeze()  # a collection would touch, and so copy, every inherited page
    _inherited[:] = work, parts
    _become_worker(parent)


def _inherited_part(number: int) -> Any:
    work, parts = _inherited
    return work(parts[number])


@contextmanager
def _reporting_deaths() -> Iterator[None]:
    try:
        yield
    except BrokenExecutor as error:
        raise JobError(
            "A worker process was killed, perhaps for lack of memory. Try fewer --jobs."
        ) from error


@contextmanager
def in_forks(work: Work, parts: Parts, jobs: int) -> Iterator[Finished]:
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    fork = multiprocessing.get_context("fork")
    others = set(fork.active_children())
    pool = ProcessPoolExecutor(jobs, fork, _become_fork, (os.getpid(), work, parts))
    with _reporting_deaths(), pool:
        try:
            with warnings.catch_warnings():  # of BLAS's threads, which it makes anew after a fork
                warnings.filterwarnings("ignore", "This process .* is multi-threaded")
                futures = {pool.submit(_inherited_part, number): number for number in parts}
            yield _as_finished(futures)
        except BaseException:
            for worker in set(fork.active_children()) - others:
                worker.kill()
            raise


def _numbered(work: Work, number: int, part: Any) -> tuple[int, Any]:
    with threadpool_limits(1):
        return number, work(part)


@contextmanager
def in_new_processes(work: Work, parts: Parts, jobs: int) -> Iterator[Finished]:
    from joblib import Parallel, delayed

    pool = Parallel(
        jobs, return_as="generator_unordered", max_nbytes=None,
        initializer=_become_worker, initargs=(os.getpid(),),
    )  # fmt: skip
    calls = (delayed(_numbered)(work, number, part) for number, part in parts.items())
    with _reporting_deaths(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="joblib")  # of cancelled tasks, renewed workers
        with closing(pool(calls)) as finished:
            yield finished
