"""Predicted times against hand-worked equations and against pyactr as it comes."""

import math

import numpy as np
import pandas as pd
import pyactr
import pytest
from nltk import Tree

import actr_parse
from actr_parse.commands.read import reading_task
from actr_parse.reading.model.definition import load_model


def parts(words):
    return words.filter(regex="_ms$").drop(columns="predicted_ms")


def test_a_word_takes_299_ms_plus_its_retrievals(task):
    words, facts = task.read().words, task.words
    lexical = 13.9 * np.exp(-0.661 * facts["base_level"].clip(-6))
    parsing = 13.9 * np.exp(-0.661 * facts["step_activation"])
    plain = ~facts["gap"]
    assert plain.sum() > 20
    np.testing.assert_allclose(words["lexical_ms"], lexical, atol=1e-3)
    np.testing.assert_allclose(
        words["predicted_ms"][plain], (299 + lexical + parsing)[plain], atol=1e-3
    )
    assert (words["parsing_ms"] > 0).all()


def test_wh_retrieval_follows_the_fillers_age(task):
    reading = task.read()
    gap = task.parse.gaps.iloc[0]
    events = reading.events
    asked = events[(events["name"] == "filler") & (events["row"] == gap["row"])].iloc[0]
    age_s = (asked["start_ms"] - reading.words["predicted_ms"][: gap["filler"]].sum()) / 1000
    expected = 13.9 * math.exp(-0.661 * math.log(age_s**-0.5))
    assert asked["end_ms"] - asked["start_ms"] == pytest.approx(expected, abs=1e-2)


def test_a_distant_filler_takes_longer():
    clause = "(SBAR (WHNP-1 (WP who)) (S (NP-SBJ {}) (VP (VBD saw) (NP (-NONE- *T*-1)))))"
    subjects = ["(PRP we)", "(DT the) (JJ tall) (JJ old) (JJ local) (NN baker)"]
    trees = [Tree.fromstring(f"(NP (NP (NNS men)) {clause.format(s)})") for s in subjects]
    near, far = actr_parse.read(trees, "paper").groupby("item")["wh_ms"].sum()
    assert 33 < near < far - 1


@pytest.mark.filterwarnings("ignore")
def test_times_equal_a_model_built_from_stock_pyactr_alone(capsys):
    """Its memory, motor module and screen are all pyactr's own."""
    task = reading_task("Fishermen mended sturdy trawlers", "paper")
    screen = pyactr.Environment(focus_position=(320, 180))
    stock = pyactr.ACTRModel(
        screen, subsymbolic=True, latency_factor=0.05, latency_exponent=0.3, rule_firing=0.033,
        retrieval_threshold=-50, motor_prepared=True, emma_noise=False,
        eye_mvt_scaling_parameter=0, automatic_visual_search=False,
    )  # fmt: skip
    for word in task.words.itertuples():
        for kind, activation in (
            ("lexeme", max(word.base_level, -6)),
            ("step", word.step_activation),
        ):
            chunk = pyactr.makechunk("", "known", about=word.word, sort=kind)
            stock.decmem[chunk] = np.array([])
            stock.decmem.add_activation(chunk, activation)
    stock.goal.add(pyactr.makechunk("", "job", at="look", about="nothing"))
    stock.productionstring(
        "look",
        "=g> isa job at look =visual> isa _visual value =w"
        " ==> =g> isa job at lexeme about =w ~visual>",
    )
    for kind, then in (("lexeme", "step"), ("step", "press")):
        ask = f"=g> isa job at {then} +retrieval> isa known about =w sort {kind}"
        stock.productionstring(
            kind, f"=g> isa job at {kind} about =w ?retrieval> state free ==> {ask}"
        )
    press = "=g> isa job at look +manual> isa _manual cmd press_key key space"
    stock.productionstring("press", f"=g> isa job at press ?retrieval> state free ==> {press}")
    shown = [{1: {"text": word, "position": (320, 180)}} for word in task.words["word"]]
    simulation = stock.simulation(
        gui=False, trace=False, environment_process=screen.environment_process,
        stimuli=shown, triggers="space", times=100,
    )  # fmt: skip
    presses = [0.0]
    while len(presses) <= len(shown):
        simulation.step()
        if simulation.current_event.action.startswith("KEY PRESSED"):
            presses.append(simulation.current_event.time)
    values = {"latency_factor": 0.05, "latency_exponent": 0.3, "attend_time": 0.033}
    ours = task.read(values).words["predicted_ms"]
    np.testing.assert_allclose(ours, 1000 * np.diff(presses), atol=0.5)


