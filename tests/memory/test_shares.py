import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba import njit

from actr_parse.hashing import empty_cache
from actr_parse.memory import shares as focus
from actr_parse.memory.table import make_table

STRENGTH = 9.0
most_active = njit(focus.most_active)
share_beside_prior = njit(focus.share_beside_prior)


def random_table(seed, uses=150):
    random = np.random.default_rng(seed)
    values, outcomes = random.integers(1, 4, (uses, 4)), random.integers(0, 5, uses)
    weights = random.uniform(0, 0.8, 4)
    return make_table(
        list("abcd"), values, outcomes, "vwxyz", words=uses, weights=weights, noise=1.3
    )


def plain_activations(table, size, query, weights, strength=STRENGTH):
    """A = B + Σ W·(S − ln fan), chunk by chunk, with each cue conjoined with the focus."""
    activations = table.base.copy()
    for cue, weight in enumerate(weights):
        parts = [*range(min(cue, size)), cue]
        holders = [
            i for i, row in enumerate(table.values) if all(row[c] == query[c] for c in parts)
        ]
        for chunk in holders:
            activations[chunk] += weight * (strength - math.log(len(holders)))
    return activations


queries = st.lists(st.integers(-1, 4), min_size=4, max_size=4).map(lambda q: np.array(q, np.int32))


@given(st.integers(0, 99), st.integers(0, 3), queries, st.sampled_from([0, 2**16]))
def test_shares_and_activations_equal_the_equations(seed, size, query, symbols):
    table, own = random_table(seed), np.array([0.7, 0.0, 0.2, 0.5])
    view = focus.focus_table(table, size, 0, STRENGTH, {2: own}, symbols)
    activations = plain_activations(table, size, query, own if query[0] == 2 else table.weights)
    odds = np.bincount(table.outcomes, np.exp(activations / table.noise), 5)
    shares = np.empty((3, 5))
    focus.boltzmann_shares(view, np.array([query, query[::-1], query]), shares)
    for found in shares[::2]:  # afresh, and then from what the table has remembered
        assert found == pytest.approx(odds / odds.sum(), rel=1e-4)
    assert table.base + focus.spreading(view, query).sum(axis=1) == pytest.approx(activations)
    for outcome in range(5):
        best = activations[table.outcomes == outcome].max()
        assert most_active(view, query, outcome)[0] == pytest.approx(best)


def test_shares_do_not_depend_on_what_a_full_cache_forgets():
    table = random_table(0, uses=3000)
    view = focus.focus_table(table, 1, 0, STRENGTH)
    asked = np.random.default_rng(0).integers(0, 5, (200, 4), np.int32)
    roomy, cramped = np.empty((2, 200, 5))
    focus.boltzmann_shares(view, asked, roomy)
    focus.boltzmann_shares(view._replace(cache=empty_cache(16, 40)), asked, cramped)
    assert (roomy == cramped).all()


@given(st.integers(0, 99), queries, st.integers(-1, 4))
def test_a_prior_competes_with_the_chunks_in_focus(seed, query, outcome):
    table = random_table(seed)
    view, inside = focus.focus_table(table, 1, 1, STRENGTH), table.values[:, 0] == query[0]
    found = share_beside_prior(view, query, outcome, 0.1, 4.0)
    if not inside.any():
        assert found == 0.1
        return
    odds = np.exp(plain_activations(table, 1, query, [0, *table.weights[1:]]) / table.noise)
    others = 4 * np.exp(table.base[inside] / table.noise).sum()
    own = odds[inside & (table.outcomes == outcome)].sum()
    assert found == pytest.approx((own + 0.1 * others) / (odds[inside].sum() + others), rel=1e-4)
