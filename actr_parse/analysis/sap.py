"""Garden-path effects beside readers' and GPT-2's in the SAP Benchmark (Huang et al. 2024)."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from actr_parse.data import tables
from actr_parse.data.corpora import corpus_path

_ITEMS = "Surprisals/data/items_ClassicGP.csv"
_EFFECTS = "plots/spr/ClassicGP"
_CONSTRUCTIONS = {"MVRR": "MV/RR", "NPS": "NP/S", "NPZ": "NP/Z"}
_SENTENCES = {
    "ambiguous": ("ambiguous", "disambPositionAmb"),
    "control": ("unambiguous", "disambPositionUnamb"),
}
_SOURCES = {"readers_ms": "", "gpt2_ms": "_gpt2"}


@dataclass(frozen=True)
class SapScore:
    """Effects in ms over the disambiguating word and the next two.

    `items` and `constructions` have `effect_ms` (the model's), `readers_ms` and `gpt2_ms`;
    `correlations` has a row for the model and one for GPT-2.
    """

    items: pd.DataFrame
    constructions: pd.DataFrame
    correlations: pd.DataFrame


def sap_items() -> pd.DataFrame:
    """The benchmark's pairs, as a table that `load_items` takes."""
    path = corpus_path("sap") / _ITEMS
    columns = ["item", "condition", *_SENTENCES["ambiguous"], *_SENTENCES["control"]]
    table = tables.read_table(path, columns)
    tables.require(table, columns, path)
    code = table["condition"].str.removesuffix("_UAMB")
    versions = [
        pd.DataFrame(
            {
                "pair": code + "-" + table["item"],
                "construction": code.map(_CONSTRUCTIONS),
                "condition": condition,
                "sentence": table[sentence],
                "critical": table[critical],
            }
        )
        for condition, (sentence, critical) in _SENTENCES.items()
    ]
    return pd.concat(versions).sort_index(kind="stable").reset_index(drop=True)


def _published_ms(name: str) -> pd.Series:
    """One file's effects summed over the three words, by pair or else by construction."""
    path = corpus_path("sap") / _EFFECTS / f"{name}.rds"
    table = tables.read_table(path, ("coef", "mean"))
    code = table["coef"].str.removeprefix("GPE_")
    keys = code + "-" + table["item"] if "item" in table else code.map(_CONSTRUCTIONS)
    return tables.numbers(table, "mean", path).groupby(keys).sum()


def _correlation(one: pd.Series, other: pd.Series) -> float:
    """Pearson's r; undefined for a model that gives every pair the same effect."""
    return float(np.corrcoef(one, other)[0, 1]) if min(one.std(), other.std()) > 1e-9 else np.nan


def score(effects: pd.DataFrame) -> SapScore:
    """Set a model's `effect_ms` for each pair beside the published estimates."""
    items = effects[["pair", "construction", "effect_ms"]].copy()
    by_construction = items.groupby("construction")["effect_ms"]
    constructions = by_construction.agg(
        pairs="size", positive=lambda ms: int((ms > 0).sum()), effect_ms="mean", se_ms="sem"
    )
    for column, suffix in _SOURCES.items():
        items[column] = items["pair"].map(_published_ms(f"by_item{suffix}"))
        constructions[column] = _published_ms(f"by_construction{suffix}")
    times = items[["effect_ms", *_SOURCES]]
    centred = times - times.groupby(items["construction"]).transform("mean")
    correlations = pd.DataFrame(
        {
            "predictor": name,
            "r": _correlation(times[column], times["readers_ms"]),
            "r_within_constructions": _correlation(centred[column], centred["readers_ms"]),
        }
        for name, column in (("model", "effect_ms"), ("GPT-2", "gpt2_ms"))
    )
    return SapScore(items, constructions.reset_index(), correlations)
