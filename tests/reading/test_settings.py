"""Whatever a model file sets either changes the times, alike in both engines, or is refused."""

from typing import NamedTuple

import numpy as np
import pytest
from pyactr import ACTRModel

import actr_parse
from actr_parse import InputError, load_model
from actr_parse.commands.read import reading_task
from actr_parse.memory.activation import LIFETIME_S, LIFETIME_WORDS, base_level
from actr_parse.reading.model import formula as fx
from actr_parse.reading.model import schema
from actr_parse.reading.model.decay import base_level_formula
from actr_parse.reading.model.schema import extended
from actr_parse.reading.task import prepare

TEXT = "The keys to the door that he said was old were lost."
ENGINES = ("schedule", "pyactr")
PRIOR = {"distribution": "Beta", "alpha": 5, "beta": 5}


def value(**numbers):
    return {"parameters": {name: {"value": number} for name, number in numbers.items()}}


def switch(**switches):
    return {"pyactr": switches}


def own(tests="", actions="", name="mine", **keys):
    """A rule that fires once at each word, before the key press."""
    production = f"""=g> isa reading state finish =word> isa word id =id marked None {tests}
        ?retrieval> state free ==> =word> isa word marked yes {actions}"""
    return {
        "chunk_types": {"word": ["marked"]},
        "rules": {name: {"production": production, **keys}},
    }


def rule(name, production, **keys):
    return {"rules": {name: {"production": production, "optional": True, **keys}}}


def both(*layers):
    tables = {}
    for layer in layers:
        tables = extended(tables, layer)
    return tables


CHOICE = both(own(name="other", duration=0, optional=True), own(duration=0.2, optional=True))
REWARDED = both(CHOICE, {"rules": {"mine": {"reward": -5}}}, switch(utility_learning=True))
SLOW_TO_LEARN = both(REWARDED, {"rules": {"mine": {"utility": 3}}})
PARTIAL = both(
    switch(partial_matching=True),
    {"forget_sentences": False},
    rule(
        "retrieve the subject",
        """=g> isa reading state finish =word> isa word finite yes done None ?retrieval> state free
        ==> =g> isa reading state attach =word> isa word done yes +subject> isa noun role none""",
    ),
)
GIVES_UP = rule("give up", "=g> state attach ?subject> state error ==> =g> state finish ~subject>")
CLEARS = rule(
    "attach the subject", "=g> state attach ?subject> state free ==> =g> state finish ~subject>"
)
LOOKS = rule(
    "look",
    """=g> isa reading state attend =visual_location> isa _visuallocation ==> ~visual_location>""",
    duration=0.3,
    utility=1,
)
NO_LOOKING = rule("move attention", "=g> isa reading state move ==> =g> isa reading state attend")
SHIFTS = both(
    rule(
        "move attention",
        """=g> isa reading state move ==> =g> isa reading state shift
        +visual_location> isa _visuallocation screen_x closest""",
    ),
    rule(
        "shift",
        """=g> isa reading state shift =visual_location> isa _visuallocation ==>
        =g> isa reading state wait +visual> isa _visual cmd move_attention
        screen_pos =visual_location""",
    ),
    rule(
        "wait",
        """=g> isa reading state wait ?visual> state free
        ==> =g> isa reading state attend""",
    ),
)
NOTES = both(
    {"buffers": {"notes": {}}},
    own(actions="=g> isa reading state noting +notes> isa reading state seen"),
    rule(
        "go on", "=g> isa reading state noting ?notes> state free ==> =g> isa reading state finish"
    ),
)
# Strict harvesting clears `notes`, which "consult" tests and does not change.
HARVESTS = both(
    {"buffers": {"notes": {"start": "isa reading state seen"}}},
    {"rules": {name: {"remove": True} for name in load_model("paper").file.rules}},
    rule(
        "read on",
        """=g> isa reading state attend =visual> isa _visual ?manual> state free ==>
        =g> isa reading state done ~visual>""",
    ),
    rule("consult", "=g> state done =notes> state seen ==> =g> state finish"),
    rule(
        "do without",
        "=g> isa reading state done ?notes> buffer empty ==> =g> isa reading state finish",
        duration=0.2,
    ),
    rule(
        "press",
        """=g> isa reading state finish ==> =g> isa reading state attend
        +manual> isa _manual cmd press_key key space""",
    ),
)


class Works(NamedTuple):
    """`change` alters the times of `model` with `given` laid over it."""

    change: dict
    model: str = "paper"
    given: dict = {}  # noqa: RUF012


class Refused(NamedTuple):
    change: dict
    cause: str
    model: str = "paper"


