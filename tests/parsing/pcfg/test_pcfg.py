from functools import cache
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from actr_parse.data.stimuli import load_text
from actr_parse.data.text import Sentence
from actr_parse.errors import InputError
from actr_parse.parsing.pcfg import parser as pcfg
from actr_parse.parsing.pcfg import training as pcfg_training
from actr_parse.parsing.pcfg.grammar import load_grammar, save_grammar
from actr_parse.parsing.pcfg.search import make_tables
from actr_parse.parsing.pcfg.training import Training, train_grammar
from actr_parse.parsing.process import parse_sentences
from actr_parse.parsing.settings import ParserSettings
from actr_parse.predictors import predictor_table
from actr_parse.trees.node import tagged_words, to_text
from actr_parse.trees.read import parse_trees

TREES = """
(ROOT (S (NP (PRP she)) (VP (VBD saw) (NP (DT the) (NN dog)))))
(ROOT (S (NP (DT the) (NN dog)) (VP (VBD saw) (NP (PRP her)))))
(ROOT (S (NP (PRP she)) (VP (VBD fed) (NP (DT the) (NN cat)) (PP (IN near) (NP (PRP her))))))
(ROOT (S (NP (NP (DT the) (NN cat)) (PP (IN near) (NP (PRP her)))) (VP (VBD fell))))
(ROOT (S (NP (NP (DT the) (NN saw)) (S (NP (PRP she)) (VP (VBD fed)))) (VP (VBD fell))))
(ROOT (S (NP (PRP she)) (VP (VBD saw) (S (NP (DT the) (NN dog)) (VP (VBD fell))))))
"""
WORDS = st.lists(st.sampled_from(["she", "the", "dog", "saw", "near", "her", "wug"]), min_size=1)
SETTINGS = Training(splits=2, iterations=5, uses_per_subtype=2)


@pytest.fixture(scope="module")
def grammar():
    return train_grammar(parse_trees(TREES, "trees"), SETTINGS)


@pytest.fixture(scope="module")
def tables(grammar):
    return make_tables(grammar)


def prefix_probability(grammar, root, words, open_ended):
    """Jelinek & Lafferty's sums over spans: no store, no beam, no merging."""
    total = grammar.offsets[-1]
    rules = np.zeros((total,) * 3)
    for symbols, block in zip(grammar.rules, grammar.rule_probabilities, strict=True):
        cells = tuple(slice(*grammar.offsets[s : s + 2]) for s in symbols)
        rules[cells] = block[tuple(slice(grammar.sizes[s]) for s in symbols)]
    rows = [grammar.lexicon.row(word, n == 0) for n, word in enumerate(words)]
    emitted = grammar.lexicon.emissions(np.array(rows))
    closure = np.linalg.inv(np.eye(total) - rules.sum(axis=2))

    @cache
    def inside(start, end):
        if end - start == 1:
            return emitted[start]
        return sum(rules @ inside(cut, end) @ inside(start, cut) for cut in range(start + 1, end))

    @cache
    def begins(start):
        if start == len(words) - 1:
            return closure @ emitted[start]
        cuts = range(start + 1, len(words))
        return closure @ sum(rules @ begins(cut) @ inside(start, cut) for cut in cuts)

    return root @ (begins(0) if open_ended else inside(0, len(words)))


@given(WORDS.filter(lambda words: len(words) <= 6))
def test_surprisal_equals_exact_prefix_probabilities(grammar, tables, words):
    def exact(n, open_ended=True):
        return prefix_probability(grammar, tables.root[:-1], words[:n], open_ended)

    expected = [exact(1)]
    for n in range(2, len(words) + 1):
        expected.append(exact(n) / (exact(n - 1) - exact(n - 1, open_ended=False)))
    found = pcfg.analyse(grammar, tables, words, beam=3000, max_depth=9).measures[:, 0]
    assert found == pytest.approx(-np.log2(expected), abs=0.02)


def test_next_word_probabilities_sum_to_one(grammar, tables):
    lexicon = grammar.lexicon
    emitted = lexicon.emissions(np.arange(len(lexicon._uses))).sum(axis=0)
    assert emitted[grammar.offsets[len(grammar.phrases)] :] == pytest.approx(1)
    bits = [pcfg.analyse(grammar, tables, ["she", "saw", w]).measures[2, 0] for w in grammar.words]
    assert 0.8 < np.exp2(-np.array(bits)).sum() <= 1


