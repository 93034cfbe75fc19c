"""`experiment`, against what `read` gives for the same sentences."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import actr_parse
from actr_parse import InputError, experiment

ITEMS = pd.read_csv(Path(__file__).parents[2] / "experiments" / "model_written_attraction.csv")
ITEMS = ITEMS.query("item <= 8")
ATTRACTION = "ungram_pl - ungram_sg"


@pytest.fixture(scope="module")
def noisy():
    return experiment(ITEMS, "lv05", contrast=ATTRACTION, readers=8)


def test_a_contrast_is_a_paired_t_interval_over_items():
    formula = "(gram_pl + ungram_pl) / 2 - gram_sg"
    found = experiment(ITEMS, "paper", contrast=formula).contrasts.set_index("offset").loc[-1]
    words = actr_parse.read(ITEMS["sentence"].tolist(), "paper")
    gram_sg, gram_pl, _, ungram_pl = words.query("zone == 5")["predicted_ms"].values.reshape(8, 4).T
    differences = (gram_pl + ungram_pl) / 2 - gram_sg
    low, high = stats.ttest_1samp(differences, 0).confidence_interval()
    expected = [differences.mean(), low, high]
    assert found[["mean_ms", "low_ms", "high_ms"]].tolist() == pytest.approx(expected, abs=0.01)


def test_regions_add_up_their_words():
    sentences = ["The old dog | barked | loudly.", "The cat | | slept all day."]
    items = pd.DataFrame({"item": 1, "condition": ["a", "b"], "sentence": sentences})
    found = experiment(items, "paper").conditions.set_index(["condition", "region"])["mean_ms"]
    ms = actr_parse.read([s.replace("|", "") for s in sentences], "paper")["predicted_ms"]
    expected = {("a", 1): ms[:3], ("a", 2): ms[3:4], ("a", 3): ms[4:5], ("b", 1): ms[5:7]}
    expected["b", 3] = ms[7:]
    assert found.to_dict() == pytest.approx({key: own.sum() for key, own in expected.items()})


def test_attraction_speeds_the_verb_and_retrieves_the_wrong_noun(noisy):
    assert noisy.contrasts.query("offset == 0")["high_ms"].item() < 0
    at_verb = noisy.retrievals.query("offset == 0")
    np.testing.assert_allclose(at_verb.groupby("item")["share"].sum(), 1)
    wrong = at_verb.query("retrieved_zone == 5").groupby("condition")["share"].mean()
    assert wrong["ungram_pl"] > 2 * wrong["ungram_sg"]


def test_simulated_readers_follow_a_latin_square(noisy):
    trials = noisy.trials.query("zone == 1")
    assert (pd.crosstab(trials["subject"], trials["item"]) == 1).all(axis=None)
    assert (pd.crosstab(trials["item"], trials["condition"]) == 2).all(axis=None)


def test_a_garden_path_of_a_noisy_model_hardly_depends_on_the_seed():
    first, second = (actr_parse.garden_path(model="lv05", seed=seed).effects for seed in (1, 2))
    assert 0 < (first["effect_ms"] - second["effect_ms"]).abs().max() < 8


def test_the_command_writes_its_tables_beside_readers_means(cli, noisy, tmp_path):
    items, observed, out = tmp_path / "items.csv", tmp_path / "trials.csv", tmp_path / "out"
    ITEMS.to_csv(items, index=False)
    noisy.trials.to_csv(observed, index=False)
    result = cli("experiment", items, "--model", "lv05", "--observed", observed, "--out", out)
    assert result.status == 0, result.err
    found = pd.read_csv(out / "conditions.csv").query("offset == 0").set_index("condition")
    means = noisy.trials.query("zone == 6").groupby("condition")["rt"].mean()
    assert found["observed_ms"].to_dict() == pytest.approx(means.to_dict(), abs=0.001)
    assert "What was retrieved" in (out / "report.html").read_text(encoding="utf-8")


def test_the_benchmark_marks_what_was_fitted():
    table = experiment("benchmark").benchmark.set_index("finding")
    assert table.loc["NP/Z garden path", "fitted_to"]
    assert not table.loc["Reflexives, target matches", "fitted_to"]


def test_interference_slows_an_object_relatives_verb():
    table = experiment("benchmark", "interference").benchmark.set_index("finding")
    assert table.loc["Object against subject relative, at the verb", "low_ms"] > 0


def test_a_misspelt_condition_is_named():
    with pytest.raises(InputError, match=r"no condition 'ungram_p'.*ungram_pl"):
        experiment(ITEMS, contrast="ungram_p - gram_sg")
