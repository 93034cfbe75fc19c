"""Ablative tests: each predictor over the baseline, and over the baseline and all the others.

With two predictors these are the four models and four tests of Jin & Schuler's diamond.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import NamedTuple

import pandas as pd
from scipy import stats

from actr_parse.analysis import held_out
from actr_parse.analysis.formula import RegressionFormula, variables_of
from actr_parse.analysis.regression import Regression, design_matrix, regress
from actr_parse.jobs import run_parts

BASELINE = "baseline"
ROUNDING = 0.01  # of a log-likelihood, as far as the optimiser takes it

Model = tuple[str, ...]  # the predictors that it holds as fixed effects


class NestedPair(NamedTuple):
    predictor: str
    smaller: Model
    larger: Model


@dataclass(frozen=True)
class Diamond:
    """The tables of docs/reference/compare.md. `pairs` is empty for mixed models."""

    models: pd.DataFrame
    tests: pd.DataFrame
    pairs: pd.DataFrame
    coefficients: pd.DataFrame
    random_effects: pd.DataFrame


def model_name(model: Model) -> str:
    return " + ".join((BASELINE, *model))


def nested_pairs(predictors: Sequence[str]) -> list[NestedPair]:
    everything = tuple(predictors)
    alone = [NestedPair(name, (), (name,)) for name in everything]
    last = [
        NestedPair(name, tuple(p for p in everything if p != name), everything)
        for name in everything
    ]
    return list(dict.fromkeys(alone + last))


def likelihood_ratio_p(gain: float, added_parameters: int) -> float:
    """Twice the gain in log-likelihood is χ² if the added terms explain nothing."""
    return float(stats.chi2.sf(2 * gain, added_parameters)) if added_parameters else 1.0


def diamond(
    full: RegressionFormula,
    predictors: Sequence[str],
    table: pd.DataFrame,
    places: pd.DataFrame,
    seed: int = 0,
    jobs: int | None = 1,
) -> Diamond:
    """`places` gives the `item` and `sentence` of each row of `table`."""
    nested = nested_pairs(predictors)
    in_order = sorted(dict.fromkeys(m for pair in nested for m in pair[1:]), key=len)
    formulas = {model: full.without(set(predictors) - set(model)) for model in in_order}
    fits = _fit_all(formulas, nested, table, jobs)
    models = pd.DataFrame([_describe(model, fits[model], fits[()]) for model in in_order])
    tests = pd.DataFrame([_test(pair, fits[pair.smaller], fits[pair.larger]) for pair in nested])
    pairs = pd.DataFrame(columns=["first", "second", "held_out_difference", "permutation_p"])
    if not full.random:
        units = held_out.choose_units(places["sentence"])
        # A model with a coefficient for each item cannot predict an item that it has not seen.
        items = None if "item" in variables_of(full.fixed) else places["item"]
        folds = held_out.choose_folds(items, units)
        response = table[full.response].to_numpy(float)
        scores, explained = {}, []
        for model, formula in formulas.items():
            design = design_matrix(formula.fixed, formula.intercept, table).to_numpy()
            predicted, scores[model] = held_out.cross_validate(design, response, folds)
            explained.append(held_out.r_squared(response, predicted))
        models["held_out_r2"] = explained
        gains = [scores[pair.larger] - scores[pair.smaller] for pair in nested]
        tests["held_out_gain"] = [gain.sum() for gain in gains]
        tests["permutation_p"] = [held_out.paired_permutation_p(g, units, seed) for g in gains]
        for first, second in combinations(predictors, 2):
            difference = scores[first,] - scores[second,]
            p = held_out.paired_permutation_p(difference, units, seed, two_sided=True)
            pairs.loc[len(pairs)] = [first, second, difference.sum(), p]
    return Diamond(
        models,
        tests,
        pairs,
        _stack({model: fits[model].coefficients for model in in_order}),
        _stack({model: fits[model].random for model in in_order}),
    )


def _fit_all(
    formulas: dict[Model, RegressionFormula],
    nested: list[NestedPair],
    table: pd.DataFrame,
    jobs: int | None,
) -> dict[Model, Regression]:
    """All models share their random effects, so the full model's are a good start for the rest."""
    *others, everything = formulas
    first = regress(formulas[everything], table)
    work = partial(regress, table=table, start=first.theta)
    rest = run_parts(work, [formulas[model] for model in others], jobs, "Fitting models")
    fits = {**dict(zip(others, rest, strict=True)), everything: first}
    for _, smaller, larger in nested:
        # A model that fits worse than one nested in it has stopped at a local optimum.
        if fits[larger].log_likelihood < fits[smaller].log_likelihood - ROUNDING:
            fits[larger] = regress(formulas[larger], table, fits[smaller].theta)
    return fits


def _describe(model: Model, fit: Regression, baseline: Regression) -> dict[str, object]:
    return {
        "model": model_name(model),
        "log_likelihood": fit.log_likelihood,
        "gain": fit.log_likelihood - baseline.log_likelihood,
        "parameters": fit.parameters,
        "aic": 2 * (fit.parameters - fit.log_likelihood),
        "converged": fit.converged,
        "singular": fit.singular,
        "notes": "; ".join(fit.notes),
        "formula": fit.formula.text(),
    }


def _test(pair: NestedPair, smaller: Regression, larger: Regression) -> dict[str, object]:
    gain = larger.log_likelihood - smaller.log_likelihood
    added = larger.parameters - smaller.parameters
    return {
        "predictor": pair.predictor,
        "added_to": model_name(pair.smaller),
        "gain": gain,
        "chi_squared": 2 * gain,
        "df": added,
        "p": likelihood_ratio_p(gain, added),
        "converged": smaller.converged and larger.converged,
        "singular": smaller.singular or larger.singular,
    }


def _stack(tables: dict[Model, pd.DataFrame]) -> pd.DataFrame:
    named = {model_name(model): table for model, table in tables.items()}
    return pd.concat(named, names=["model"]).reset_index("model").reset_index(drop=True)
