import itertools
import math
import runpy
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from actr_parse.parsing.neural import measures
from actr_parse.parsing.neural.decisions import END_ID, NULL_ID, derive
from actr_parse.parsing.neural.search import derivations, prefer_finished
from actr_parse.parsing.neural.spelling import CASES
from actr_parse.parsing.neural.storage import load_neural_model
from actr_parse.parsing.neural.vocabulary import UNKNOWN
from actr_parse.transitions.left_corner.decisions import NULL, depths, oracle
from actr_parse.trees.node import tagged_words

plain_search = runpy.run_path(str(Path(__file__).with_name("plain_search.py")))["plain_search"]
words = st.sampled_from(["the", "dog", "Cat", "bit", "saw", "slept", "zorbing", "3.14", "é"])
sentences = st.lists(words, min_size=1, max_size=9)


@pytest.fixture(scope="module")
def parser(untrained):
    return untrained(lstm_layers=2)


@pytest.fixture(scope="module")
def learnt(trained):
    parser = load_neural_model(trained)
    parser.network.double()
    return parser


def beams(parser, batch, width, max_depth=5, extended=False):
    with torch.no_grad():
        return list(parser.beams(batch, width, max_depth, extended))


def enumerate_derivations(parser, length, max_depth):
    """Every sequence of decisions within the bound, by section 3.3's rules written out."""
    choices = itertools.product(
        range(len(parser.inventory.tops)), range(len(parser.inventory.bottoms))
    )
    for steps in itertools.product(list(choices), repeat=length):
        depth, last_null = 0, False
        for position, (top, bottom) in enumerate(steps):
            top_null = parser.inventory.tops[top][1] == NULL
            if position and depth == 0:
                break
            depth += (not last_null and not top_null) - (last_null and top_null)
            if depth > max_depth or (bottom == END_ID) != (depth == 0):
                break
            last_null = bottom == NULL_ID
        else:
            yield [(0, top, bottom) for top, bottom in steps]


def joint(parser, sentence, derivations):
    """ln P(words, derivation), as training computes it."""
    tokens = parser.encode([sentence] * len(derivations))[0]
    with torch.no_grad():
        scores = parser.network(tokens, parser.pad(derivations), 5)
    return (scores.words + scores.tops + scores.bottoms).sum(0)


@pytest.mark.parametrize("max_depth", [1, 2, 5])
def test_prefix_probabilities_equal_exhaustive_enumeration(parser, max_depth):
    sentence = ["the", "Cat", "bit"]
    for length, found in enumerate(beams(parser, [sentence], 2000, max_depth), 1):
        every = joint(
            parser, sentence[:length], list(enumerate_derivations(parser, length, max_depth))
        )
        assert found.after.isfinite().sum() == len(every)
        assert found.after.logsumexp(1).item() == pytest.approx(every.logsumexp(0).item(), abs=1e-9)


def test_the_best_parse_is_the_likeliest_complete_derivation(parser):
    sentence = ["the", "dog", "slept"]
    complete = [steps for steps in enumerate_derivations(parser, 3, 5) if steps[-1][2] == END_ID]
    every = joint(parser, sentence, complete)
    steps, scores = parser.best_derivations([sentence], 2000, 5, most=3)
    assert scores[0].tolist() == pytest.approx(every.topk(3).values.tolist())
    assert steps[:, 0, 0, 1:].tolist() == [list(step[1:]) for step in complete[every.argmax()]]


def test_the_word_distribution_sums_to_one(parser):
    entries = range(UNKNOWN + len(parser.vocabulary.forms))
    tokens = torch.tensor([(e, e, case, 0, 0) for e in entries for case in range(len(CASES))])
    context = torch.randn(1, 2, parser.settings.feed_forward_size).double()
    cases = parser.network.words.embed(tokens)[1]
    logs = parser.network.words.log_probability(context.expand(len(tokens), -1, -1), tokens, cases)
    assert logs.exp().sum(0).tolist() == pytest.approx([1, 1])


@pytest.mark.parametrize("prefix", [[], ["the"], ["the", "dog", "the", "cat"]])
def test_next_word_probabilities_sum_to_at_most_one(learnt, prefix):
    known = learnt.vocabulary.forms
    following = [*known, *map(str.capitalize, known), "horse", "raced", "zorbing", "7", "8", "!"]
    tables = learnt.read([[*prefix, word] for word in following], 8, 5)[1]
    assert 0.9 < sum(2 ** -table[-1, 0] for table in tables) <= 1


