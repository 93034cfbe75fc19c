"""Model files: extending them, and the mistakes that people make in them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import actr_parse
from actr_parse import InputError, load_model
from actr_parse.files import bundled
from actr_parse.reading.model import formula as fx

SENTENCE = "The dog barked, twice."


@pytest.fixture
def model_file(tmp_path):
    def write(text, name="mine.toml"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write


def rule(production):
    return f'extends = "paper"\n[rules.mine]\nproduction = """{production}"""'


def test_a_file_adds_replaces_removes_fixes_and_frees(model_file):
    model_file('extends = "wrap-up"\n[parameters.latency_factor]\nvalue = 0.2', "base.toml")
    model = load_model(
        model_file(
            """extends = "base.toml"
            rules."retrieve another wh-dependent".remove = true
            rules."press key".duration = 0.01
            parameters.rule_firing.prior = { distribution = "Gamma", alpha = 2, beta = 40 }"""
        )
    )
    assert model.free == ("latency_exponent", "rule_firing", "wrap_up_time")
    assert model.values()["latency_factor"] == 0.2
    assert model.values()["rule_firing"] == 0.033 and model.values()["wrap_up_time"] == 0.05
    assert "retrieve another wh-dependent" not in model.file.rules
    assert actr_parse.read(SENTENCE, model)["rules_ms"].tolist() == [76] * 4


@pytest.mark.parametrize(
    "path", sorted(bundled("models").glob("*.toml")), ids=lambda path: path.stem
)
def test_a_model_survives_being_written_out(model_file, path):
    model = load_model(path.stem)
    again = load_model(model_file(model.to_toml()))
    assert again.to_toml() == model.to_toml()
    assert again.file == model.file or model.left_over  # which is not written
    assert list(again.file.rules) == list(model.file.rules)


def test_the_wrap_up_model_is_short():
    assert len((bundled("models") / "wrap-up.toml").read_text().splitlines()) <= 20


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("extends = paper", r"not valid TOML.*line 1"),
        ('extends = "papr"', "Did you mean 'paper'"),
        ('extends = "mine.toml"', "extends itself"),
        ('extends = "paper"\nformat = 2', "format 2"),
        ('extends = "paper"\n[rule.x]', "no key 'rule'. Did you mean 'rules'"),
        ('extends = "paper"\n[rules.x]\nduration = 1', r"\[rules.x.production\]: Field required"),
        ('extends = "paper"\nrules."pres key".remove = true', "Did you mean 'press key'"),
        ('extends = "paper"\nparameters.x.value = "slow"', r"\[parameters.x.value\]"),
        ('extends = "paper"\nparameters.x.prior = { alpha = 1 }', "needs a distribution"),
        (
            'extends = "paper"\nparameters.rule_fireing.value = 1',
            "uses.*Did you mean 'rule_firing'",
        ),
        ('extends = "paper"\ntiming.key = "key_pres"', "Did you mean 'key_press'"),
        ('extends = "paper"\ntiming.key = "cloze"', "give it with --predictors"),
        ('extends = "reader"\nmemory = "paper"', "needs a left-corner memory"),
        ('extends = "reader"\nparameters.length.value = 0.01', "'length' is a fact"),
        ('extends = "paper"\ntiming.key = "tag"', "must be a number, but is 'DT' at 'The'"),
        ('extends = "paper"\ntiming.key = "open(1)"', "no function 'open'"),
        ('extends = "paper"\ntiming.key = "a.b"', "not allowed"),
        ('extends = "paper"\ntiming.key = "1 / (length - 3)"', "'press key' would take inf"),
        ('extends = "paper"\noff = ["lexicon"]', "Did you mean 'lexical'"),
        ('extends = "paper"\nparser.bean = 2', "Did you mean 'beam'"),
        (
            'extends = "paper"\nparser.cue_weights = { tree0_lable = 2 }',
            "Did you mean 'tree0_label'",
        ),
        (rule("=g> state finish\n=> ~g>"), "rule 'mine': line 2"),
        (rule("=word> isa word tga NN ==> ~word>"), "'mine': in =word>, 'tga' is not a slot"),
        ('extends = "paper"\npyactr.production_compilation = true', "not supported"),
        (rule("=word> isa < word ==> ~word>"), "cannot make a chunk"),
        (rule("=goal> isa reading ==> ~g>"), "no buffer 'goal'"),
        (rule("=g> isa raeding ==> ~g>"), "Did you mean 'reading'"),
        (rule("?retrieval> state fre ==> ~g>"), "Did you mean 'state free'"),
        (rule("=g> isa reading ==> =g> isa reading state =x"), "no condition binds =x"),
        (rule("=g> isa reading ==> !g> show state"), "would call Python"),
        (rule("=g> isa reading ==> +retrieval> isa lexeme form dog"), "by the word's `id`"),
    ],
)
@pytest.mark.parametrize("engine", ["schedule", "pyactr"])
def test_mistakes_are_named(model_file, text, message, engine):
    with pytest.raises(InputError, match=message) as caught:
        actr_parse.read(SENTENCE, model_file(text), engine=engine)
    assert "mine.toml" in str(caught.value)


@pytest.mark.parametrize("engine", ["schedule", "pyactr"])
@pytest.mark.parametrize(
    ("state", "cause"),
    [("lost", "deadlock: no rule matches after rule 'mine'"), ("finish", "endless loop: 'mine'")],
)
def test_a_stuck_model_names_rule_word_and_buffers(cli, model_file, engine, state, cause):
    conditions = "=g> isa reading state finish =word> isa word punctuation comma"
    path = model_file(rule(f"{conditions} ==> =g> isa reading state {state}"))
    result = cli("read", SENTENCE, "--model", path, "--engine", engine)
    assert result.status == 2
    assert cause in result.err and "'barked,' (item 1, word 3)" in result.err
    assert f"state= {state}" in result.err


@pytest.mark.parametrize("engine", ["schedule", "pyactr"])
@pytest.mark.parametrize(
    ("facts", "utility", "cause"),
    [
        ("punctuation coma", 0, "`=word> punctuation coma` did not hold"),
        ("", -1, "'press key' came first"),
    ],
)
def test_a_rule_that_never_fires_is_explained(capsys, once, engine, facts, utility, cause):
    actr_parse.read(
        SENTENCE, load_model("paper").extend(**once(facts, utility=utility)), engine=engine
    )
    message = capsys.readouterr().err
    assert "rule 'mine' never fires" in message and cause in message
    assert "(item 1, word" in message and "state= finish" in message


def test_cue_weights_change_the_parsers_activations():
    model = load_model("paper").extend(parser={"cue_weights": {"tree0_label": 0}})
    full, blind = (actr_parse.read(SENTENCE, m)["activation"] for m in ("paper", model))
    assert blind.mean() < full.mean() - 1


def test_the_live_model_takes_rules_in_pyactrs_own_way():
    import pyactr

    live = actr_parse.pyactr_model(SENTENCE, "paper")
    assert isinstance(live, pyactr.ACTRModel)
    live.productionstring(
        "dwell on nouns",
        "=g> isa reading state finish =word> isa word category noun ?retrieval> state free"
        " ==> =word> isa word category seen",
        utility=1,
    )
    live.simulation().run(10)
    extra = live.reading_times_ms - actr_parse.read(SENTENCE, "paper")["predicted_ms"]
    np.testing.assert_allclose(extra, [0, 33, 0, 0], atol=0.3)


@pytest.mark.filterwarnings("error")
def test_two_live_models_do_not_affect_each_other():
    names = ["wrap-up", "interference"]
    alone = [actr_parse.read(SENTENCE, name, engine="pyactr")["predicted_ms"] for name in names]
    agents = [actr_parse.pyactr_model(SENTENCE, name) for name in names]
    simulations = [agent.simulation() for agent in agents]
    for tick in range(1, 300):
        for simulation in simulations:
            simulation.run(tick / 100)
    for agent, expected in zip(agents, alone, strict=True):
        np.testing.assert_allclose(agent.reading_times_ms, expected, atol=1e-3)


FORMULAS = st.recursive(
    st.sampled_from(["a", "b", "0", "1", "2.5"]),
    lambda part: st.builds(
        str.format,
        st.sampled_from(["({} + {})", "({} - {})", "({} * {})", "min({}, {})", "max({}, -{})"]),
        part,
        part,
    ),
    max_leaves=8,
)


@given(FORMULAS, st.floats(-5, 5), st.floats(-5, 5))
def test_formulas_mean_what_python_means(source, a, b):
    names = {"a": a, "b": b}
    value = fx.evaluate(fx.parse(source), lambda leaf: names[leaf.operands[0]])
    assert value == pytest.approx(eval(source, names.copy()))


def test_an_accent_stored_apart_from_its_letter_is_read_no_slower():
    composed, apart = (actr_parse.read(f"A {w} closed.") for w in ("caf\u00e9", "cafe\u0301"))
    assert apart["word"][1] == "cafe\u0301"
    assert apart["predicted_ms"].tolist() == composed["predicted_ms"].tolist()
