from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

from actr_parse.analysis import held_out, regression
from actr_parse.analysis.diamond import diamond
from actr_parse.analysis.formula import read_formula
from actr_parse.analysis.regression import regress
from actr_parse.errors import InputError


@pytest.fixture(scope="module")
def trials():
    """Eight readers crossed with twelve words; `a` matters, and `b` only echoes it."""
    random = np.random.default_rng(1)
    subject, word = np.divmod(np.arange(8 * 12), 12)
    a = random.normal(size=96)
    slope = 1 + 0.5 * random.normal(size=8)
    y = random.normal(size=8)[subject] + random.normal(size=12)[word] + slope[subject] * a
    table = {"a": a, "b": a + random.normal(size=96), "subject": subject, "word": word}
    return pd.DataFrame({**table, "y": y + 0.5 * random.normal(size=96)})


def test_a_mixed_model_maximises_the_marginal_likelihood(trials):
    x = np.c_[np.ones(len(trials)), trials["a"]]
    same = {g: np.equal.outer(*[trials[g].to_numpy()] * 2) for g in ("subject", "word")}

    def covariance(p):
        factor = x @ np.array([[p[2], 0], [p[3], p[4]]])
        return (
            factor @ factor.T * same["subject"] + p[5] ** 2 * same["word"] + p[6] ** 2 * np.eye(96)
        )

    def cost(p):
        residuals, v = trials["y"].to_numpy() - x @ p[:2], covariance(p)
        return (np.linalg.slogdet(2 * np.pi * v)[1] + residuals @ np.linalg.solve(v, residuals)) / 2

    best = optimize.minimize(cost, [0, 1, 1, 0, 0.5, 1, 0.5])
    errors = np.sqrt(np.diag(np.linalg.inv(x.T @ np.linalg.solve(covariance(best.x), x))))
    fit = regress(read_formula("y ~ a + (a | subject) + (1 | word)"), trials)
    assert fit.log_likelihood == pytest.approx(-best.fun, abs=1e-4)
    assert list(fit.coefficients["estimate"]) == pytest.approx(best.x[:2], abs=1e-3)
    assert list(fit.coefficients["se"]) == pytest.approx(errors, rel=1e-2)
    assert list(fit.random["sd"][-2:]) == pytest.approx(np.abs(best.x[5:]), rel=1e-2)
    assert (fit.parameters, fit.converged, fit.singular) == (7, True, False)


@pytest.mark.parametrize(
    "random",
    [
        "(1 | word)",
        "(1 | subject) + (1 | word)",
        "(1 | word) + (a + b | subject)",
        "(a + b || subject) + (1 | word)",
        "(1 | half) + (1 | word) + (0 + b | subject)",
    ],
)
def test_the_quick_search_ends_where_the_library_does(random, monkeypatch):
    rng = np.random.default_rng(2)
    subject, word = np.divmod(rng.permutation(9 * 60)[:400], 60)  # unbalanced
    a, b = rng.normal(size=400), 30 * rng.normal(size=400)
    own = rng.normal(size=9)[subject]
    y = own + rng.normal(size=60)[word] + (rng.normal(size=9)[subject] - own) * a
    table = pd.DataFrame({"a": a, "b": b, "subject": subject, "word": word, "half": word % 2})
    table["y"] = y + rng.normal(size=9)[subject] * b / 50 + rng.normal(size=400)
    formula, search, found = read_formula(f"y ~ a + b + {random}"), regression.best_theta, []
    monkeypatch.setattr(regression, "best_theta", lambda *given: found.append(search(*given)))
    alone = regress(formula, table)
    assert found[0] == pytest.approx(alone.theta, abs=2e-3)
    monkeypatch.undo()
    both = regress(formula, table)
    assert both.log_likelihood == pytest.approx(alone.log_likelihood, abs=1e-4)
    assert (both.converged, both.singular) == (True, alone.singular)


def test_singular_and_unconverged_fits_are_reported(trials, monkeypatch):
    centred = trials.assign(y=trials["y"] - trials.groupby("word")["y"].transform("mean"))
    fit = regress(read_formula("y ~ 1 + (1 | subject) + (1 | word)"), centred)
    assert fit.converged and fit.singular and "singular fit" in fit.notes[0]
    monkeypatch.setattr(regression, "MAX_ITERATIONS", 1)
    fit = regress(read_formula("y ~ a + (a | subject) + (1 | word)"), trials)
    assert not fit.converged and "did not converge" in fit.notes[0]