@given(st.lists(sentences, min_size=1, max_size=3), st.integers(1, 5), st.integers(1, 3))
def test_batched_search_equals_one_hypothesis_at_a_time(parser, batch, width, max_depth):
    batch = sorted((sentence[:5] for sentence in batch), key=len, reverse=True)
    batched = beams(parser, batch, width, max_depth)
    for row, sentence in enumerate(batch):
        plain = plain_search(parser.network, parser.encode([sentence])[0][:, 0], width, max_depth)
        for expected, found in zip(plain, batched, strict=False):
            real = found.after[row].isfinite()
            assert found.after[row][real].tolist() == pytest.approx([p.score for p in expected])
            assert found.steps[row][real].tolist() == [list(p.steps[-1]) for p in expected]


@given(sentences, st.integers(1, 12), st.integers(1, 3), st.booleans())
def test_the_depth_bound_is_never_exceeded(parser, sentence, width, max_depth, extended):
    for found in beams(parser, [sentence], width, max_depth, extended):
        assert found.after.isfinite().any()
        assert found.depth[found.after.isfinite()].max() <= max_depth


@given(st.lists(sentences, min_size=1, max_size=3), st.integers(1, 6), st.integers(1, 3))
def test_extended_constraints_always_end_in_one_tree(parser, batch, width, max_depth):
    batch.sort(key=len, reverse=True)
    steps, _ = parser.best_derivations(batch, width, max_depth, most=1)
    for row, sentence in enumerate(batch):
        decisions = parser.inventory.decode(sentence, steps[: len(sentence), row, 0].tolist())
        *during, last = depths(decisions)
        assert last == 0
        assert all(1 <= depth <= max_depth for depth in during)


@given(sentences, sentences, sentences, st.integers(1, 12))
def test_later_words_never_change_earlier_measures(parser, start, one, other, width):
    alone = parser.read([start], width, 3)[1][0]
    for table in parser.read(sorted([start + one, start + other], key=len)[::-1], width, 3)[1]:
        np.testing.assert_allclose(table[: len(start)], alone, atol=1e-9)


def test_a_dead_beam_recovers_and_marks_the_word(learnt):
    sentence = ["the", "dog", "the", "cat", "bit", "slept"]
    table = learnt.read([sentence * 2], 1, 5)[1][0]
    assert table[:, measures.COLUMNS.index("recovered")].nonzero()[0].tolist() == [6]
    np.testing.assert_allclose(table[6:, :-1], table[:6, :-1], atol=1e-9)


@given(sentences)
def test_without_lookahead_the_tree_is_the_best_finished_one_of_the_basic_search(parser, sentence):
    history = beams(parser, [sentence], 4)
    last = history[-1]
    scores = last.after[0][last.after[0] > -math.inf]
    finished = scores[last.depth[0][last.after[0] > -math.inf] == 0]
    steps, best = derivations(list(map(prefer_finished, history)), 1)
    assert best.item() == (finished if len(finished) else scores).max().item()
    (tree,), _ = parser.read([sentence], 4, 5)
    assert tree == parser.inventory.tree(sentence, steps[:, 0, 0].tolist())
    assert [word for word, _ in tagged_words(tree)] == sentence


def test_the_derivation_of_table_1(learnt):
    tree = learnt.trees([["the", "cart", "the", "horse", "bit", "slept"]], 20, 5)[0]
    decisions = oracle(tree)
    assert [(step.top, step.bottom) for step in decisions] == [
        ("NP", "NULL"),
        ("NP", "RC"),
        ("NP", "NULL"),
        ("NULL", "NULL"),
        ("S", "NULL"),
        ("NULL", "T"),
    ]
    assert depths(decisions) == [1, 1, 2, 1, 1, 0]


def test_decisions_are_numbered_without_loss(parser, toy):
    for tree in toy.trees:
        steps = parser.inventory.encode(derive(tree, "left"))
        assert parser.inventory.tree([word for word, _ in tagged_words(tree)], steps) == tree


def test_measures_by_hand():
    before = torch.tensor([[0.3, 0.1, 0.0]]).log()  # beliefs 3/4 and 1/4
    word = torch.tensor([[0.1, 0.7, 0.5]]).log()  # then 0.3 and 0.7; P(word) = 1/4
    assert measures.surprisal(before, word).item() == pytest.approx(2)
    divergence = 0.3 * math.log2(0.3 / 0.75) + 0.7 * math.log2(0.7 / 0.25)
    assert measures.syntactic_surprisal(before, word).item() == pytest.approx(divergence, abs=1e-6)
    after = torch.tensor([[0.2, 0.1, 0.1, 0.0]]).log()
    assert measures.entropy(after).item() == pytest.approx(1.5)
    assert measures.expected_depth(after, torch.tensor([[1, 2, 4, 5]])).item() == pytest.approx(2)
