import numpy as np
import pandas as pd
import pytest

from actr_parse.data.stimuli.contrasts import contrast_weights, default_contrasts
from actr_parse.data.stimuli.design import load_design
from actr_parse.data.times import load_times
from actr_parse.errors import InputError

ITEMS = pd.DataFrame(
    [
        (item, f"{verb}-{noun}", verb, noun, f"The {head} to the {noun} {verb} old.", 6)
        for item, head in enumerate(("key", "door", "path"), 1)
        for verb in ("was", "were")
        for noun in ("house", "houses")
    ],
    columns=["item", "condition", "verb", "noun", "sentence", "critical"],
)
CONDITIONS = ITEMS["condition"].unique().tolist()


@pytest.mark.parametrize(
    ("formula", "weights"),
    [
        ("(1 - 2) - (3 - a b)", [1, -1, -1, 1]),
        ("(1 + 3) / 2 - 2", [0.5, -1, 0.5, 0]),
        ("2 * 1 − 3", [2, 0, -1, 0]),
        ("- a b", [0, 0, 0, -1]),
    ],
)
def test_formulas_tell_conditions_from_numbers(formula, weights):
    assert contrast_weights(formula, ["1", "2", "3", "a b"]).tolist() == weights


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("short-long", "no condition 'short-long'"),
        ("shrt - long", "Did you mean 'short'"),
        ("(short) * long", "not a weighted sum"),
        ("short - 3", "not a weighted sum"),
        ("short / 0", "not a weighted sum"),
        ("(short - long", "not a weighted sum"),
        ("__import__('os')", "no condition"),
    ],
)
def test_other_formulas_are_refused(formula, message):
    with pytest.raises(InputError, match=message):
        contrast_weights(formula, ["short", "long"])


@pytest.mark.parametrize("items", [ITEMS, ITEMS.drop(columns="condition")])
def test_factors_give_main_effects_and_their_interaction(items):
    found = {name: w.tolist() for name, w in default_contrasts(load_design(items)).items()}
    assert found == {
        "verb (was - were)": [0.5, 0.5, -0.5, -0.5],
        "noun (house - houses)": [0.5, -0.5, 0.5, -0.5],
        "verb (was - were) × noun (house - houses)": [1, -1, -1, 1],
    }


def test_without_factors_the_first_condition_is_set_against_each_other():
    design = load_design(ITEMS.drop(columns=["verb", "noun"]))
    assert list(default_contrasts(design)) == [f"was-house - {c}" for c in CONDITIONS[1:]]


def test_regions_may_be_empty():
    rows = [(1, "that", "He knew | that | it fell."), (1, "bare", "He knew | | it fell.")]
    design = load_design(pd.DataFrame(rows, columns=["item", "condition", "sentence"]))
    assert design.places.tolist() == [1, 1, 2, 3, 3, 1, 1, 3, 3]
    assert "|" not in "".join(design.text.words["word"])


def test_a_latin_square_shows_each_item_once_a_list_and_each_stimulus_once():
    design = load_design(ITEMS)
    trials = design.latin_square().join(design.stimuli, on="stimulus")
    assert sorted(trials["stimulus"]) == list(range(len(ITEMS)))
    assert (trials.groupby("list")["item"].nunique() == 3).all()
    assert (trials.groupby("list")["condition"].nunique() == 3).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"critical": 9}, "has 7 words"),
        ({"condition": "same"}, "has this condition twice"),
        ({"sentence": ["A | b."] + ["A b."] * 11}, r"has no \| between regions"),
    ],
)
def test_faulty_items_are_refused(change, message):
    with pytest.raises(InputError, match=message):
        load_design(ITEMS.assign(**change))


def test_an_effect_is_a_difference_of_means_over_items():
    row = {"contrast": ["were-houses - were-house"], "Effect": [-20], "SE": [5], "words": [2]}
    times = load_times(pd.DataFrame(row), text=ITEMS)
    ms = np.random.default_rng(0).normal(size=(3, 4, 7))
    expected = (ms[:, 3, 5:] - ms[:, 2, 5:]).sum(axis=1).mean()
    assert times.weights @ ms.ravel() == pytest.approx([expected])
    assert times.observations[["rt", "se"]].to_numpy().tolist() == [[-20, 5]]


@pytest.mark.parametrize(
    ("change", "text", "message"),
    [({}, None, "--text"), ({"se": 0}, ITEMS, "above 0"), ({"offset": 2}, ITEMS, "offset 2")],
)
def test_faulty_effects_are_refused(change, text, message):
    table = pd.DataFrame({"contrast": ["was-house - were-house"], "effect_ms": [1], "se": [1]})
    with pytest.raises(InputError, match=message):
        load_times(table.assign(**change), text=text)
