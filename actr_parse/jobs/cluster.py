"""Running parts on the workers of a dask.distributed scheduler.

Not through joblib's dask back end: that leaves a large input on one worker, and the job fails if
that worker is killed.
"""

import logging
import pickle
import threading
import uuid
import warnings
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import lru_cache
from queue import Empty, SimpleQueue
from typing import Any

from threadpoolctl import threadpool_limits

from actr_parse.errors import InputError
from actr_parse.jobs.local import Finished, Parts, Work
from actr_parse.jobs.portable import JobError, code_version
from actr_parse.progress import say

try:
    import distributed
except ImportError:
    raise InputError(
        "--cluster needs the 'cluster' extra. In a checkout of actr-parse: pip install '.[cluster]'"
    ) from None

CONNECT_S = 10
PATIENCE_S = 3

_one_at_a_time = threading.Lock()


@contextmanager
def _quiet() -> Iterator[None]:
    """dask logs what it also raises, and warns of large inputs, which here are meant to travel."""
    logger = logging.getLogger("distributed")
    level = logger.level
    logger.setLevel(logging.CRITICAL + 1)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="distributed")
            yield
    finally:
        logger.setLevel(level)


@contextmanager
def connect(cluster: Any) -> Iterator[Any]:
    """A client of the scheduler. One that the user brought is left open."""
    if isinstance(cluster, distributed.Client):
        yield cluster
        return
    if isinstance(cluster, str) and not cluster.strip():  # dask would start a cluster of its own
        raise InputError("--cluster is empty. Give a scheduler's address, as in tcp://HOST:8786.")
    with _quiet():
        try:
            client = distributed.Client(cluster, timeout=CONNECT_S, set_as_default=False)
        except OSError:
            raise InputError(
                f"--cluster {cluster}: no dask scheduler answered within {CONNECT_S} seconds."
            ) from None
        except (ValueError, TypeError, RuntimeError) as error:
            raise InputError(
                f"--cluster {cluster}: not a scheduler's address such as tcp://HOST:8786 ({error})."
            ) from None
        with client:
            yield client


@lru_cache(maxsize=1)
def _unpickled(work: bytes) -> Work:
    return pickle.loads(work)


def _run_part(version: str, work: bytes, part: bytes) -> bytes:
    if version != code_version():
        raise InputError(
            "--cluster: a worker has another version of actr-parse or of its libraries, so its "
            "results could differ. Start the workers from a copy of this environment."
        )
    # pyactr, PyTensor and NumPy's generator keep their state for the whole process.
    with _one_at_a_time:
        function, argument = _unpickled(work), pickle.loads(part)
        with threadpool_limits(1):
            return pickle.dumps(function(argument))


def _as_finished(client: Any, futures: dict[Any, int]) -> Finished:
    done: SimpleQueue = SimpleQueue()
    for future in futures:
        future.add_done_callback(done.put)
    left, had_workers = len(futures), True
    while left:
        try:
            future = done.get(timeout=PATIENCE_S)
        except Empty:
            has_workers = bool(client.nthreads())
            if had_workers and not has_workers:
                say("The cluster has no workers. Waiting for one.")
            had_workers = has_workers
            continue
        left -= 1
        yield futures[future], pickle.loads(future.result())


@contextmanager
def on_cluster(client: Any, work: Work, parts: Parts) -> Iterator[Finished]:
    """The scheduler holds every input, so it can give a lost worker's parts to another."""
    futures: dict[Any, int] = {}
    # Only bytes go through dask, which would otherwise look into every list for tasks.
    packed, name = pickle.dumps(work), f"actr-parse-{uuid.uuid4().hex}"
    try:
        with _quiet():
            shared = client.submit(bytes, packed, key=f"work-{name}")
            for number, part in parts.items():
                arguments = (code_version(), shared, pickle.dumps(part))
                futures[client.submit(_run_part, *arguments, key=(name, number))] = number
            yield _as_finished(client, futures)
    except distributed.KilledWorker as error:
        raise JobError(
            "Several workers died on the same part, perhaps for lack of memory or of actr-parse."
        ) from error
    except (CancelledError, ConnectionError, distributed.comm.CommClosedError) as error:
        raise JobError("The connection to the cluster's scheduler was lost.") from error
    finally:
        for future in futures:
            future.release()
