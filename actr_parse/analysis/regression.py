"""One model fitted by maximum likelihood: least squares, or mixedlm for random effects."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

import mixedlm
import numpy as np
import pandas as pd
from mixedlm.models.checks import ModelCheckError
from scipy import stats

from actr_parse.analysis.crossed import Effects, best_theta
from actr_parse.analysis.formula import Random, RegressionFormula, Term
from actr_parse.errors import InputError

INTERCEPT = "(Intercept)"
MAX_ITERATIONS = 1000
MAX_COLUMNS = 2000
MAX_SLOPES = 50
# The optimiser reports success whenever it stalls, so the gradient is checked too: a step of 0.01
# in a relative standard deviation must change the deviance by less than about 0.05.
MAX_GRADIENT = 5.0
FOUND_GRADIENT = 0.5  # above this, the library searches on from where `best_theta` ended


@dataclass(frozen=True)
class Regression:
    """`coefficients` has `term`, `estimate`, `se`, `t`, `p`; `random` has `group`, `term`, `sd`."""

    formula: RegressionFormula
    log_likelihood: float
    parameters: int
    coefficients: pd.DataFrame
    random: pd.DataFrame
    converged: bool = True
    singular: bool = False
    notes: tuple[str, ...] = ()
    theta: np.ndarray | None = field(default=None, repr=False)


def design_matrix(
    terms: Sequence[Term], intercept: bool, table: pd.DataFrame, limit: int = MAX_COLUMNS
) -> pd.DataFrame:
    """The terms' columns, with labels in R's treatment coding.

    A label variable loses its first level if the rest of its term is in the model too. formulaic is
    no faster, and for `f:g` without main effects it gives other coefficients than R and lme4.
    """
    columns = {INTERCEPT: np.ones(len(table))} if intercept else {}
    present: set[frozenset[str]] = {*map(frozenset, terms), *[frozenset[str]()] * intercept}
    for term in sorted(terms, key=len):
        levels = [_levels(table[name], frozenset(term) - {name} in present) for name in term]
        if len(columns) + math.prod(map(len, levels)) > limit:
            raise InputError(
                f"formula: with {':'.join(term)} there are more than {limit:,} coefficients. A "
                "variable of many levels belongs in a random intercept, such as (1 | word)."
            )
        for choice in product(*levels):
            pairs = list(zip(term, choice, strict=True))
            label = ":".join(name if level is None else f"{name}[{level}]" for name, level in pairs)
            parts = [
                table[name] if level is None else table[name] == level for name, level in pairs
            ]
            columns[label] = np.prod(parts, axis=0, dtype=float)
        if len(term) == 1 and levels != [[None]]:
            present.add(frozenset())  # all of its levels together do the intercept's work
    if not columns:
        raise InputError("formula: a part has neither an intercept nor a term.")
    return pd.DataFrame(columns)


def _levels(values: pd.Series, without_first: bool) -> list[Any]:
    if pd.api.types.is_numeric_dtype(values):
        return [None]
    return list(values.astype("category").cat.categories)[without_first:]


def independent_columns(design: np.ndarray) -> np.ndarray:
    """Which columns add something to those before them. The others have no estimate, as in R."""
    basis = np.empty((design.shape[1], design.shape[1]))
    estimable = np.zeros(design.shape[1], dtype=bool)
    # The triangular factor has the columns' geometry in as few rows as there are columns.
    triangle = np.asarray(np.linalg.qr(design, mode="r"))
    for number, column in enumerate(triangle.T):
        known = basis[: estimable.sum(), : len(column)]
        rest = column - known.T @ (known @ column)
        if np.linalg.norm(rest) > 1e-7 * np.linalg.norm(column):
            basis[estimable.sum(), : len(column)] = rest / np.linalg.norm(rest)
            estimable[number] = True
    return estimable


def regress(
    formula: RegressionFormula, table: pd.DataFrame, start: np.ndarray | None = None
) -> Regression:
    """`start` is the `theta` of a model with the same random effects."""
    if not pd.api.types.is_numeric_dtype(table[formula.response]):
        raise InputError(f"formula: the response {formula.response} must hold numbers.")
    design = design_matrix(formula.fixed, formula.intercept, table)
    estimable = independent_columns(design.to_numpy())
    if len(table) < estimable.sum() + 2:
        raise InputError(
            f"{len(table)} observations are too few for {design.shape[1]} coefficients. "
            "Give a shorter --formula, such as 'rt ~ 1', and --spillover 0."
        )
    if table[formula.response].nunique() < 2:
        raise InputError(f"{formula.response} is the same in every observation.")
    if formula.random:
        result = _mixed(formula, table, design.loc[:, estimable], start)
    else:
        result = _least_squares(formula, table[formula.response], design.loc[:, estimable])
    if estimable.all():
        return result
    names = ", ".join(design.columns[~estimable])
    note = f"constant, or determined by other terms, so not estimated: {names}"
    return replace(result, notes=(*result.notes, note))


def _least_squares(
    formula: RegressionFormula, response: pd.Series, design: pd.DataFrame
) -> Regression:
    from statsmodels.regression.linear_model import OLS

    fit = OLS(response.to_numpy(float), design.to_numpy()).fit()
    coefficients = _coefficients(list(design.columns), fit.params, fit.bse, fit.df_resid)
    residual = pd.DataFrame({"group": ["residual"], "term": [""], "sd": [np.sqrt(fit.scale)]})
    return Regression(formula, float(fit.llf), design.shape[1] + 1, coefficients, residual)


def _mixed(
    formula: RegressionFormula, table: pd.DataFrame, design: pd.DataFrame, start: np.ndarray | None
) -> Regression:
    slopes = [design_matrix(r.slopes, r.intercept, table, MAX_SLOPES) for r in formula.random]
    plain, columns = _coded(formula, table, design, slopes)
    terms = [
        Effects(columns[":".join(part.group)].to_numpy(), block.to_numpy(), part.correlated)
        for part, block in zip(formula.random, slopes, strict=True)
    ]
    found = best_theta(terms, np.c_[design, columns["response"]], start, MAX_ITERATIONS)
    # The library's default refits every singular model without gradients, at many times the cost.
    control = mixedlm.LmerControl(
        optimizer="L-BFGS-B",
        use_analytic_gradient=True,
        maxiter=MAX_ITERATIONS,
        ftol=1e-12,
        optCtrl={"maxcor": 50} | ({} if found is None else {"gtol": FOUND_GRADIENT}),
        restart_edge=found is None,
        check_conv=False,
        check_singular=False,
        check_rankX="ignore",
    )
    start = start if found is None else found
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        try:
            fit = mixedlm.lmer(plain, columns, REML=False, control=control, start=start)
        except (ModelCheckError, RuntimeError) as error:
            raise InputError(f"{formula.text()}: cannot be fitted. {error}") from None
    notes = [
        str(warning.message).rstrip(".") for warning in caught if warning.category is UserWarning
    ]
    gradient = fit.gradient_norm if fit.gradient_norm is not None else np.inf
    converged = bool(gradient < MAX_GRADIENT and fit.n_iter < MAX_ITERATIONS)
    if not converged:
        notes.append(f"did not converge (gradient {gradient:.3g}; {fit.message})")
    singular = bool(fit.isSingular())
    if singular:
        notes.append("singular fit: a variance is zero, or some random effects determine another")
    spreads = [
        (":".join(part.group), term, sd)
        for part, coded, group in zip(
            formula.random, slopes, fit.VarCorr().groups.values(), strict=True
        )
        for term, sd in zip(coded, group.stddev.values(), strict=True)
    ]
    return Regression(
        formula,
        float(fit.logLik().value),
        int(fit.logLik().df),
        _coefficients(list(design.columns), fit.beta, np.sqrt(np.diag(fit.vcov())), np.inf),
        pd.DataFrame([*spreads, ("residual", "", fit.sigma)], columns=["group", "term", "sd"]),
        converged,
        singular,
        tuple(notes),
        fit.theta,
    )


def _coded(
    formula: RegressionFormula,
    table: pd.DataFrame,
    design: pd.DataFrame,
    slopes: list[pd.DataFrame],
) -> tuple[str, pd.DataFrame]:
    """The model over ready columns, since the library codes and drops others than R does."""
    columns = {"response": table[formula.response].to_numpy(float)}

    def add(block: pd.DataFrame) -> tuple[Term, ...]:
        names = [f"column {len(columns) + n}" for n in range(block.shape[1])]
        columns.update(zip(names, block.to_numpy().T, strict=True))
        return tuple((name,) for name in names)

    random = []
    for part, block in zip(formula.random, slopes, strict=True):
        group = ":".join(part.group)
        columns[group] = table.groupby(list(part.group), observed=True).ngroup().to_numpy()
        if columns[group].max() + 1 >= len(table):
            raise InputError(
                f"formula: each level of {group} has one observation, so its variance cannot be "
                "told from the residual's. Leave that term out."
            )
        random.append(Random(add(block), (group,), False, part.correlated))
    return RegressionFormula("response", add(design), tuple(random), False).text("`"), pd.DataFrame(
        columns
    )


def _coefficients(
    terms: list[str], estimates: np.ndarray, errors: np.ndarray, freedom: float
) -> pd.DataFrame:
    t = estimates / errors
    p = 2 * stats.t.sf(np.abs(t), freedom)
    return pd.DataFrame({"term": terms, "estimate": estimates, "se": errors, "t": t, "p": p})