def test_least_squares_by_hand():
    fit = regress(read_formula("y ~ x"), pd.DataFrame({"x": [0, 1, 2, 3], "y": [0, 2, 2, 4]}))
    assert list(fit.coefficients["estimate"]) == pytest.approx([0.2, 1.2])
    assert fit.coefficients["t"][1] == pytest.approx(1.2 / np.sqrt(0.4 / 5))
    assert fit.log_likelihood == pytest.approx(-2 * (np.log(2 * np.pi * 0.2) + 1))


@pytest.mark.parametrize(
    ("right_side", "expected"),
    [
        ("f * x", {"(Intercept)": [1, 1], "f[q]": [0, 1], "x": [2, 3], "f[q]:x": [0, 3]}),
        ("f:x", {"(Intercept)": [1, 1], "f[p]:x": [2, 0], "f[q]:x": [0, 3]}),
        ("0 + f + g", {"f[p]": [1, 0], "f[q]": [0, 1], "g[s]": [1, 0]}),
    ],
)
def test_labels_are_coded_as_in_r(right_side, expected):
    formula = read_formula("y ~ " + right_side)
    table = pd.DataFrame({"f": ["p", "q"], "g": ["s", "r"], "x": [2, 3]})
    design = regression.design_matrix(formula.fixed, formula.intercept, table)
    assert design.to_dict("list") == expected


@pytest.mark.parametrize("random", ["", " + (1 | subject)"])
def test_a_copy_of_a_predictor_adds_nothing(trials, random):
    table = trials.assign(b=2 * trials["a"] + 1)
    places = pd.DataFrame({"item": table["word"], "sentence": table["word"]})
    result = diamond(read_formula("y ~ a + b" + random), ["a", "b"], table, places)
    assert list(result.tests["df"]) == [1, 1, 0, 0]
    assert list(result.tests["p"][2:]) == [1, 1]
    assert "not estimated: b" in result.models["notes"].iloc[-1]
    assert list(result.coefficients["term"][-2:]) == ["(Intercept)", "a"]


@pytest.mark.parametrize("jobs", [1, 2])
def test_the_diamond_tells_a_cause_from_its_echo(trials, jobs):
    full = read_formula("y ~ a + b + (a || subject) + (1 | word)")
    result = diamond(full, ["a", "b"], trials, trials, jobs=jobs)
    tests = result.tests.set_index(["predictor", "added_to"])
    assert (
        tests.loc[("a", "baseline + b"), "p"] < 0.01 < 0.05 < tests.loc[("b", "baseline + a"), "p"]
    )
    cold = [regress(full.without(gone), trials).log_likelihood for gone in ("ab", "b", "a", "")]
    assert list(result.models["log_likelihood"]) == pytest.approx(cold, abs=1e-3)
    assert tests["p"].iloc[0] == pytest.approx(stats.chi2.sf(2 * (cold[1] - cold[0]), 1), rel=1e-2)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ a + (1 | subject:word)", "has one observation"),
        ("y ~ a + (many | subject)", "more than 50 coefficients"),
        ("label ~ a", "must hold numbers"),
        ("y ~ a + (1 | one)", "cannot be fitted"),
    ],
)
def test_models_that_cannot_be_fitted(trials, formula, message):
    table = trials.assign(label=["p", "q"] * 48, one=1, many=trials["a"].astype(str))
    with pytest.raises(InputError, match=message):
        regress(read_formula(formula), table)


def test_held_out_rows_do_not_inform_their_own_prediction():
    predicted, scores = held_out.cross_validate(
        np.ones((4, 1)), np.array([0.0, 2, 10, 14]), np.array([0, 0, 1, 1])
    )
    assert predicted == pytest.approx([12, 12, 1, 1])
    assert scores[0] == pytest.approx(stats.norm.logpdf(0, 12, 2))


def test_the_permutation_test_flips_whole_units():
    differences, units = np.array([1.0, 2, -1, 0.5, 1, 1]), np.array([0, 0, 1, 2, 3, 3])
    totals = [np.dot(signs, [3, -1, 0.5, 2]) for signs in product((1, -1), repeat=4)]
    exact = np.mean(np.array(totals) >= 4.5)
    assert held_out.paired_permutation_p(differences, units, 0) == pytest.approx(exact, abs=0.01)
