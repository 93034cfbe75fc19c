"""A floor under each headline accuracy, a little below what is measured, on development data.

When a change raises a figure, raise its floor. Test splits and the SAP items are never scored here.
"""

from pathlib import Path

import pandas as pd
import pytest

import actr_parse
from actr_parse.analysis.held_out import r_squared
from actr_parse.data.corpora.treebanks import load_treebank
from actr_parse.data.stimuli import load_text
from actr_parse.data.times import load_times
from actr_parse.parsing.process import parse_sentences
from actr_parse.parsing.settings import ParserSettings
from actr_parse.transitions.left_corner.relations import relations
from actr_parse.transitions.left_corner.steps import derivation

PAIRS = Path(__file__).parents[1] / "experiments" / "model_written_garden_paths.csv"


@pytest.fixture(scope="module")
def trees(corpora):
    return load_treebank("ptb-sample:dev").trees[::2]


@pytest.mark.parametrize(
    ("options", "floor"),
    [
        pytest.param({"memory": "shift-reduce"}, 81.0, id="shift-reduce"),
        pytest.param({"memory": "left-corner", "lookahead": False}, 88.3, id="left-corner"),
        pytest.param({"memory": "english"}, 90.0, id="english"),
        pytest.param({"parser": "pcfg"}, 82.7, id="pcfg"),
    ],
)
def test_bracket_f1_from_words_alone(trees, options, floor):
    assert actr_parse.evaluate(trees, **options)["f1"] > floor


def test_bracket_f1_of_the_neural_parser_without_look_ahead(trees):
    pytest.importorskip("torch")
    assert actr_parse.evaluate(trees[::2], parser="neural", lookahead=False)["f1"] > 88.0


def test_variance_that_the_default_reader_explains(corpora):
    """With the bundled values, over every word that has a time."""
    times = load_times("natural-stories", items="1-5")
    predicted = actr_parse.read(times.text, jobs=1)["predicted_ms"].to_numpy()
    observed = times.observations
    assert r_squared(observed["rt"].to_numpy(), predicted[observed["first_row"]]) > 0.49


@pytest.fixture(scope="module")
def effects_ms():
    return actr_parse.garden_path(PAIRS, jobs=1).effects.groupby("construction")["effect_ms"]


@pytest.mark.parametrize(
    ("construction", "floor_ms"),
    [("reduced relative", 150), ("NP/S", 45), ("NP/Z", 150), ("object relative", 40)],
)
def test_garden_path_size(effects_ms, construction, floor_ms):
    effects = effects_ms.get_group(construction)
    assert effects.mean() > floor_ms
    assert (effects > 0).mean() > 0.7


@pytest.mark.parametrize(
    ("construction", "floor"), [("reduced relative", 0.6), ("NP/S", 0.85), ("NP/Z", 0.85)]
)
def test_garden_paths_end_with_the_right_subject(construction, floor):
    pairs = pd.read_csv(PAIRS).query("construction == @construction")
    trees = parse_sentences(load_text(pairs["sentence"].tolist()).sentences, None, ParserSettings())
    right = []
    for pair, (tree, _) in zip(pairs.itertuples(), trees, strict=True):
        steps = derivation(tree)
        verb = [n for n, step in enumerate(steps) if step.word != ","][pair.critical - 1]
        subject = relations(steps)[verb].subject
        right.append(bool(subject) and steps[subject.head].word == pair.tied_to)
    shares = pd.Series(right).groupby(pairs["condition"].to_numpy()).mean()
    assert shares["ambiguous"] > floor
    assert shares["control"] == 1
