import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from actr_parse.data.corpora.treebanks import load_treebank
from actr_parse.language.lemmas import lemma
from actr_parse.memory.table import Symbols
from actr_parse.parsing.shift_reduce.presets import PAPER
from actr_parse.transitions.shift_reduce import state
from actr_parse.transitions.shift_reduce import steps as sr
from actr_parse.trees.node import Node, leaves, tagged_words, to_text
from actr_parse.trees.read import parse_trees

LEAVES = st.sampled_from(
    [Node(tag, (), word) for word, tag in [("a", "DT"), ("dog", "NN"), ("ran", "VBD"), (",", ",")]]
    + [Node("-NONE-", (), word) for word in ("*", "0", "*T*-1", "*T*-2")]
)
LABELS = st.sampled_from(["S", "NP", "NP-SBJ", "VP", "PP", "WHNP-1", "S-TPC-2"])


def phrases(labels, part):
    return st.builds(Node, labels, st.lists(part, min_size=1, max_size=4).map(tuple), st.none())


PHRASES = st.recursive(LEAVES, lambda part: phrases(LABELS, part), max_leaves=12)
TREES = phrases(st.just("ROOT"), PHRASES)
RELATIVE = """(ROOT (NP (NP (DT the) (JJ old) (NNS dogs))
  (SBAR (WHNP-7 (WP who)) (S (NP-SBJ (PRP we)) (VP (VBD saw) (NP (-NONE- *T*-7)))))))"""


def tree(text):
    return parse_trees(text, "test")[0]


def contexts(gold, cues, outward=False):
    """Each step, with the cues' values and the legal kinds before it."""
    symbols, steps = Symbols(state.FIXED_SYMBOLS), sr.as_remembered(sr.oracle(gold, outward))
    readings = [state.encode_token(*t, lemma(*t), symbols.add) for t in tagged_words(gold)]
    encoded = [state.encode_step(step, symbols.add) for step in steps]
    arrays = np.array(readings, np.int32), np.array(encoded, np.int32), state.cue_paths(cues)
    values, legal = state.contexts(*arrays)
    named = [{cue: symbols.names[v] for cue, v in zip(cues, row, strict=True)} for row in values]
    return list(zip(steps, named, legal, strict=True))


def test_the_papers_example():
    steps = sr.oracle(tree("(S (NP (DT a) (NN boy)) (VP (VBZ dances)))"))
    assert [step.name for step in steps] == [
        "shift", "shift", "reduce_binary NP right", "shift", "reduce_unary VP",
        "reduce_binary S right",
    ]  # fmt: skip


def test_binarisation_to_the_right_and_from_the_head():
    phrase = tree("(VP (RB never) (VBD gave) (PRP him) (NNS books))")
    assert [step.name for step in sr.oracle(phrase)] == ["shift"] * 4 + [
        "reduce_binary @VP right", "reduce_binary @VP left", "reduce_binary VP right",
    ]  # fmt: skip
    assert [step.name for step in sr.oracle(phrase, outward=True)] == [
        "shift", "shift", "reduce_binary @VP right", "shift", "reduce_binary @VP left", "shift",
        "reduce_binary VP left",
    ]  # fmt: skip


@given(TREES, st.booleans())
def test_a_tree_goes_to_steps_and_back_unchanged(gold, outward):
    assert sr.build_tree(sr.oracle(gold, outward), tagged_words(gold)) == gold


@given(TREES.filter(tagged_words), st.booleans())
def test_every_step_of_a_tree_within_the_limits_is_legal(gold, outward):
    assume(not outward or leaves(gold)[-1].label != "-NONE-")  # a part needs a word after it
    legal = [kinds >> state.step_kind(step) & 1 for step, _, kinds in contexts(gold, [], outward)]
    assert all(legal) == (sr.limit_passed(sr.oracle(gold, outward)) is None)


@pytest.mark.parametrize("name", ["ptb-sample", "natural-stories"])
def test_real_trees_go_to_steps_and_back_unchanged(corpora, name):
    for gold in load_treebank(name).trees:
        assert sr.build_tree(sr.oracle(gold), tagged_words(gold)) == gold


def test_remembered_steps_link_filler_and_gap_without_their_index():
    gold = tree(RELATIVE)
    steps = [sr.Step.named(step.name) for step in sr.as_remembered(sr.oracle(gold))]
    assert to_text(sr.build_tree(steps, tagged_words(gold))) == to_text(gold).replace("7", "1")


def test_the_papers_19_cues_at_a_gap():
    seen = contexts(tree(RELATIVE), list(PAPER.weights))
    place = [step.action for step, _, _ in seen].index(sr.GAP)
    assert seen[place][1] == {
        "tree0_label": "VBD", "tree0_head": "see", "tree0_head_tag": "VBD",
        "tree0_left": "", "tree0_right": "",
        "tree1_label": "NP-SBJ", "tree1_head": "we", "tree1_head_tag": "PRP",
        "tree1_left": "PRP", "tree1_right": "",
        "tree2_label": "WHNP", "tree2_head": "who", "tree2_head_tag": "WP",
        "tree3_label": "NP", "tree3_head": "dog",
        "antecedent": "yes", "previous_action": "shift", "next_word": "<end>", "next_tag": "<end>",
    }  # fmt: skip
    assert seen[place + 1][1]["antecedent"] == "no"
    assert (seen[1][1]["next_word"], seen[1][1]["next_tag"]) == ("old", "JJ")


def test_limits_name_their_reason():
    gaps = tree("(S (NN a) (-NONE- *) (-NONE- *) (-NONE- *) (NN b))")
    assert "2 gaps" in sr.limit_passed(sr.oracle(gaps))
    assert "unary chain" in sr.limit_passed(sr.oracle(tree("(A (B (C (D (E (NN a))))))")))
