"""The default reader's steps, repairs and dependencies, against their equations worked by hand."""

import numpy as np
import pytest

import actr_parse
from actr_parse.data.stimuli import load_text
from actr_parse.errors import InputError
from actr_parse.reading.task import prepare

GARDEN_PATH = "While the man hunted the deer ran into the woods."


@pytest.fixture(scope="module")
def task():
    return prepare(load_text([GARDEN_PATH, "The nurse who the doctor helped was tired."]))


def step_ms(values, activation):
    factor = 1000 * values["pace"] * values["step_factor"] * values["latency_factor"]
    return factor * np.exp(-values["latency_exponent"] * activation)


@pytest.mark.parametrize("engine", ["schedule", "pyactr"])
def test_each_step_takes_the_time_of_its_own_activation(task, engine):
    values, steps = task.model.values(), task.parse.steps
    shifted = task.words["syntactic_surprisal"].to_numpy()[steps["row"]]
    own = values["step_scale"] * steps["relative_activation"] - values["competition"] * shifted
    expected = step_ms(values, own).groupby(steps["row"]).sum()
    words = task.read(engine=engine).words
    assert words["parsing_ms"].tolist() == pytest.approx(expected.tolist(), abs=0.11)


def test_a_repair_is_so_many_attempts_at_its_steps(task):
    values, steps, word = task.model.values(), task.parse.rebuilt, task.words.loc[6]
    steps, share = steps[(steps["row"] == 6) & ~steps["retry"]], word["repair_share"]
    attempts = (1 - (1 - share) ** values["patience"]) / share
    once = step_ms(values, values["step_scale"] * steps["relative_activation"]).sum()
    expected = (
        values["repair_probability"] * (1 - share) * attempts * values["repair_factor"] * once
    )
    assert expected > 10
    assert task.read().words["reanalysis_ms"][6] == pytest.approx(expected, abs=0.01)


def at_verb(column, *sentences):
    return actr_parse.read(list(sentences)).query("word in ('was', 'were')")[column].tolist()


def test_distance_and_failed_agreement_slow_the_verb_and_a_lure_eases_it():
    near, far, wrong, lured = at_verb(
        "dependency_ms",
        "The letter was short.",
        "The letter from the lawyers in the cities was short.",
        "The letter from the lawyer were short.",
        "The letter from the lawyers were short.",
    )
    assert 0 < near < far < lured < wrong


def test_rivals_are_counted_by_hand(task):
    verbs = task.words[task.words["has_subject"]].tail(2)
    columns = ["word", "subject_rivals", "number_rivals", "shows_number", "agrees"]
    assert verbs[columns].to_numpy().tolist() == [
        ["helped", 1, 0, False, True],
        ["was", 1, 1, True, True],
    ]
    assert task.facts.tables["gap"]["filler_rivals"].tolist() == [1]


def test_a_clock_inside_a_sum_is_refused(task):
    model = task.model.extend(retrievals={"step": {"latency": "latency + spent(lexical)"}})
    with pytest.raises(InputError, match=r"with `each`, spent\(\) can only be a factor"):
        task.with_model(model)
