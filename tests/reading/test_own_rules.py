"""Where a user's own rules and columns meet those of the model that they extend."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import actr_parse
from actr_parse import InputError, load_model
from actr_parse.memory.store import load_memory

WORDS = pd.DataFrame({"item": 1, "zone": [1, 2, 3], "word": ["The", "dog", "barked."]})


def test_a_column_cannot_silence_a_rule():
    with pytest.raises(InputError, match=r"rule 'wrap up'.*column 'wrapped'"):
        actr_parse.read(WORDS.assign(wrapped="no"), "reader")


def test_a_column_may_be_declared_as_a_slot(once):
    model = load_model("paper").extend(**once("odd yes", duration=0.08, process="odd"))
    model = model.extend(chunk_types={"word": ["odd"]})
    words = actr_parse.read(WORDS.assign(odd=["no", "yes", "no"]), model)
    assert words["odd_ms"].tolist() == [0, 80, 0]


def test_the_output_of_read_can_be_read_again():
    first = actr_parse.read(WORDS)
    again = actr_parse.read(first.drop(columns="tag"))
    assert again.columns.is_unique
    assert again["my_predicted_ms_low"].tolist() == first["predicted_ms_low"].tolist()


def test_a_column_without_latin_letters_still_has_a_name():
    assert actr_parse.read(WORDS.assign(頻度=[3, 4, 5]), "paper")["column"].tolist() == [3, 4, 5]


def test_one_table_of_predictors_needs_no_list():
    words = actr_parse.read(WORDS, "paper", predictors=WORDS.assign(cloze=[0.1, 0.2, 0.3]))
    assert words["cloze"].tolist() == [0.1, 0.2, 0.3]


@pytest.mark.parametrize("engine", ["schedule", "pyactr"])
def test_a_deadlock_after_a_failed_retrieval_says_how_to_go_on(once, engine):
    failing = load_model("paper").extend(**once("", "+retrieval> isa filler id =id nth 9"))
    with pytest.raises(InputError, match=r"deadlock.*`\?retrieval> state error`"):
        actr_parse.read(WORDS, failing, engine=engine)
    mended = failing.with_rule("give up", "?retrieval> state error ==> ~retrieval>")
    assert actr_parse.read(WORDS, mended, engine=engine)["rules_ms"].tolist() == [5 * 33] * 3


def test_the_rule_written_first_wins_and_is_named_as_the_cause(capsys):
    marks = "==> =word> isa word done yes"
    tests = "=g> isa reading state finish =word> isa word done None"
    rules = {
        "first": {"production": f"{tests} {marks}"},
        "second": {"production": f"{tests} zone =z length =z {marks}"},
    }
    model = load_model("paper").extend(chunk_types={"word": ["done"]}, rules=rules)
    actr_parse.read("The big dog barked.", model)
    assert "'dog' (item 1, word 3), where it matched, but rule 'first'" in capsys.readouterr().err


def test_a_second_rule_lets_the_reader_wait_for_a_buffer(once, capsys):
    stores = "=g> isa reading state storing +imaginal> isa reading state noun"
    model = (
        load_model("paper")
        .extend(buffers={"imaginal": {"delay": 0.2}}, **once("category noun", stores))
        .with_rule(
            "go on",
            "=g> isa reading state storing ?imaginal> state free ==> =g> isa reading state finish",
        )
    )
    assert actr_parse.read(WORDS, model)["imaginal_ms"].tolist() == [0, 200, 0]
    assert "Simulating" not in capsys.readouterr().err


def test_a_hierarchical_fit_lends_its_slowness_to_the_model_that_it_came_from():
    from actr_parse.fitting.observations import model_to_fit

    times = SimpleNamespace(observations=pd.DataFrame({"subject": [1, 2]}))
    fit = SimpleNamespace(
        model=model_to_fit(load_model("paper"), [times]).with_values({"slowness": 2}),
        draws={"slowness": np.array([1.9, 2.1])},
        summary={
            "converged": True,
            "memory": {"name": "paper", "sha256": load_memory("paper").sha256},
        },
    )
    words = actr_parse.read(WORDS, "paper", params=fit)
    pd.testing.assert_frame_equal(words, actr_parse.read(WORDS, params=fit))
    assert words["key_ms"].tolist() == [300] * 3


@pytest.mark.parametrize("command", ["read", "parse", "harvest"])
def test_the_output_never_replaces_the_input(cli, tmp_path, command):
    path, trees = tmp_path / "mine.mrg", "(S (NP (NNS Dogs)) (VP (VBP bark)))"
    path.write_text(trees)
    result = cli(command, path, "--out", path)
    assert result.status == 2 and "the input too" in result.err
    assert path.read_text() == trees


def test_retrievals_too_short_for_pyactrs_clock_still_add_up():
    model = load_model("reader").extend(retrievals={"rebuilt": {"latency": "0.00004"}})
    text = "The horse raced past the barn fell."
    fast, slow = (actr_parse.read(text, model, engine=e).iloc[-1] for e in ("schedule", "pyactr"))
    assert fast["steps_rebuilt"] > 10
    assert slow["reanalysis_ms"] == pytest.approx(fast["reanalysis_ms"], abs=0.15)