@given(WORDS, st.integers(1, 3), st.integers(1, 20))
def test_any_words_give_a_tree_and_later_words_change_nothing(grammar, tables, words, depth, beam):
    whole = pcfg.analyse(grammar, tables, words, beam, depth)
    start = pcfg.analyse(grammar, tables, words[: len(words) // 2 + 1], beam, depth)
    assert np.isfinite(whole.measures).all()
    assert whole.measures[: len(start.measures)] == pytest.approx(start.measures)
    assert whole.measures[:, 1].max() <= depth + 1 + 1e-9
    best = pcfg.analyse(grammar, tables, words, beam, depth, to_the_end=True).tree
    for tree in (whole.tree, best):
        assert [word for word, _ in tagged_words(tree)] == words


def test_the_depth_bound_makes_centre_embedding_costly(grammar, tables):
    words = ["she", "saw", "the", "dog", "the", "cat", "fed", "fell"]
    tight, loose = (pcfg.analyse(grammar, tables, words, 500, d).measures[:, 0] for d in (1, 5))
    assert tight.sum() > loose.sum() + 1


def test_em_likelihood_is_the_sum_over_subtypes_and_never_falls():
    trees = parse_trees(TREES, "trees")
    plain, nodes, roots = pcfg_training._count(trees[:1])
    random = np.random.default_rng(0)
    split = pcfg_training._split(plain, np.ones(len(plain.sizes), bool), random)
    unsmoothed = Training(rule_smoothing=0, word_smoothing=0)
    totals = np.zeros(split.root.shape)
    np.add.at(totals, split.entries[:, 1], split.entry_counts)
    brute = 0.0
    for subtypes in product(range(2), repeat=len(nodes)):
        p = split.root[nodes[-1, 3], subtypes[-1]]
        for (which, left, right, symbol), a in zip(nodes, subtypes, strict=True):
            if left < 0:
                p *= split.entry_counts[which, a] / totals[symbol, a]
            else:
                p *= split.rule_probabilities[which, a, subtypes[left], subtypes[right]]
        brute += p
    assert pcfg_training.em_step(split, nodes, roots, unsmoothed)[1] == pytest.approx(np.log(brute))

    plain, nodes, roots = pcfg_training._count(trees)
    current = pcfg_training._split(plain, np.ones(len(plain.sizes), bool), random)
    history = []
    for _ in range(25):
        current, log_likelihood = pcfg_training.em_step(current, nodes, roots, unsmoothed)
        history.append(log_likelihood)
    assert (np.diff(history) > -1e-9).all()
    assert history[-1] > history[0] + 5


def test_a_saved_grammar_reloads_and_a_damaged_one_is_refused(grammar, tmp_path):
    path = tmp_path / "grammar.safetensors"
    save_grammar(grammar, path)
    again = load_grammar(path)
    assert again.labels == grammar.labels
    assert again.rule_probabilities == pytest.approx(grammar.rule_probabilities, abs=2e-3)
    whole = path.read_bytes()
    for damaged in (whole[:-40], whole.replace(b"pcfg 1", b"pcfg 2")):
        path.write_bytes(damaged)
        with pytest.raises(InputError, match="not a grammar that this version can read"):
            load_grammar(path)


def test_the_shipped_grammar_parses_and_is_garden_pathed():
    text = load_text(["The company sold its shares.", "The bank said the price fell."])
    assert to_text(parse_sentences(text.sentences, "pcfg", ParserSettings())[0].tree) == (
        "(ROOT (S (NP (DT The) (NN company)) (VP (VBD sold) (NP (PRP$ its) (NNS shares))) (. .)))"
    )
    pair = ["When the company sold the shares fell", "When the company sold, the shares fell"]
    table = predictor_table("pcfg", load_text(pair))
    ambiguous, control = table.loc[table["word"] == "fell", "surprisal"]
    assert ambiguous > control + 2


def test_a_users_treebank_trains_a_grammar(tmp_path, monkeypatch):
    monkeypatch.setenv("ACTR_PARSE_CACHE", str(tmp_path))
    (tmp_path / "own.mrg").write_text(TREES)
    sentences = load_text(["She fed the dog"]).sentences
    ((tree, _),) = parse_sentences(sentences, f"pcfg:{tmp_path / 'own.mrg'}", ParserSettings())
    assert to_text(tree) == "(ROOT (S (NP (PRP She)) (VP (VBD fed) (NP (DT the) (NN dog)))))"


def test_limits():
    with pytest.raises(InputError, match="beam must be"):
        predictor_table("pcfg", load_text(["A b"]), beam=0)
    with pytest.raises(InputError, match="has 300 tokens"):
        parse_sentences(
            [Sentence(("a",) * 300, tuple(range(300)))], "pcfg", ParserSettings(beam=5000)
        )