@pytest.mark.parametrize("model", ["paper", "wrap-up", "interference", "race", "reader"])
@pytest.mark.parametrize("engine", ["schedule", "pyactr"])
def test_parts_add_up(task, model, engine):
    words = actr_parse.read(task.text, model, engine=engine)
    np.testing.assert_allclose(parts(words).sum(axis=1), words["predicted_ms"], atol=0.01)
    assert (parts(words) >= 0).all(axis=None)


@pytest.mark.parametrize("process", ["lexical", "parsing", "wh"])
def test_switching_a_process_off_removes_its_time(task, process):
    on, off = task.read().words, actr_parse.read(task.text, "paper", off=[process])
    assert on[f"{process}_ms"].sum() > 0
    assert off[f"{process}_ms"].sum() == 0
    plain = ~task.words["gap"] | (process == "wh")
    expected = on["predicted_ms"] - on[f"{process}_ms"]
    np.testing.assert_allclose(off["predicted_ms"][plain], expected[plain], atol=0.01)


def test_wrap_up_adds_its_time_at_punctuation_alone(task):
    model = load_model("wrap-up").with_values({"wrap_up_time": 0.07})
    extra = task.with_model(model).read().words["wrap_up_ms"]
    np.testing.assert_allclose(
        extra, [70 * (w[-1] in ",.?") for w in task.words["word"]], atol=1e-3
    )


def test_a_similar_noun_slows_the_subjects_retrieval():
    rows = [
        (item, word, tag)
        for item, (noun, number) in enumerate([("cabinet", "NN"), ("cabinets", "NNS")])
        for word, tag in zip(
            f"The key to the {noun} was".split(), f"DT NN TO DT {number} VBD".split(), strict=True
        )
    ]
    table = pd.DataFrame(rows, columns=["item", "word", "tag"])
    words = actr_parse.read(table, "interference", off=["lexical", "parsing"])
    same, different = words.groupby("item")["subject_ms"].sum()

    assert same > different
    age = 4 * 0.299 + 0.033  # "key" was stored four words and a rule ago
    activation = math.log(age**-0.5) + 2 * (1.5 - math.log(2))  # pyactr's fan counts the cue too
    assert different == pytest.approx(33 + 139 * math.exp(-0.661 * activation), abs=0.05)


def test_the_faster_route_wins_the_race(task):
    race = task.with_model(load_model("race").without("parsing", "wh"))
    lexical = 13.9 * np.exp(-0.661 * task.words["base_level"].clip(-6))
    sounding = 4.0 * task.words["length"]
    assert (lexical < sounding).any() and (lexical > sounding).any()
    times = race.simulate({"letter_time": 0.004})
    np.testing.assert_allclose(times, 299 + np.minimum(lexical, sounding), atol=0.2)


def test_rules_and_formulas_see_the_users_columns(once):
    table = pd.DataFrame(
        {
            "item": 1,
            "word": ["Dogs", "chase", "cats"],
            "Animate?": ["yes", "no", "yes"],
            "length": [7, 8, 9],
        }
    )
    model = load_model("paper").extend(
        **once("animate yes", duration="my_length / 1000", process="mine")
    )
    assert actr_parse.read(table, model)["mine_ms"].tolist() == [7, 0, 9]


def test_trace_shows_the_chunks(cli):
    result = cli("read", "Wow! None café's.", "--model", "paper", "--trace")
    assert result.status == 0
    assert "RULE FIRED: retrieve parsing steps" in result.err
    assert "RETRIEVED: lexeme(form=café's" in result.err and "RETRIEVED: step(action=" in result.err
    assert [line.split(",")[2] for line in result.out.splitlines()] == [
        "word",
        "Wow!",
        "None",
        "café's.",
    ]
