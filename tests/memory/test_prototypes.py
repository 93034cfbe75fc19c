from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from actr_parse.hashing import empty_cache
from actr_parse.memory import matching
from actr_parse.memory.consolidation import Consolidation, Uses, consolidate, with_cue_fixed
from actr_parse.memory.prototypes import PrototypeTable, Vectors, in_bytes

OUTCOMES = 5


def random_vectors(rng, labels=6, words=9):
    parts = rng.normal(size=(labels + 1, 3)), rng.normal(size=(words + 1, 6))
    for part in parts:
        part[-1] = 0
    return Vectors(*(part.astype(np.float32) for part in parts))


def random_table(seed):
    """Two blocks of uneven size, three cues that take labels and one that takes words."""
    rng = np.random.default_rng(seed)
    sizes = rng.integers(1, 50, 2)
    outcomes = np.concatenate([np.sort(rng.integers(0, OUTCOMES, size)) for size in sizes])
    table = PrototypeTable(
        *(tuple("abcd"), 1, tuple("vwxyz")),
        np.array([[0, 1, 0, 1, 0, 1, 0], [0] * 7], np.int32),
        np.array([[0], [1]], np.int32),
        np.eye(4, dtype=np.int32) * np.array([1, 1, 1, 0], np.int32),
        np.array([[0] * 5, [0, 3, 0, 0, 1]], np.int8),
        np.cumsum([0, *sizes], dtype=np.int32),
        outcomes.astype(np.int32),
        np.ones(len(outcomes), np.int32),
        np.zeros((len(outcomes), 4), np.int32),
        rng.normal(size=len(outcomes)).astype(np.float32),
        *in_bytes(rng.normal(size=(len(outcomes), 15)).astype(np.float32)),
    )
    return table, random_vectors(rng)


def plain_shares(table, vectors, query, weights):
    """A = B + Σ W · similarity, chunk by chunk, and each outcome's part of Σ exp(A)."""
    cues = [vectors.labels[value] for value in query[:3]] + [vectors.words[query[3]]]
    cues = np.concatenate([weight * cue for weight, cue in zip(weights, cues, strict=True)])
    block, odds = table.kinds[0, query[0]], np.zeros(OUTCOMES)
    for chunk in range(*table.starts[block : block + 2]):
        slots = table.slots[chunk] * float(table.units[chunk])
        odds[table.outcomes[chunk]] += np.exp(table.base[chunk] + slots @ cues)
    if 0 <= query[0] == query[1] < 3:
        odds *= np.exp([0, -3, 0, 0, -1])
    return odds / odds.sum()


def shares(view, queries):
    queries = np.array(queries, np.int32)
    found = np.empty(len(queries) * OUTCOMES)
    outcomes = np.tile(np.arange(OUTCOMES, dtype=np.int32), len(queries))
    matching.shares_of_each(view, queries.repeat(OUTCOMES, axis=0), outcomes, found)
    return found.reshape(-1, OUTCOMES)


@given(st.integers(0, 99), st.lists(st.integers(-1, 5), min_size=4, max_size=4))
def test_compiled_shares_equal_the_equation(seed, query):
    (table, vectors), weights = random_table(seed), np.array([1, 0.5, 0, 1.5])
    assert table.is_consistent(vectors)
    expected = plain_shares(table, vectors, query, weights)
    (found,) = shares(matching.ready(table, vectors, weights), [query])
    assert found == pytest.approx(expected, rel=1e-3, abs=1e-20)
    block = table.block(query)
    odds = np.exp(
        table.base[block] + table.penalties(query) + table.similarities(vectors, query) @ weights
    )
    by_terms = np.bincount(table.outcomes[block], odds / odds.sum(), OUTCOMES)
    assert by_terms == pytest.approx(expected, rel=1e-4)


def test_shares_do_not_depend_on_what_a_full_cache_forgets():
    view = matching.ready(*random_table(0))
    asked = np.random.default_rng(0).integers(0, 6, (200, 4))
    cache = empty_cache(16, 4 * 32)
    cramped = view._replace(cache=cache, similarities=cache.numbers.view(np.float32))
    assert (shares(view, asked) == shares(cramped, asked)).all()


def test_a_fixed_cue_becomes_part_of_the_base_level():
    table, vectors = random_table(3)
    fixed = with_cue_fixed(table, vectors, "c", 4)
    assert shares(matching.ready(fixed, vectors), [[1, 2, 7]]) == pytest.approx(
        shares(matching.ready(table, vectors), [[1, 2, 4, 7]]), rel=1e-3
    )


@pytest.mark.parametrize(
    "damage",
    [
        lambda t: {"blocks": t.blocks + 1},
        lambda t: {"kinds": t.kinds - 1},
        lambda t: {"outcomes": t.outcomes + OUTCOMES},
        lambda t: {"starts": t.starts[:-1]},
        lambda t: {"slots": t.slots[:, 1:]},
        lambda t: {"base": t.base * np.nan},
    ],
)
def test_damage_is_found_before_compiled_code_meets_it(damage):
    table, vectors = random_table(0)
    assert not replace(table, **damage(table)).is_consistent(vectors)


def test_consolidation_recovers_the_chances_of_outcomes_and_extends_them_to_similar_words():
    rng, count = np.random.default_rng(0), 20_000
    vectors = random_vectors(rng, words=40)
    is_transitive = np.arange(41) % 2
    vectors.words[:-1] *= 0.2
    vectors.words[:-1, 0] = 2 * is_transitive[:-1] - 1
    values = rng.integers(0, [6, 6, 30], (count, 3)).astype(np.int32)  # ten words are never met
    outcomes = (rng.random(count) < np.where(is_transitive[values[:, 2]], 0.9, 0.2)).astype(int)
    uses = Uses(tuple("abc"), 1, values, outcomes, tuple("vwxyz"), np.zeros((2, 7), np.int32), [4])
    fixed_words = Consolidation(dropout=0, word_rate=0, epochs=20)
    (table,) = consolidate({"step": uses}, vectors, fixed_words).values()
    assert len(table) < 50
    assert table.counts.sum() == pytest.approx(count, abs=len(table))
    found = shares(matching.ready(table, vectors), [[0, 1, word] for word in range(30, 40)])
    assert found[:, 1] == pytest.approx([0.2, 0.9] * 5, abs=0.06)
    assert 0 < found[:, 4].max() < 1e-3  # never used, but always on offer
