"""A quick search for a mixed model's variances, where many words are crossed with few readers.

mixedlm passes over every word at each step of its own search. But a word's intercept shrinks by a
factor that depends only on its number of trials. So the words are summed once for each such
number, and a step then costs the same however many there are. Notation follows Bates et al. (2015).

This gives only the point where mixedlm starts, so every reported number is the library's. It is
here because the fit then takes a tenth of the time: 1.6 s against 15.9 s for 78,000 trials with
six slopes for each of 40 readers.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import linalg, optimize, sparse

from actr_parse.arrays import Floats, Longs

MAX_NUMBERS = 50_000_000  # held in the words' sums


class Effects(NamedTuple):
    """One random term: each trial's level, from 0, and a column for each slope."""

    levels: Longs
    columns: Floats
    correlated: bool

    @property
    def size(self) -> int:
        return int(self.levels.max() + 1) * self.columns.shape[1]

    def entries(self) -> tuple[Longs, Longs]:
        """Where its part of theta lies in its Cholesky factor, in mixedlm's order."""
        width = self.columns.shape[1]
        rows, columns = np.tril_indices(width) if self.correlated else np.diag_indices(width)
        return rows, columns

    def matrix(self) -> sparse.csr_array:
        trials, width = self.columns.shape
        places = (self.levels[:, None] * width + np.arange(width)).ravel()
        return sparse.csr_array((self.columns.ravel(), places, np.arange(trials + 1) * width))


class Deviance:
    """The profiled deviance, less a constant, and its gradient. `words` indexes an intercept."""

    def __init__(self, terms: Sequence[Effects], words: int, fixed: Floats) -> None:
        """`fixed` is the design, with the response as its last column."""
        rows, columns, owners = [], [], []
        self.trials, self.random, owner = len(fixed), 0, 0
        for number, term in enumerate(terms):
            below, across = term.entries()
            if number == words:
                self.word_theta = owner
            else:
                firsts = self.random + np.arange(0, term.size, term.columns.shape[1])[:, None]
                rows += list((firsts + below).ravel())
                columns += list((firsts + across).ravel())
                owners += list(owner + np.arange(len(below))) * len(firsts)
                self.random += term.size
            owner += len(below)
        self.rows, self.columns, self.owners = (np.array(x, int) for x in (rows, columns, owners))

        others = [term.matrix() for number, term in enumerate(terms) if number != words]
        slopes = sparse.hstack([sparse.csr_array((len(fixed), 0)), *others], format="csr")
        between = slopes.T @ fixed
        self.products = np.block(
            [[(slopes.T @ slopes).toarray(), between], [between.T, fixed.T @ fixed]]
        )
        by_word = terms[words].matrix().T.tocsr()
        self.counts, group, self.words = np.unique(
            np.bincount(terms[words].levels), return_inverse=True, return_counts=True
        )
        self.sums = np.empty((len(self.counts), *self.products.shape))
        for number, total in enumerate(self.sums):
            alike = by_word[group == number]
            block = np.hstack([(alike @ slopes).toarray(), alike @ fixed])
            total[:] = block.T @ block

    def __call__(self, theta: Floats) -> tuple[float, Floats]:
        size, random, word_sd = len(self.products), self.random, theta[self.word_theta]
        inflation = 1 + word_sd**2 * self.counts
        products = self.products - np.tensordot(word_sd**2 / inflation, self.sums, 1)
        scale = sparse.csr_array((theta[self.owners], (self.rows, self.columns)), (size, size))
        scale += sparse.diags_array(1.0 * (np.arange(size) >= random))
        half = scale.T @ products
        whole = scale.T @ half.T
        whole[np.diag_indices(random)] += 1
        factor = linalg.cholesky(whole, lower=True)
        logs = 2 * np.log(factor.diagonal())
        deviance = self.words @ np.log(inflation) + logs[:random].sum() + self.trials * logs[-1]

        # The deviance's derivative in `whole`, and from it those in `scale` and `word_sd`.
        inverse = linalg.lapack.dtrtri(factor, lower=True)[0]
        weights = inverse[:random].T @ inverse[:random]
        weights += self.trials * np.outer(inverse[-1], inverse[-1])
        in_scale = 2 * (weights @ half)[self.columns, self.rows]
        gradient = np.bincount(self.owners, in_scale, len(theta)).astype(float)
        in_sums = np.tensordot(self.sums, scale @ (scale @ weights).T, 2)
        in_variance = (self.words * self.counts - in_sums / inflation) / inflation
        gradient[self.word_theta] = 2 * word_sd * in_variance.sum()
        return float(deviance), gradient


def _word_term(terms: Sequence[Effects], fixed: int) -> int | None:
    """An intercept with more levels than all other random effects together, if there is one."""
    number = max(range(len(terms)), key=lambda n: terms[n].size)
    words = terms[number]
    rest = sum(term.size for term in terms) - words.size
    if words.columns.shape[1] > 1 or (words.columns != 1).any() or words.size < rest:
        return None
    counts = len(np.unique(np.bincount(words.levels)))
    return number if (counts + 8) * (rest + fixed) ** 2 <= MAX_NUMBERS else None


def best_theta(
    terms: Sequence[Effects], fixed: Floats, start: Floats | None, iterations: int
) -> Floats | None:
    """The relative Cholesky factors that fit best, or None for a model of another shape."""
    words = _word_term(terms, fixed.shape[1])
    if words is None:
        return None
    units: list[float] = []
    diagonal, heads = [], []
    for term in terms:
        rows, columns = term.entries()
        spread = np.sqrt(np.mean(term.columns**2, axis=0))
        heads += list(len(units) + np.flatnonzero(rows == columns)[columns])
        units += list(1 / np.where(spread > 0, spread, 1)[rows])
        diagonal += list(rows == columns)
    unit, deviance = np.array(units), Deviance(terms, words, fixed)
    # The gradient is zero at a variance of zero, so no search may start there.
    first = np.multiply(diagonal, 0.3) if start is None else start / unit
    first[diagonal] = np.maximum(first[diagonal], 0.01)

    def cost(scaled: Floats) -> tuple[float, Floats]:
        value, gradient = deviance(scaled * unit)
        return value, gradient * unit

    options = {"maxiter": iterations, "maxcor": 50, "ftol": 0, "gtol": 1e-3}
    try:
        theta = optimize.minimize(cost, first, jac=True, method="L-BFGS-B", options=options).x
    except linalg.LinAlgError:
        return None
    return theta * unit * np.where(theta[heads] < 0, -1, 1)  # a column's sign is free
