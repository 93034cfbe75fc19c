import pickle

import nltk
import pytest
from hypothesis import given
from hypothesis import strategies as st

from actr_parse.errors import InputError
from actr_parse.language.penn.normalise import bare, normalise
from actr_parse.trees.node import MAX_NESTING, Node, from_nltk, tagged_words, to_nltk, to_text
from actr_parse.trees.read import MAX_TREE_TOKENS, parse_trees, read_trees

LABELS = st.sampled_from(["S", "NP-SBJ-1", "VP", "NN", ",", "HYPH", "NML", "CODE", '"', "EDITED"])
WORDS = st.sampled_from(["dog", "café", "-", "-LRB-", "-RRB-", "$5", "*T*-1", "1.10.1"])
TREES = st.recursive(
    st.builds(Node, LABELS, st.just(()), WORDS),
    lambda nodes: st.builds(
        Node, LABELS, st.lists(nodes, min_size=1, max_size=4).map(tuple), st.none()
    ),
).map(lambda node: Node("ROOT", (node,)))


@given(st.lists(TREES, min_size=1, max_size=3))
def test_reading_agrees_with_nltk(trees):
    texts = [to_nltk(tree).pformat(margin=20) for tree in trees]
    assert parse_trees("\r\n".join(texts)) == trees == pickle.loads(pickle.dumps(trees))
    assert [from_nltk(nltk.Tree.fromstring(to_text(tree))) for tree in trees] == trees


@given(TREES)
def test_no_newer_label_survives_normalising(tree):
    result = normalise(tree)
    if result is not None:
        labels = {part.label() for part in to_nltk(result).subtrees(lambda t: t.height() > 2)}
        assert not labels & {"NML", "EDITED", "CODE"}
        assert not {tag for _, tag in tagged_words(result)} & {"HYPH", "CODE", '"'}


def test_quirks_of_real_files():
    text = "*x* Copyright (C) *x*\n( (S (NP-SBJ -NONE- *-1)\xa0( (VP (VB go))) (. .\\)))"
    (tree,) = parse_trees(text)
    assert tagged_words(tree) == [("go", "VB"), (".\\", ".")]
    assert to_text(normalise(tree)) == "(ROOT (S (NP-SBJ (-NONE- *)) (VP (VB go)) (. .)))"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "f.mrg: holds no trees"),
        ("(S (NN a))\n(S (NN b)\n(S (NN c))", "line 2: unbalanced"),
        ("(S (NN a))\n\n(S (NN b)))", "line 3: unbalanced"),
        ("(S\n(NP the dog))", "line 2: 'the' has no tag"),
        ("The dog barked.", "line 1: 'The' is outside"),
        ("(S (NP) (NN a))", r"'\(NP\)' holds no word"),
        ("(S " * (MAX_NESTING + 1), "nested more than"),
        ("(S " + "(NN a)" * (MAX_TREE_TOKENS + 1) + ")", "tokens"),
    ],
    ids=range(8),
)
def test_faults_are_located(text, message):
    with pytest.raises(InputError, match=message):
        parse_trees(text, "f.mrg")


def test_the_deepest_tree_allowed_can_be_normalised():
    depth = MAX_NESTING - 1
    (tree,) = parse_trees('(S (NML (" ") (HYPH -))' * depth + "(NN a)" + ")" * depth)
    assert len(tagged_words(normalise(tree))) == 2 * depth + 1


def test_a_parsers_deep_tree_can_be_sent_and_written():
    tree = Node("NN", (), "(")
    for _ in range(3000):
        tree = Node("NP", (tree,))
    tree = bare(pickle.loads(pickle.dumps(tree)))
    assert to_text(tree) == "(NP " * 3000 + "(NN -LRB-)" + ")" * 3000


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.mrg"):
        read_trees(tmp_path / "absent.mrg")
