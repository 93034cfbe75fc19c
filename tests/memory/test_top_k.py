import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from actr_parse.errors import InputError
from actr_parse.memory.activation import base_level
from actr_parse.memory.table import make_table


def random_table(rng, uses, cues, values):
    return make_table(
        [f"cue{c}" for c in range(cues)],
        rng.integers(0, values, (uses, cues)),
        rng.integers(0, 5, uses),
        list("abcde"),
        words=1000,
        outcome_kinds=[0, 1, 1, 2, 63],
        sources=rng.integers(0, 4, uses),
    )


def full_scan(table, query, weights, k, allowed=-1, skip=-1):
    """The plain twin of the index: every chunk's activation, straight from the equation."""
    activation = table.base.copy()
    for cue, value in enumerate(query):
        match = table.values[:, cue] == value
        if match.any():
            activation[match] += weights[cue] * (20 - np.log(match.sum()))
    legal = (allowed >> table.outcome_kinds[table.outcomes].astype(np.int64)) & 1 == 1
    if skip >= 0:
        legal &= table.sources != skip
    best = [c for c in np.argsort(-activation, kind="stable") if legal[c]][:k]
    return best, activation[best].tolist()


def assert_equals_full_scan(table, rng, values, k, queries):
    cues = len(table.cues)
    for _ in range(queries):
        query = rng.integers(-1, values + 1, cues)
        weights = rng.choice([0, 1, 1, 1, 0.3, 7.5], cues)
        allowed, skip = int(rng.choice([-1, -1, 0, 1, 6, -(2**63)])), int(rng.integers(-1, 4))
        (found,), (activations,) = table.retrieve([query], k, weights, allowed, skip)
        result = found[found >= 0].tolist(), activations[found >= 0].tolist()
        assert result == full_scan(table, query, weights, k, allowed, skip)


@given(
    seed=st.integers(0, 10**6),
    uses=st.sampled_from([0, 1, 63, 64, 65, 500, 4096, 6000]),
    cues=st.integers(1, 9),
    values=st.sampled_from([1, 2, 4, 50]),
    k=st.sampled_from([1, 3, 40, 200]),
)
def test_index_equals_a_full_scan_ties_included(seed, uses, cues, values, k):
    rng = np.random.default_rng(seed)
    assert_equals_full_scan(random_table(rng, uses, cues, values), rng, values, k, 6)


def test_index_of_four_levels_equals_a_full_scan():
    rng = np.random.default_rng(0)
    table = random_table(rng, 290_000, 7, 7)
    assert len(table.index.starts) == 4
    assert_equals_full_scan(table, rng, 7, 5, 8)


def test_activation_of_a_hand_worked_memory():
    uses = [[1, 2], [1, 2], [1, 3], [4, 3]]
    table = make_table(["label", "head"], uses, [0, 0, 1, 1], ["shift", "reduce"], words=4)
    (found,), (activations,) = table.retrieve([[1, 2]], 3)
    assert table.counts[found].tolist() == [2, 1, 1]
    assert activations == pytest.approx(
        [base_level(0.5) + 20 - np.log(2) + 20, base_level(0.25) + 20 - np.log(2), base_level(0.25)]
    )
    spreading = table.contributions(np.array([1, 2]), found)
    assert table.base[found] + spreading.sum(axis=1) == pytest.approx(activations)


@pytest.mark.parametrize(
    ("changes", "message"),
    [({"cue_0": 1}, "Did you mean 'cue0'"), ({"cue0": -1}, "from 0"), ({"cue0": "x"}, "number")],
)
def test_bad_weights_are_refused(changes, message):
    with pytest.raises(InputError, match=message):
        random_table(np.random.default_rng(0), 5, 1, 2).weights_with(changes)
