"""A model's mean times over many runs, which are shared out in blocks."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from actr_parse.arrays import Floats
from actr_parse.jobs import run_parts
from actr_parse.reading.engine.run import Runs

BLOCKS = 20  # their means show the Monte Carlo error
_MOST_TIMES = 5_000_000  # that are held at once

Sessions = Sequence[Sequence[range]]
# Takes values, passages, a seed, the runs, and whether details are wanted.
Runner = Callable[[Mapping[str, float], Sequence[range], int, range, bool], Runs]


class Means(NamedTuple):
    """`times` has `predicted_ms` and its parts, and `block_ms` is [block, word]."""

    times: pd.DataFrame
    sd_ms: Floats
    block_ms: Floats
    retrieved: pd.DataFrame
    events: pd.DataFrame


def _block(
    run: Runner, values: Mapping[str, float], sessions: Sessions, seed: int, runs: range
) -> tuple[Floats, pd.DataFrame, pd.DataFrame, pd.DataFrame | None]:
    """Each word's count, sum and sum of squares; the sums of its parts; searches; and events."""
    sums: Any = 0.0
    parts: Any = 0.0
    retrieved: list[Any] = []
    events: list[Any] = []
    for passages in sessions:
        step = max(1, _MOST_TIMES // max(rows.stop for rows in passages))
        for start in range(0, len(runs), step):
            found: Any = run(values, passages, seed, runs[start : start + step], True)
            ms = np.nan_to_num(found.ms)
            sums += np.array([np.isfinite(found.ms).sum(0), ms.sum(0), (ms**2).sum(0)])
            parts += found.parts_ms
            retrieved.append(found.retrieved)
            if runs[start] == 0:
                seen = pd.concat(events)["row"] if events else []
                events.append(found.events[~found.events["row"].isin(seen)])
    return sums, parts, pd.concat(retrieved), pd.concat(events) if events else None


def mean_of_runs(
    run: Runner, values: Mapping[str, float], sessions: Sessions, seed: int, runs: int,
    jobs: int | None,
) -> Means:  # fmt: skip
    """In each run, every session is a fresh reader who reads its passages in turn."""
    edges = np.linspace(0, runs, min(BLOCKS, runs) + 1).astype(int).tolist()
    work = partial(_block, run, values, sessions, seed)
    blocks = run_parts(work, list(map(range, edges, edges[1:])), jobs, "Simulating", threads=True)
    sums, parts, retrieved, events = zip(*blocks, strict=True)
    count, total, squares = np.sum(sums, axis=0)
    times = sum(parts[1:], parts[0]).div(count, axis=0).add_suffix("_ms")
    times.insert(0, "predicted_ms", total / count)
    variance = (squares - total**2 / count).clip(0) / np.maximum(count - 1, 1)
    searches = pd.concat(retrieved).groupby(["row", "buffer", "outcome"], as_index=False).sum()
    searches["share"] = searches.pop("count") / count[searches["row"].to_numpy(int)]
    block_ms = np.array([own[1] / own[0] for own in sums])
    ordered = events[0].sort_values("row", kind="stable", ignore_index=True)
    return Means(times, np.sqrt(variance), block_ms, searches, ordered)
