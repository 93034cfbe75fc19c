"""The compiled engine against its definition: pyactr, given the same random draws."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import actr_parse
from actr_parse import InputError, load_model
from actr_parse.commands.read import reading_task
from actr_parse.reading.simulation.run import simulated_events

TEXT = [
    "The key to the cabinets are on the table. They said that the men who he met hurt themselves.",
    "Which book did the woman read?",
]
CUES = ["role subject", "number =n", "role subject number =n", "role ~subject", "id ~=id role =r"]
AT_THE_END = "=g> isa reading state finish ?retrieval> state free"


@pytest.fixture(scope="module")
def lv05():
    return reading_task(TEXT, "lv05")


def numbers(low, high):
    return st.integers(int(100 * low), int(100 * high)).map(lambda n: n / 100)


@st.composite
def extra_rule(draw, name):
    """It fires at most once at a word, and searches memory, writes a note, or only takes time."""
    facts = draw(st.sampled_from(["", "finite yes", "nominal yes", "nominal no gap no"]))
    cues = draw(st.sampled_from(CUES))
    actions = [
        "",
        f"=g> isa reading state attach @cues> isa wanted role =r +dependent> isa noun {cues}",
        "+notes> isa noun id =id role =r",
        "=g> isa reading state attach +dependent> isa noun number =n ~notes>",
    ]
    production = f"""{AT_THE_END} ?notes> state free
        =word> isa word id =id number =n role =r {facts} {name} None
        ==> =word> isa word {name} yes {draw(st.sampled_from(actions))}"""
    duration = draw(st.sampled_from([0, 0.01, "0.004 * length", "0.3 * spent(lexical)"]))
    return {"production": production, "duration": duration, "utility": draw(numbers(-1, 2))}


@st.composite
def models(draw):
    names = ["first", "second", "third"][: draw(st.integers(1, 3))]
    rules = {name: draw(extra_rule(name)) | {"optional": True} for name in names}
    note = f"""{AT_THE_END} ?notes> state free =word> isa word id =id gap yes noted None
        ==> =word> isa word noted yes +notes> isa noun id =id"""
    rules["note a gap"] = {"production": note, "optional": True}
    # A word is pressed away only when no other rule wants it, whatever the noise.
    rules["press key"] = {"utility": -1000}
    learns, partial = draw(st.booleans()), draw(st.booleans())
    if learns:
        rules["first"]["reward"] = draw(numbers(-2, 2))
    values = {
        "instantaneous_noise": numbers(0, 0.6),
        "utility_noise": st.sampled_from([0, 0.5]),
        "retrieval_threshold": numbers(-2, 1.5),
        "latency_factor": numbers(0.02, 0.4),
        "latency_exponent": numbers(0.3, 1.2),
        "decay": st.sampled_from([0.5, 0.3]),
        "strength_of_association": numbers(0, 3),
    } | ({"mismatch_penalty": numbers(0, 2)} if partial else {})
    parameters = {name: {"value": draw(own)} for name, own in values.items()}
    return {
        "rules": rules,
        "parameters": parameters | ({} if partial else {"mismatch_penalty": {"remove": True}}),
        "chunk_types": {"word": [*names, "noted"]},
        "buffers": {
            "notes": {"delay": draw(st.sampled_from([0, 0.05, "0.06 * length"]))},
            "dependent": {"rehearse": draw(st.booleans())},
        },
        "forget_sentences": draw(st.booleans()),
        "cue_in_fan": draw(st.booleans()),
        "pyactr": {
            "partial_matching": partial,
            "utility_learning": learns,
            "optimized_learning": draw(st.booleans()),
            "spreading_activation_restricted": draw(st.booleans()),
        },
    }


def in_order(events):
    table = events[["row", "module", "process", "name", "start_ms", "end_ms"]]
    return table.sort_values(["row", "module"], kind="stable", ignore_index=True).astype(
        dict.fromkeys(["module", "process", "name"], str)
    )


@settings(max_examples=25, phases=[Phase.generate])
@given(tables=models(), seed=st.integers(0, 2**32))
def test_generated_models_give_pyactrs_events(lv05, tables, seed):
    task = lv05.with_model(lv05.model.extend(**tables))
    values = task.model.values()
    ours = task.engine.run(values, task.passages, seed, range(1), True).events
    theirs = simulated_events(task.program, task.passages, values, seed, 1)
    pd.testing.assert_frame_equal(in_order(ours), in_order(theirs), check_dtype=False, atol=0.01)


@pytest.mark.parametrize("name", ["paper", "race", "wrap-up", "interference", "reader", "lv05"])
def test_bundled_models_give_pyactrs_times(name):
    task = reading_task(TEXT, name)
    np.testing.assert_allclose(task.runs({}, 3, range(1))[0], task.simulate(seed=3), atol=0.01)


def test_read_averages_over_runs(lv05):
    runs = lv05.runs({}, 4, range(60))
    for jobs in (1, 2):
        words = lv05.read(seed=4, runs=60, jobs=jobs).words
        np.testing.assert_allclose(words["predicted_ms"], runs.mean(axis=0), atol=0.001)
        np.testing.assert_allclose(words["predicted_ms_sd"], runs.std(axis=0, ddof=1), atol=0.01)
    assert words.loc[5, "predicted_ms_sd"] > 10 * words.loc[0, "predicted_ms_sd"] >= 0


def test_a_deadlock_is_explained_by_pyactr(lv05):
    stuck = lv05.model.without_rule("give up the search").with_values({"retrieval_threshold": 9})
    with pytest.raises(InputError, match=r"'are'.*deadlock.*state error"):
        actr_parse.read(TEXT, stuck)


@pytest.mark.parametrize(("factor", "penalty"), [(0.15, 0.25), (0.15, 0.15), (0.3, 0.15)])
def test_lv05_matches_the_published_implementation(corpora, factor, penalty):
    """inter-act's nouns both have a base level of 0."""
    reference = pd.read_csv(corpora / "interference" / "lv05-reference.csv")
    reference = reference[(reference["lf"] == factor) & (reference["mp"] == penalty)]
    endings = ["cabinet was", "cabinets was", "cabinets were", "cabinet were"]  # in its order
    sentences = [f"The key to the {ending} rusty." for ending in endings]
    items = pd.DataFrame(
        {"item": 1, "condition": list("abcd"), "sentence": sentences, "critical": 6}
    )
    model = load_model("lv05").extend(pyactr={"baselevel_learning": False})
    model = model.with_values({"latency_factor": factor, "mismatch_penalty": penalty})
    result = actr_parse.experiment(items, model, runs=20_000)
    found = result.words.query("offset == 0")["dependency_ms"]
    np.testing.assert_allclose(found, reference["mean_ms"], atol=2)
    shares = result.retrievals.query("retrieved == 'key'")["share"]
    np.testing.assert_allclose(shares, reference["p_target"], atol=0.02)
