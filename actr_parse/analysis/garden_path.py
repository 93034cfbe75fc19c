"""Pairs of sentences, and what the ambiguous one costs beyond its control."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import takewhile

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from actr_parse.analysis.experiment import Simulated
from actr_parse.analysis.sap import SapScore
from actr_parse.arrays import Floats
from actr_parse.data import tables
from actr_parse.data.sources import source_name
from actr_parse.data.stimuli.design import Design, design_of
from actr_parse.data.tables.groups import codes, firsts
from actr_parse.files import StrPath
from actr_parse.progress import say
from actr_parse.reading.task import Task

CONDITIONS = ("ambiguous", "control")
REGION_WORDS = 3  # the critical word and the next two, since self-paced reading spills over
_REQUIRED = ("pair", "condition", "sentence", "critical")

# Examples 18 to 21 of Dotlačil & de Haan (2021).
PAPER_PAIRS = pd.DataFrame(
    [
        ("horse", "reduced relative", "ambiguous", "The horse raced past the barn fell.", 7),
        (
            "horse",
            "reduced relative",
            "control",
            "The horse which was raced past the barn fell.",
            9,
        ),
        ("sock", "NP/Z", "ambiguous", "While she mended the sock fell on the floor.", 6),
        ("sock", "NP/Z", "control", "While she mended, the sock fell on the floor.", 6),
        ("children", "NP/S", "ambiguous", "He convinced her tired children are noisy.", 6),
        ("children", "NP/S", "control", "He convinced her that tired children are noisy.", 7),
        ("bandage", "double object", "ambiguous", "She gave the boy the dog bit a bandage.", 7),
        ("bandage", "double object", "control", "She gave the boy that the dog bit a bandage.", 8),
    ],
    columns=["pair", "construction", "condition", "sentence", "critical"],
)


@dataclass(frozen=True)
class Items:
    """A design whose items are pairs, and whose conditions are `CONDITIONS`.

    `pairs` has `pair`, `construction`, the row of the critical word in each of `ambiguous` and
    `control`, and `region_words`: three, or fewer if either sentence ends sooner.
    """

    design: Design
    pairs: pd.DataFrame


@dataclass(frozen=True, repr=False)
class Contrasts:
    """`effects` has a row per pair, and `words` one per word. `sap` is set for the SAP items.

    `pairs` is that of `Items`; `events` is the trace of the `task`'s reading.
    """

    effects: pd.DataFrame
    words: pd.DataFrame
    sap: SapScore | None
    pairs: pd.DataFrame
    events: pd.DataFrame
    task: Task


def load_items(
    source: StrPath | pd.DataFrame, *, encoding: str | None = None, sheet: str | None = None
) -> Items:
    """A table with `pair`, `condition`, `sentence`, `critical` and optionally `construction`."""
    name = source_name(source)
    expected = (*_REQUIRED, "construction", "item", "tag", "tree")
    table = tables.read_table(source, expected, encoding=encoding, sheet=sheet)
    tables.require(table, _REQUIRED, name)
    for column in ("pair", "sentence"):
        tables.refuse_rows(table[column] == "", table[column], name, f"the {column} is empty.")
    conditions = table["condition"].str.lower()
    cause = "the condition must be 'ambiguous' or 'control', not {}."
    tables.refuse_rows(~conditions.isin(CONDITIONS), table["condition"], name, cause)
    table = table.assign(condition=conditions)
    table["construction"] = _constructions(table, name)

    pair = codes(table, ["construction", "pair"])
    again = table.duplicated(["construction", "pair", "condition"])
    tables.refuse_rows(again, table["pair"], name, "the pair {} has this condition twice.")
    alone = pd.Series(np.bincount(pair)[pair] == 1)
    cause = "the pair {} needs both an 'ambiguous' and a 'control' sentence."
    tables.refuse_rows(alone, table["pair"], name, cause)

    design = design_of(table, name, items=pair)
    labels = table[["pair", "construction"]].assign(pair=tables.identifiers(table["pair"]))
    words = design.text.words.assign(
        **{column: labels[column].array[design.stimulus] for column in labels}, offset=design.places
    )
    rows = np.flatnonzero(design.places == 0)
    pairs = labels.iloc[firsts(pair)].reset_index(drop=True)
    for condition in CONDITIONS:
        own = (conditions == condition).to_numpy()
        pairs[condition] = rows[own][np.argsort(pair[own])]
    words_left = words.groupby(design.stimulus)["offset"].max().groupby(pair).min() + 1
    pairs["region_words"] = np.minimum(words_left.to_numpy(), REGION_WORDS)
    _note_unlike_words(words, pairs, name)
    return Items(replace(design, text=replace(design.text, words=words)), pairs)


def _constructions(table: pd.DataFrame, source: str) -> pd.Series:
    """Constructions may reuse pair names. A pair of two rows needs its own on only one."""
    if "construction" not in table:
        return pd.Series("", table.index, str)
    by_pair = table["construction"].groupby(table["pair"])
    named = by_pair.transform("max").where(by_pair.transform("size") == 2, table["construction"])
    clash = (table["construction"] != "") & (table["construction"] != named)
    tables.refuse_rows(clash, table["pair"], source, "the pair {} has two constructions.")
    return named


def _note_unlike_words(words: pd.DataFrame, pairs: pd.DataFrame, source: str) -> None:
    """Some designs vary the critical word, but more often it was miscounted."""
    plain = words["word"].str.lower().str.replace(r"[^\w]", "", regex=True).to_numpy()
    unlike = pairs[plain[pairs["ambiguous"]] != plain[pairs["control"]]]
    if len(unlike):
        first = unlike.iloc[0]
        one, other = (words["word"].iloc[first[condition]] for condition in CONDITIONS)
        say(
            f"note: {source}: the critical words differ in {len(unlike)} of {len(pairs)} pairs; "
            f"pair {first['pair']} compares '{one}' with '{other}'. Is 'critical' right?"
        )


def activation_drop(activation: ArrayLike, pairs: pd.DataFrame) -> Floats:
    """Control minus ambiguous, at the critical word."""
    values = np.asarray(activation, float)
    return values[pairs["control"].to_numpy()] - values[pairs["ambiguous"].to_numpy()]


def effect_ms(times_ms: ArrayLike, pairs: pd.DataFrame) -> Floats:
    """Ambiguous minus control, summed over the region."""
    values = np.asarray(times_ms, float)
    offsets = np.arange(REGION_WORDS)
    inside = offsets < pairs[["region_words"]].to_numpy()
    ambiguous, control = (values[pairs[[c]].to_numpy() + offsets * inside] for c in CONDITIONS)
    return np.sum((ambiguous - control) * inside, axis=-1)


def time_parts(words: pd.DataFrame) -> list[str]:
    """The columns of a `read` table that add up to `predicted_ms`."""
    totals = ("predicted_ms", "effect_ms", "low_ms", "high_ms")
    ours = takewhile(lambda name: name != "activation", words.columns)  # the user's come later
    return [name for name in ours if name.endswith("_ms") and name not in totals]


def effects_table(words: pd.DataFrame, pairs: pd.DataFrame, simulated: Simulated) -> pd.DataFrame:
    """A row per pair, with a 95% interval if the model has a posterior or noise."""
    effects = pairs[["pair", "construction"]].assign(
        activation_drop=activation_drop(words["activation"], pairs),
        effect_ms=effect_ms(words["predicted_ms"], pairs),
    )
    if bounds := simulated.bounds(partial(effect_ms, pairs=pairs)):
        effects["low_ms"], effects["high_ms"] = bounds
    for part in time_parts(words):
        effects[part] = effect_ms(words[part], pairs)
    effects["critical_word"] = words["word"].to_numpy()[pairs["ambiguous"]]
    effects["region_words"] = pairs["region_words"]
    doubts = words.groupby("item", sort=False)["doubt"].transform("max").to_numpy()
    effects["doubt"] = [
        "; ".join(f"{c}: {doubts[pair[c]]}" for c in CONDITIONS if doubts[pair[c]])
        for pair in pairs.to_dict("records")
    ]
    return effects
