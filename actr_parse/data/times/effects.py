"""Published effects: contrasts between conditions, with their standard errors."""

import hashlib
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from actr_parse.data import corpora, tables
from actr_parse.data.observed import ReadingTimes
from actr_parse.data.recordings.files import with_files
from actr_parse.data.sources import source_name
from actr_parse.data.stimuli.contrasts import contrast_weights, span_weights
from actr_parse.data.stimuli.design import Design, load_design
from actr_parse.data.tables.columns import TIME_NAMES, every_name, with_our_names
from actr_parse.errors import InputError

FINDINGS = Path(corpora.__file__).with_name("findings.csv")
FINDINGS_ITEMS = FINDINGS.with_name("findings_items.csv")
PUBLISHED = (
    "prasad",
    "agreement",
    "interference",
)  # the data sets of which only these effects are at hand
_NAMES = {
    "contrast": (),
    "effect_ms": ("effect", "estimate"),
    "se": (*TIME_NAMES["se"], "se_ms"),
    "offset": (),
    "region": (),
    "words": (),
}
_SMALL_FILE_BYTES = 1_000_000


def effects_table(source: Any, encoding: str | None, sheet: str | None) -> pd.DataFrame | None:
    """The source's table under our names, if it is one of effects."""
    if not isinstance(source, pd.DataFrame) and not (
        isinstance(source, str | os.PathLike)
        and os.path.isfile(source)  # noqa: PTH113 (pathlib's raises on a very long name)
        and Path(source).stat().st_size < _SMALL_FILE_BYTES
    ):
        return None
    head = source.head(1000) if isinstance(source, pd.DataFrame) else source
    try:
        table = tables.read_table(head, every_name(_NAMES), False, encoding=encoding, sheet=sheet)
    except InputError:
        return None  # the reader of times says what is wrong
    table = with_our_names(table, _NAMES, source_name(source))
    return table if {"contrast", "effect_ms"} <= set(table) else None


def findings(data_set: str | None = None) -> tuple[pd.DataFrame, Design]:
    """The bundled effects, or one data set's, and model-written sentences for their conditions."""
    table, items = tables.read_table(FINDINGS), tables.read_table(FINDINGS_ITEMS)
    if data_set is not None:
        table = table[[data_set in names.split() for names in table["data_set"]]]
        items = items[items["condition"].isin(" ".join(table["contrast"]).split())]
    return table, load_design(items)


def published(data_set: str) -> ReadingTimes:
    return with_files(as_times(*findings(data_set), data_set), FINDINGS, FINDINGS_ITEMS)


def from_effects(
    table: pd.DataFrame, source: Any, items: Any, encoding: str | None
) -> ReadingTimes:
    name = source_name(source)
    if not isinstance(items, str | os.PathLike | pd.DataFrame):
        raise InputError(
            f"{name}: effects need the sentences of their conditions. Give them with --text, as a "
            "table like that of `experiment`."
        )
    times = as_times(table, load_design(items, encoding=encoding), name)
    files = [Path(given) for given in (source, items) if not isinstance(given, pd.DataFrame)]
    if files:
        return with_files(times, *files)
    digest = hashlib.sha256(pd.util.hash_pandas_object(table).to_numpy()).hexdigest()
    return replace(times, hashes={"table": digest})


def effect_spans(table: pd.DataFrame, design: Design, source: str) -> np.ndarray:
    """[effect, span]: the weights of `design.spans` that give each row's effect."""
    if design.place not in table and design.place == "region":
        tables.require(table, ["region"], source)
    table = table.assign(**{k: table.get(k, v) for k, v in ((design.place, "0"), ("words", "1"))})
    firsts, sizes = (tables.numbers(table, k, source, whole=True) for k in (design.place, "words"))
    found, places = [], design.spans["place"]
    for line, formula, first, size in zip(
        table.index, table["contrast"], firsts, sizes, strict=True
    ):
        try:
            weights = span_weights(design, contrast_weights(formula, design.conditions))
        except InputError as error:
            raise InputError(f"{source}, line {line}: {error}") from None
        weights *= places.between(first, first + size - 1)
        if size < 1 or places[weights != 0].nunique() != size:
            last = f" to {first + size - 1}" * (size > 1)
            raise InputError(
                f"{source}, line {line}: not all its sentences have {design.place} {first}{last}."
            )
        found.append(weights)
    return np.array(found)


def as_times(table: pd.DataFrame, design: Design, source: str) -> ReadingTimes:
    """Each effect stands at the words of its first item, though it is a mean over them all."""
    tables.require(table, ["se"], source)
    effect, se = (tables.numbers(table, name, source) for name in ("effect_ms", "se"))
    tables.refuse_rows(effect.isna(), table["effect_ms"], source, "the effect is missing.")
    tables.refuse_rows(~(se > 0), table["se"], source, "the standard error {} must be above 0.")
    weights = effect_spans(table, design, source)
    spans = design.spans.iloc[weights.argmax(axis=1)][["first_row", "last_row"]]
    rows = spans.reset_index(drop=True).assign(
        rt=effect.to_numpy(), se=se.to_numpy(), condition=table["contrast"].to_numpy()
    )
    return ReadingTimes(design.text, rows, weights=csr_array(weights) @ design.span_sums)
