import numpy as np
import pandas as pd
import pytest

from actr_parse.analysis import sap
from actr_parse.analysis.garden_path import load_items


@pytest.fixture
def effects(corpora):
    return load_items(sap.sap_items()).pairs[["pair", "construction"]]


def test_each_pair_meets_at_the_same_word(corpora):
    loaded = load_items(sap.sap_items())
    words = loaded.design.text.words["word"].to_numpy()
    assert loaded.pairs["construction"].value_counts().tolist() == [24, 24, 24]
    assert (words[loaded.pairs["ambiguous"]] == words[loaded.pairs["control"]]).all()


def test_the_published_figures_are_recovered(effects):
    score = sap.score(effects.assign(effect_ms=1.0))
    means = score.constructions.set_index("construction").loc[["MV/RR", "NP/S", "NP/Z"]]
    assert means["readers_ms"].round().tolist() == [375, 134, 336]
    assert means["gpt2_ms"].round().tolist() == [19, 16, 20]
    model, gpt2 = score.correlations.set_index("predictor").to_numpy()
    assert gpt2.round(2).tolist() == [0.33, 0.31]
    assert np.isnan(model).all()


def test_construction_means_are_removed(effects):
    readers = sap.score(effects.assign(effect_ms=0.0)).items["readers_ms"]
    shifted = readers + 1000 * pd.factorize(effects["construction"])[0]
    model = sap.score(effects.assign(effect_ms=shifted)).correlations.iloc[0]
    assert model["r_within_constructions"] == pytest.approx(1)
    assert model["r"] < 0.9