def in_searches(change, given=None):
    """What bears on a search of the model's own memory, which `paper` never makes."""
    return [Works(change, "interference", given or {}), Refused(change, "own declarative memory")]


def in_table(table, entry, **keys):
    return {table: {entry: keys}}


CASES = {
    # pyactr's parameters
    "rule_firing": [Works(value(rule_firing=0.06))],
    "latency_factor": [Works(value(latency_factor=0.1), m) for m in ("paper", "interference")],
    "latency_exponent": [Works(value(latency_exponent=0.3))],
    "decay": [
        *(Works(value(decay=0.4), model) for model in ("paper", "interference")),
        Refused(value(decay=-1), "below 0"),
    ],
    "instantaneous_noise": [
        Works(value(instantaneous_noise=0.5)),
        Refused(value(instantaneous_noise=-1), "below 0"),
    ],
    "retrieval_threshold": in_searches(
        value(retrieval_threshold=3),
        GIVES_UP,
    ),
    "strength_of_association": in_searches(value(strength_of_association=3)),
    "mismatch_penalty": [
        *in_searches(value(mismatch_penalty=2), PARTIAL),
        Refused(value(mismatch_penalty=2), "partial_matching is off", "interference"),
    ],
    "utility_noise": [Works(value(utility_noise=1), given=CHOICE)],
    "utility_alpha": [
        Works(value(utility_alpha=0.9), given=SLOW_TO_LEARN),
        Refused(value(utility_alpha=0.9), "utility_learning is off"),
    ],
    "eye_mvt_angle_parameter": [Refused(value(eye_mvt_angle_parameter=2), "point of gaze")],
    "eye_mvt_scaling_parameter": [
        Refused(value(eye_mvt_scaling_parameter=0.05), r"\[timing\] encoding"),
        Works(
            both(
                value(eye_mvt_scaling_parameter=0.05),
                {"timing": {"encoding": "eye_mvt_scaling_parameter"}},
            )
        ),
    ],
    # pyactr's switches
    "subsymbolic": [Refused(switch(subsymbolic=False), "by their activations")],
    "baselevel_learning": in_searches(switch(baselevel_learning=False)),
    "optimized_learning": in_searches(switch(optimized_learning=True)),
    "buffer_spreading_activation": in_searches(switch(buffer_spreading_activation={"word": 9})),
    "spreading_activation_restricted": [
        Works(
            switch(spreading_activation_restricted=False),
            "interference",
            switch(buffer_spreading_activation={"g": 3}),
        ),
        Refused(switch(spreading_activation_restricted=True), "own declarative memory"),
    ],
    "association_only_from_chunks": in_searches(switch(association_only_from_chunks=True)),
    "partial_matching": in_searches(
        switch(partial_matching=True),
        both(
            PARTIAL,
            switch(partial_matching=False),
            GIVES_UP,
        ),
    ),
    "activation_trace": [Refused(switch(activation_trace=True), "use --trace", "interference")],
    "utility_learning": [
        Works(REWARDED, given=CHOICE),
        Refused(switch(utility_learning=True), "no rule has a `reward`"),
    ],
    "motor_prepared": [Refused(switch(motor_prepared=False), r"\[timing\] key")],
    "strict_harvesting": [Works(switch(strict_harvesting=True), given=HARVESTS)],
    "production_compilation": [Refused(switch(production_compilation=True), "not supported")],
    "automatic_visual_search": [
        Works(switch(automatic_visual_search=True), given=both(LOOKS, NO_LOOKING)),
        Refused(switch(automatic_visual_search=True), "visual_location"),
    ],
    "emma": [
        Works(switch(emma=False), given=SHIFTS),
        Refused(switch(emma=False), "moves the eyes"),
    ],
    "emma_noise": [
        Works(switch(emma_noise=True), given={"timing": {"encoding": 0.05}}),
        Refused(switch(emma_noise=True), "encoding is 0"),
    ],
    "emma_landing_site_noise": [Refused(switch(emma_landing_site_noise=True), "point of gaze")],
    # The keys of a model file
    "ModelFile.off": [
        *(
            Works({"off": [process]})
            for process in ("visual", "lexical", "parsing", "rules", "key")
        ),
        Works({"off": ["subject"]}, "interference"),
        Refused({"off": ["wrap_up"]}, "no process"),
    ],
    "ModelFile.forget_sentences": [Refused({"forget_sentences": True}, "own declarative memory")],
    "ModelFile.cue_in_fan": in_searches({"cue_in_fan": False}),
    "ModelFile.practice": [
        Works({"practice": 0}, given={"timing": {"pace": "1 + practice / 1000"}}),
        Refused({"practice": 0}, "depends on practice"),
    ],
    "ModelFile.parameters": [
        Refused(value(patience=1), "no time uses it"),
        Refused(in_table("parameters", "patience", prior=PRIOR), "no time uses it"),
        Refused(in_table("parameters", "retrieval_threshold", prior=PRIOR), "own declarative"),
        Refused(both(value(patience=1), {"terms": {"wait": "patience"}}), "no time uses it"),
    ],
    "ModelFile.terms": [
        Works(
            {"terms": {"press": 0.3}}, given={"terms": {"press": 0.1}, "timing": {"key": "press"}}
        ),
        Refused({"terms": {"press": 0.3}}, "no time uses it"),
    ],
    "ModelFile.retrievals": [Refused(in_table("retrievals", "sound", latency="1"), "no rule asks")],
    "Timing.pace": [Works({"timing": {"pace": 2}})],
    "Timing.encoding": [Works({"timing": {"encoding": 0.1}})],
    "Timing.key": [Works({"timing": {"key": 0.1}})],
    "Timing.latency": [Works({"timing": {"latency": "0.1 * exp(-0.1 * activation)"}})],
    "Rule.production": [
        Works(own()),
        Works(own(actions="gap no", utility=1)),  # which the rule for wh-dependents reads
        *(Refused(own(actions=fact), "writing") for fact in ("tag VB", "length 9", "depth 1")),
        Refused(own("tag NN", "tag VB"), "writing 'tag'"),
        Refused(own(actions="base_level 0"), "writing 'base_level'"),
        Refused(own(actions="=retrieval> isa step label S"), "writing 'label'"),
    ],
    "Rule.duration": [Works(in_table("rules", "press key", duration=0.1))],
    "Rule.utility": [Works(in_table("rules", "mine", utility=-1), given=CHOICE)],
    "Rule.reward": [Refused(in_table("rules", "press key", reward=1), "utility_learning is off")],
    "Rule.process": [Works(in_table("rules", "press key", process="wh"), given={"off": ["wh"]})],
    "Buffer.kind": [Refused(in_table("buffers", "word", kind="gaol"), "'goal' or 'retrieval'")],
    "Buffer.start": [Works(in_table("buffers", "notes", start=""), given=HARVESTS)],
    "Buffer.delay": [
        Works(in_table("buffers", "notes", delay=0.2), given=NOTES),
        *(Refused(in_table("buffers", name, delay=0.2), "kind goal") for name in ("g", "word")),
    ],
    "Buffer.scale": [
        Works(in_table("buffers", "subject", scale=30), "interference"),
        Refused(in_table("buffers", "retrieval", scale=30), "in this buffer", "interference"),
    ],
    "Buffer.rehearse": [
        Works(in_table("buffers", "subject", rehearse=True), "interference", CLEARS),
        Refused(in_table("buffers", "retrieval", rehearse=False), "in this buffer"),
    ],
    "Buffer.process": [
        Works(in_table("buffers", "subject", process="wh"), "interference", {"off": ["wh"]})
    ],
    "RetrievedType.source": [Refused(in_table("retrievals", "filler", source="word"), "since")],
    "RetrievedType.each": [
        Works(in_table("retrievals", "step", each="gap", activation=-6)),
        Refused(
            in_table("retrievals", "filler", each="gap"), "cannot have a `source`|only be a factor"
        ),
    ],
    "RetrievedType.slots": [Refused(in_table("retrievals", "step", slots=["lable"]), "'label'")],
    "RetrievedType.activation": [
        Works(in_table("retrievals", "step", activation=0)),
        Refused(in_table("retrievals", "step", activation=0, latency="0.1"), "does not use it"),
    ],
    "RetrievedType.latency": [Works(in_table("retrievals", "step", latency="0.1"))],
    "RetrievedType.process": [
        Works(in_table("retrievals", "step", process="wh"), given={"off": ["wh"]})
    ],
}
# Tables whose own keys are above, keys that are no settings, and keys with tests of their own.
ELSEWHERE = {
    *("format", "about", "chunk_types", "pyactr", "timing", "buffers", "rules", "optional"),
    *("memory", "parser", "likelihood", "fitted"),
}


