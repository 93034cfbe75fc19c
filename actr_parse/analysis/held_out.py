"""How well a regression predicts reading times that it was not fitted to."""

import numpy as np
import pandas as pd
from scipy import stats

MAX_FOLDS = 10
MIN_ITEMS = 5
MIN_SENTENCES = 20
PERMUTATIONS = 9999


def choose_units(sentences: pd.Series) -> np.ndarray:
    """What counts as independent: sentences, since neighbouring words' errors go together.

    With few sentences, single observations must do.
    """
    if sentences.nunique() >= MIN_SENTENCES:
        return pd.factorize(sentences)[0]
    return np.arange(len(sentences))


def choose_folds(items: pd.Series | None, units: np.ndarray) -> np.ndarray:
    """Whole items are held out; without `items`, or with few of them, whole units."""
    if items is not None and items.nunique() >= MIN_ITEMS:
        return pd.factorize(items)[0] % MAX_FOLDS
    return units % MAX_FOLDS


def cross_validate(
    design: np.ndarray, response: np.ndarray, folds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each observation's prediction and normal log-likelihood, from the other folds' fit."""
    predicted, spread = np.empty(len(response)), np.empty(len(response))
    for fold in np.unique(folds):
        held = folds == fold
        weights = np.linalg.lstsq(design[~held], response[~held], rcond=None)[0]
        predicted[held] = design[held] @ weights
        spread[held] = np.sqrt(np.mean((response[~held] - design[~held] @ weights) ** 2))
    return predicted, stats.norm.logpdf(response, predicted, spread)


def r_squared(observed: np.ndarray, predicted: np.ndarray) -> float:
    return float(1 - np.mean((observed - predicted) ** 2) / np.var(observed))


def paired_permutation_p(
    differences: np.ndarray, units: np.ndarray, seed: int, two_sided: bool = False
) -> float:
    """The chance of so large a total if each unit's difference were as likely to be reversed."""
    totals, rng = np.bincount(units, differences), np.random.default_rng(seed)

    # scipy's permutation_test shuffles each pair to flip its sign, which is 20 times slower.
    def flipped(size: tuple[int, ...]) -> np.ndarray:
        return totals * (2 * rng.integers(2, size=size, dtype=np.int8) - 1)

    alternative = "two-sided" if two_sided else "greater"
    test = stats.monte_carlo_test(
        totals, flipped, np.sum, n_resamples=PERMUTATIONS, batch=100, alternative=alternative
    )
    return float(test.pvalue)
