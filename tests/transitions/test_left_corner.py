from itertools import product

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from actr_parse.transitions.left_corner import decisions as lc
from actr_parse.transitions.left_corner.binarise import to_the_left, to_the_right
from actr_parse.trees.node import Node


def phrase(label, *children):
    return Node(label, tuple(Node("X", word=c) if isinstance(c, str) else c for c in children))


def words(tree):
    return [tree.word] if tree.word else [word for child in tree.children for word in words(child)]


trees = st.recursive(
    st.builds(Node, st.sampled_from(["NN", "VB"]), st.just(()), st.sampled_from(["a", "+", "@"])),
    lambda below: st.builds(
        Node,
        st.sampled_from(["S", "NP"]),
        st.lists(below, min_size=1, max_size=4).map(tuple),
        st.none(),
    ),
    max_leaves=12,
)
rooted = st.lists(trees, min_size=1, max_size=2).map(lambda parts: Node("ROOT", tuple(parts)))
pivots = st.sampled_from([to_the_left, to_the_right, lambda _, labels: len(labels) // 2])


def test_table_1_of_jin_and_schuler():
    clause = phrase("RC", phrase("NP", "the", "horse"), "pulled")
    tree = phrase("ROOT", phrase("S", phrase("NP", phrase("NP", "the", "cart"), clause), "broke"))
    decisions = lc.oracle(tree)
    assert [(step.word, step.top, step.bottom) for step in decisions] == [
        ("the", "NP", "NULL"),
        ("cart", "NP", "RC"),
        ("the", "NP", "NULL"),
        ("horse", "NULL", "NULL"),
        ("pulled", "S", "NULL"),
        ("broke", "NULL", "T"),
    ]
    assert lc.depths(decisions) == [1, 1, 2, 1, 1, 0]
    assert lc.build_tree(decisions) == tree


def test_one_word_keeps_its_unary_chain():
    tree = phrase("ROOT", phrase("S", phrase("VP", "Go")))
    assert lc.oracle(tree) == [("Go", "S+VP+X", "NULL", "T")]
    assert lc.build_tree(lc.oracle(tree)) == tree


@given(rooted, pivots)
def test_the_oracle_derives_its_tree(tree, pivot):
    assert lc.build_tree(lc.oracle(tree, pivot)) == tree


@given(rooted, pivots)
def test_every_prefix_gives_a_tree_over_its_words(tree, pivot):
    decisions = lc.oracle(tree, pivot)
    for end in range(1, len(decisions) + 1):
        assert words(lc.build_tree(decisions[:end])) == words(tree)[:end]


@pytest.mark.parametrize("pivot", [to_the_left, to_the_right])
def test_a_long_one_sided_tree_stays_at_depth_one(pivot):
    tree = phrase("ROOT", phrase("NP", *["a"] * 3000))
    decisions = lc.oracle(tree, pivot)
    assert max(lc.depths(decisions)) == 1
    assert lc.build_tree(decisions) == tree


def count_derivations(words_left, max_depth, depth=0, last_null=False):
    if words_left == 0:
        assert depth == 0
        return 1
    total = 0
    for top_null, bottom in product([True, False], ["NULL", "T", "X"]):
        new = lc.next_depth(depth, last_null, top_null)
        if lc.top_allowed(new, words_left - 1, max_depth) and lc.bottom_allowed(
            new, bottom == "NULL", bottom == "T", words_left - 1
        ):
            total += count_derivations(words_left - 1, max_depth, new, bottom == "NULL")
    assert total > 0, "the extended constraints led into a dead end"
    return total


def test_extended_constraints_allow_each_binary_tree_once():
    assert [count_derivations(n, 9) for n in range(1, 9)] == [1, 1, 2, 5, 14, 42, 132, 429]
    assert [count_derivations(n, 1) for n in range(2, 7)] == [1, 2, 4, 8, 16]


def test_rules_agree_on_numbers_arrays_and_in_numba():
    cases = list(product(range(4), [True, False], [True, False], range(-1, 4)))
    columns = [np.array(column) for column in zip(*cases, strict=True)]
    expected = [lc.bottom_allowed(*case) for case in cases]
    compiled = numba.njit(lc.bottom_allowed)
    assert lc.bottom_allowed(*columns).tolist() == expected == [compiled(*case) for case in cases]