def cases(kind):
    every = [(name, case) for name, listed in CASES.items() for case in listed]
    return [pytest.param(case, id=name) for name, case in every if isinstance(case, kind)]


@pytest.fixture(scope="module")
def paper():
    return reading_task(TEXT, "paper")


def times(task, model, engine):
    return task.with_model(model).read(engine=engine, runs=1).words["predicted_ms"].to_numpy()


def test_every_setting_has_a_case():
    tables = (schema.ModelFile, schema.Timing, schema.Rule, schema.Buffer, schema.RetrievedType)
    keys = {f"{t.__name__}.{key}" for t in tables for key in t.model_fields if key not in ELSEWHERE}
    assert {name for name, listed in CASES.items() if listed} == {
        *ACTRModel.MODEL_PARAMETERS,
        *keys,
    }


@pytest.mark.parametrize("case", cases(Works))
def test_a_setting_changes_the_times_alike_in_both_engines(paper, case):
    before = load_model(case.model).extend(**case.given)
    scheduled, simulated = (times(paper, before.extend(**case.change), e) for e in ENGINES)
    np.testing.assert_allclose(scheduled, simulated, atol=0.5)
    assert np.abs(simulated - times(paper, before, "pyactr")).max() > 0.5


@pytest.mark.parametrize("case", cases(Refused))
def test_a_setting_that_would_do_nothing_is_refused(paper, case):
    """By the task, which both engines start from."""
    with pytest.raises(InputError, match=case.cause):
        paper.with_model(load_model(case.model).extend(**case.change))


