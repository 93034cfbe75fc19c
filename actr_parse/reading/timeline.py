"""A reading's events, and the split of each word's time among the processes behind them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from actr_parse.data.text import KEYS


@dataclass(frozen=True)
class Reading:
    """`words` has a row per displayed word; `events` are timed from their item's start.

    Of several runs, `words` has the means and `events` the first. `block_ms` and `retrieved` are
    there if the model was simulated, and are those of `engine.means.Means`.
    """

    words: pd.DataFrame
    events: pd.DataFrame
    block_ms: np.ndarray | None = None
    retrieved: pd.DataFrame | None = None

    def trace(self) -> pd.DataFrame:
        """The events in order of time, each beside the word whose key press it leads up to."""
        events = self.events.sort_values(["row", "start_ms"], kind="stable", ignore_index=True)
        words = self.words.loc[events["row"], KEYS].reset_index(drop=True)
        return words.join(events.drop(columns=["row", "item"]).round(1))

    def trace_text(self) -> str:
        lines = []
        for (item, zone, word), events in self.trace().groupby(KEYS, sort=False):
            lines.append(f"item {item}, word {zone}: {word}")
            for event in events.itertuples():
                what = f"RULE FIRED: {event.name}" if event.module == "procedural" else event.name
                if chunk := getattr(event, "chunk", ""):
                    what = f"RETRIEVED: {chunk}"
                lines.append(
                    f"{event.start_ms:9.1f} {event.end_ms:9.1f} ms  {event.module:<12} {what}"
                )
        return "\n".join(lines)


def time_by_process(
    events: pd.DataFrame, passages: Sequence[range], processes: Sequence[str]
) -> pd.DataFrame:
    """`predicted_ms` for each word, and parts that add up to it.

    A moment belongs to the key press if one is under way, else to the rule that is firing, else
    to whatever the next rule is waiting for. Work that nothing waits for costs no time.
    """
    passage = np.searchsorted([rows.start for rows in passages], events["row"], "right") - 1
    spans = events["end_ms"].groupby(passage).max().to_numpy()
    origins = np.cumsum([0, *spans[:-1] + 1])  # one clock for all passages
    start, end = (events[edge].to_numpy() + origins[passage] for edge in ("start_ms", "end_ms"))
    process = pd.Index(processes).get_indexer(events["process"])
    is_rule, is_key = ((events["module"] == name).to_numpy() for name in ("procedural", "manual"))

    awaited = np.flatnonzero(~is_rule & ~is_key & (end > start))
    awaited = awaited[np.argsort(end[awaited], kind="stable")]
    nearest = np.searchsorted((end[awaited][1:] + end[awaited][:-1]) / 2, start[is_rule])
    waited_for = process[awaited][nearest] if len(awaited) else process[is_rule]
    edges = np.maximum.accumulate(np.r_[0, np.column_stack([start[is_rule], end[is_rule]]).ravel()])
    edges[-1] = max(edges[-1], start[is_key][-1])  # pyactr's rounding can leave a gap between them
    owners = np.column_stack([waited_for, process[is_rule]]).ravel()

    onsets = np.r_[0, end[is_key][:-1]]
    onsets[np.cumsum([0, *map(len, passages[:-1])])] = origins
    parts = {"predicted_ms": end[is_key] - onsets}
    for code, name in enumerate(processes):
        spent = np.r_[0, np.cumsum(np.diff(edges) * (owners == code))]
        parts[f"{name}_ms"] = np.interp(start[is_key], edges, spent) - np.interp(
            onsets, edges, spent
        )
    parts["key_ms"] += end[is_key] - start[is_key]
    return pd.DataFrame(parts)
