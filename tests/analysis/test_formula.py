import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from actr_parse.analysis import presets
from actr_parse.analysis.formula import Random, read_formula
from actr_parse.analysis.variables import Variables, word_variables
from actr_parse.data.observed import ReadingTimes
from actr_parse.data.stimuli import load_text
from actr_parse.errors import InputError


def test_reads_the_papers_notation():
    formula = read_formula(
        "log(rt) ~ z.(wlen) * scale( lag(x,2) ) + (1 + z.(wlen) || subject) + (1 | sentid:subject)"
    )
    assert formula.response == "log(rt)"
    assert formula.fixed == (("z(wlen)",), ("z(lag(x, 2))",), ("z(wlen)", "z(lag(x, 2))"))
    assert formula.random == (
        Random((("z(wlen)",),), ("subject",), correlated=False),
        Random((), ("sentid", "subject")),
    )
    assert read_formula(formula.text()) == formula
    assert formula.without(["x"]).fixed == (("z(wlen)",),)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("rt ~ open('{file}', 'w')", "no function 'open'"),
        ("rt ~ z(__import__('pathlib').Path('{file}').touch())", "no function '__import__'"),
        ("rt ~ lgo(x)", "Did you mean 'log'"),
        ("rt ~ z(x + 1)", "takes one variable"),
        ("rt ~ lag(z(x))", "goes innermost"),
        ("rt ~ lag(x, 0)", "1 to 10 words back"),
        ("rt ~ x + (1 | subject", "Expected RPAREN"),
        ("rt ~ " + "z(" * 9 + "x" + ")" * 9, "nested more than"),
        ("rt ~ " + "*".join("abcdefghijklmnopqrstuvwxyz"), "an interaction of more than"),
    ],
)
def test_refuses_what_is_not_a_formula_and_runs_nothing(text, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read_formula(text.format(file=tmp_path / "made"))
    assert not list(tmp_path.iterdir())


@given(st.lists(st.sampled_from([*"+*:|()~`-/01, {}", "x", "z(", "lag(", "I", "**"]), max_size=12))
def test_any_text_is_read_or_refused_with_a_message(parts):
    try:
        assert read_formula("rt ~ " + "".join(parts)).response == "rt"
    except InputError as error:
        assert str(error).startswith("formula")


def test_appendix_d1_has_slopes_for_both_predictors():
    full = presets.full_formula(presets.PRESETS["appendix-d1"], ["neural", "pcfg"], [])
    terms = "z(length) + z(frequency) + z(ngram) + z(neural) + z(pcfg)"
    assert full.text() == (
        f"log(rt) ~ {terms} + (1 + {terms} | subject) + (1 | word) + (1 | sentence:subject)"
    )


def test_a_predictor_that_the_formula_names_stays_as_written():
    preset = presets.Baseline("rt ~ log(a) + (predictors | subject)", spillover=1)
    assert presets.full_formula(preset, ["a", "b"], []).text() == (
        "rt ~ log(a) + z(b) + z(lag(b, 1)) + (1 + log(a) + z(b) + z(lag(b, 1)) | subject)"
    )


def test_means_lose_readers_and_saccades():
    full = presets.full_formula(presets.PRESETS["appendix-d2"], ["a"], [])
    assert presets.for_means(full).text() == "log(rt) ~ z(position) + z(length) + z(ngram) + z(a)"


def table_of(formula, **observations):
    text = load_text(["a bb ccc dddd", "eeeee ffffff."])  # the mean length is 22 / 6
    rows = pd.DataFrame(observations)
    variables = Variables(ReadingTimes(text, rows), word_variables(text))
    return variables.table(read_formula(formula), np.ones(len(rows), bool))


def test_lags_follow_the_text_and_regions_are_summed():
    table = table_of(
        "log(rt) ~ length + lag(length) + z(position) + punctuated",
        first_row=[2, 4, 5], last_row=[3, 4, 5], rt=[1.0, np.e, 1.0],
    )  # fmt: skip
    assert list(table["log(rt)"]) == pytest.approx([0, 1, 0])
    assert list(table["length"]) == [7, 5, 7]
    assert list(table["lag(length, 1)"]) == pytest.approx([2, 22 / 6, 5])
    assert list(table["z(position)"]) == pytest.approx([1, -1, 0])
    assert list(table["punctuated"]) == [0, 0, 1]


def test_cum_adds_the_words_that_a_saccade_passed_over():
    rows = [3, 2, 1, 4]
    table = table_of("rt ~ cum(length)", first_row=rows, last_row=rows, rt=1, wdelta=[3, 1, -2, 4])
    assert list(table["cum(length)"]) == [2 + 3 + 4, 3, 2, 5]


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("rt ~ lenght", "Did you mean 'length'"),
        ("rt ~ (1 | subject)", "needs single trials"),
        ("rt ~ z(word)", "needs numbers"),
        ("log(rt) ~ 1", r"no value at item 1, zone 2 \('bb'\), where rt is 0"),
    ],
)
def test_variables_that_cannot_be_had(formula, message):
    with pytest.raises(InputError, match=message):
        table_of(formula, first_row=[0, 1], last_row=[0, 1], rt=[1.0, 0.0])