def test_a_setting_at_its_default_is_let_be(paper):
    tables = both(switch(motor_prepared=True, emma=True), value(eye_mvt_scaling_parameter=0.01))
    given, plain = (
        times(paper, m, "schedule") for m in (paper.model.extend(**tables), paper.model)
    )
    np.testing.assert_array_equal(given, plain)


def test_a_removed_rule_may_leave_its_settings_behind(paper, tmp_path):
    model = load_model("interference").without_rule("retrieve the subject")
    model = model.without_rule("attach the subject").with_values({"subject_scale": 3})
    (tmp_path / "alone.toml").write_text(model.to_toml(), encoding="utf-8")
    for same in (model, load_model(tmp_path / "alone.toml")):
        both_ways = (times(paper, m.without("wh"), "schedule") for m in (same, paper.model))
        np.testing.assert_allclose(*both_ways)


@pytest.mark.parametrize(
    ("setting", "cause"), [({"voters": 3}, "voters"), ({"lookahead": False}, "never sees")]
)
def test_a_parser_setting_that_the_memory_lacks_is_refused(paper, setting, cause):
    with pytest.raises(InputError, match=rf"reader.toml: \[parser\].*{cause}"):
        prepare(paper.text, load_model("reader").extend(parser=setting))


def summed_base_level(uses, decay):
    return np.log(np.sum((LIFETIME_S * np.arange(1, uses + 1) / uses) ** -decay))


@pytest.mark.parametrize("decay", [0, 0.2, 0.5, 0.8, 1, 1.5])
@pytest.mark.parametrize("uses", [1, 2, 7, 100_000])
def test_the_formula_for_a_base_level_is_the_sum_over_uses(uses, decay):
    formula = base_level_formula(fx.number(uses / LIFETIME_WORDS))
    expected = summed_base_level(uses, decay)
    assert fx.evaluate(formula, lambda _: decay) == pytest.approx(expected, abs=0.003)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("fitted", [False, True])
def test_decay_reaches_words_and_steps(paper, engine, fitted):
    """Whether it is the model's value, or one that a fit tries."""
    setting = {"prior": PRIOR} if fitted else {"value": 0.6}
    slow = paper.model.with_values({"latency_factor": 10})  # so that pyactr's rounding is slight
    task = paper.with_model(slow.with_parameter("decay", **setting))
    words, usual = task.read({"decay": 0.6}, engine).words, paper.with_model(slow).read().words
    uses = np.rint(paper.words["frequency"] * LIFETIME_WORDS).astype(int)
    levels = np.maximum([summed_base_level(n, 0.6) for n in uses], -6)
    np.testing.assert_allclose(words["lexical_ms"], 10_000 * np.exp(-0.661 * levels), 0.002, 0.15)
    # Whichever chunks made the step, their base levels fall by no less and no more than these.
    extremes = [base_level(p, 0.6) - base_level(p) for p in (1e-6, 1)]
    least, most = sorted(np.exp(-0.661 * np.array(extremes)))
    assert least < words["parsing_ms"].sum() / usual["parsing_ms"].sum() < most


def test_decay_reaches_the_words_of_the_live_model(paper):
    live = actr_parse.pyactr_model(TEXT, "paper")
    live.model_parameters["decay"] = 0.4
    live.simulation().run(20)
    expected = times(paper, paper.model.with_parameter("decay", value=0.4), "schedule")
    np.testing.assert_allclose(live.reading_times_ms, expected, atol=0.5)
