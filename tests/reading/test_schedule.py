"""The recorded schedule against its slow twin: pyactr, run on every word."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from actr_parse.commands.read import reading_task
from actr_parse.reading.model.definition import load_model
from actr_parse.reading.schedule import tape
from actr_parse.reading.task import NeedsSimulation

MODELS = ["paper", "wrap-up", "interference", "reader"]
PRIOR = {"prior": {"distribution": "Gamma", "alpha": 2, "beta": 10}}


@pytest.fixture(scope="module", params=MODELS)
def each(request, task):
    return reading_task(task.text, request.param)


@settings(max_examples=5)
@given(seed=st.integers(0, 2**32))
def test_agrees_with_pyactr(each, seed):
    rng, values = np.random.default_rng(seed), each.model.values()
    values |= {name: values[name] * rng.uniform(0.3, 1.6) for name in each.model.free}
    schedule = each.schedule()
    np.testing.assert_allclose(
        schedule.predict(schedule.theta(values)), each.simulate(values), atol=0.5
    )


def test_both_engines_give_the_same_events_and_parts(each):
    fast, slow = each.read(), each.read(engine="pyactr")
    for column in fast.words.filter(regex="_ms$"):
        np.testing.assert_allclose(fast.words[column], slow.words[column], atol=0.5)
    assert sorted(fast.events["name"]) == sorted(slow.events["name"])


def test_gradient_equals_finite_differences(each):
    schedule = each.schedule()
    theta = schedule.theta(each.model.values())
    weights = np.random.default_rng(0).normal(size=len(each.words))
    whole = schedule.tape_of(each.passages)
    work = tape.workspace(whole, 1)
    tape.forward(whole, theta, work)
    nudges = 1e-7 * np.eye(len(theta))
    slopes = [
        weights @ (schedule.predict(theta + d) - schedule.predict(theta - d)) / 2e-7 for d in nudges
    ]
    np.testing.assert_allclose(tape.backward(whole, work, weights), slopes, rtol=1e-4, atol=1e-2)


def test_selected_items_keep_their_times(each):
    schedule, rows = each.schedule(), each.passages[-1]
    theta = schedule.theta(each.model.values())
    own = schedule.tape_of([rows])
    found = tape.forward(own, theta, tape.workspace(own, 1))
    np.testing.assert_allclose(found, schedule.predict(theta)[rows])


def test_like_words_are_recorded_once(task):
    long = reading_task(["The dog barked at the cat."] * 200, "paper")
    assert sum(map(len, long.schedule().compiler.recording.runs)) < 20


def test_a_task_survives_pickling(task):
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(task)).simulate(), task.simulate())


def assert_exact(task):
    assert task.check([{"latency_factor": 0.3}, {"latency_exponent": 0.1}]) < 0.5
    np.testing.assert_allclose(task.read().words["predicted_ms"], task.simulate(), atol=0.5)


def test_a_rule_that_compares_words_is_not_recorded_too_coarsely(changed):
    remember = """=g> isa reading state finish last ~=id =word> isa word id =id tag =t
        ?retrieval> state free ==> =g> isa reading last =id before =b latest =t"""
    repeat = """=g> isa reading state finish latest =t last ~=id =word> isa word id =id tag =t
        ?retrieval> state free ==> =g> isa reading last =id"""
    rules = {
        "same tag": {"production": repeat, "duration": 0.2, "optional": True},
        "new tag": {"production": remember.replace(" before =b", "")},
    }
    model = changed(chunk_types={"reading": ["last", "latest"]}, rules=rules).model
    task = reading_task("The big old red dog saw the cat food box.", model)
    repeats = task.words["tag"] == task.words["tag"].shift()
    assert 0 < repeats.sum() < len(repeats) - 1
    assert (task.read().words["rules_ms"] > 250).tolist() == repeats.tolist()
    assert_exact(task)


def test_work_that_spills_over_delays_the_next_word(changed):
    rule = """=g> isa reading state finish =word> isa word done None length =n
        ?retrieval> state free ?imaginal> state free
        ==> =word> isa word done yes +imaginal> isa thought size =n"""
    press = load_model("paper").file.rules["press key"].production
    task = changed(
        chunk_types={"word": ["done"], "thought": ["size"]},
        buffers={"imaginal": {"delay": "0.08 * length"}},
        rules={
            "think": {"production": rule, "utility": -1},
            "press key": {
                "production": press.replace("?manual>", "=word> isa word done yes ?manual>")
            },
        },
    )
    words = task.read().words
    assert words.loc[2, "imaginal_ms"] > 200  # "reporter" is thought about while "who" is read
    assert words.loc[1, "imaginal_ms"] == 0
    assert_exact(task)


@pytest.mark.parametrize(
    ("tables", "cause"),
    [
        ({"parameters": {"instantaneous_noise": {"value": 0.2}}}, "instantaneous_noise"),
        ({"parameters": {"utility_noise": PRIOR}}, "utility_noise"),
        (
            {"pyactr": {"utility_learning": True}, "rules": {"press key": {"reward": 1}}},
            "utility_learning, rewarded by rule 'press key'",
        ),
    ],
)
def test_chance_and_learning_need_simulation(changed, tables, cause):
    task = changed(**tables)
    with pytest.raises(NeedsSimulation, match=cause):
        task.schedule()
    assert np.isfinite(task.read().words["predicted_ms"]).all()


def test_noise_follows_the_seed(changed):
    task = changed(parameters={"instantaneous_noise": {"value": 0.5}})
    assert (task.simulate(seed=1) == task.simulate(seed=1)).all()
    assert (task.simulate(seed=1) != task.simulate(seed=2)).any()


def test_a_race_is_found_even_where_one_rule_always_wins(task):
    race = task.with_model(load_model("race").with_values({"letter_time": 10}))
    with pytest.raises(NeedsSimulation, match="'retrieve parsing steps' and 'parse by sound' race"):
        race.schedule()


def test_a_search_that_fails_at_other_values_is_caught(task):
    failure = "=g> isa reading state attach ?subject> state error ==> =g> isa reading state finish"
    model = load_model("interference").extend(
        parameters={
            "retrieval_threshold": {
                "value": -5,
                "prior": {"distribution": "Normal", "mu": 0, "sigma": 3},
            }
        },
        rules={"give up": {"production": failure, "duration": 0.2, "optional": True}},
    )
    searching = task.with_model(model)
    assert searching.check([{"retrieval_threshold": -4}]) < 0.5
    with pytest.raises(NeedsSimulation, match="rule 'give up'"):
        searching.check([{"retrieval_threshold": 3}])


def test_all_of_natural_stories_shapes_agree(corpora):
    task = reading_task("natural-stories", "paper")
    rng = np.random.default_rng(0)
    draws = [
        {"latency_factor": rng.gamma(2, 0.1), "latency_exponent": rng.gamma(2, 0.25)}
        for _ in range(5)
    ]
    assert 0 < task.check(draws) < 0.5
