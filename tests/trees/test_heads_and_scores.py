import pytest

from actr_parse.language.heads import head_index
from actr_parse.language.lemmas import lemma
from actr_parse.trees.read import parse_trees
from actr_parse.trees.score import bracket_counts, precision_recall_f1


@pytest.mark.parametrize(
    ("label", "children", "head"),
    [
        ("S-TPC-1", "NP-SBJ VP .", 1),
        ("VP", "MD RB VP", 0),
        ("NP", "DT NN NNS", 2),
        ("NP", "NNP POS", 1),
        ("NP", "NP , NP ,", 0),
        ("NP", "DT NN CC NN", 1),
        ("NP", "DT CD JJ", 1),
        ("PP", "RB IN NP", 1),
        ("SBAR", "WHNP-1 S", 0),
        ("FRAG", "NP PP .", 1),
        ("DP", "D N", 0),
    ],
)
def test_heads(label, children, head):
    assert head_index(label, children.split()) == head


def test_lemmas_depend_on_the_tag():
    tagged = [("saw", "VBD"), ("saw", "NN"), ("Mice", "NNS"), ("'s", "VBZ"), ("'s", "POS")]
    assert [lemma(*pair) for pair in tagged] == ["see", "saw", "mouse", "be", "'s"]
    assert lemma("Blicked", "VBD") == "blicked"


def test_brackets_by_evalbs_rules():
    gold, guess = parse_trees(
        """(ROOT (S (NP-SBJ (NP (PRP I))) (VP (VBD gave) (NP (-NONE- *)) (PRT (RP up))) (. .)))
        (TOP (S (NP (NN I)) (VP (VBD gave) (ADVP (RB up) (NN .)))))"""
    )
    # Gold has S, NP twice, VP and PRT. The guess lacks one NP; its full stop does not count.
    assert bracket_counts(gold, guess) == (4, 5, 4)
    assert precision_recall_f1(4, 5, 4) == pytest.approx((100, 80, 800 / 9))


def test_a_wrong_span_or_label_is_no_match():
    gold, guess, short = parse_trees(
        "(S (NP (DT a) (NN b)) (VB c)) (SQ (DT a) (NP (NN b) (VB c))) (S (DT a))"
    )
    assert bracket_counts(gold, guess) == (0, 2, 2)
    with pytest.raises(ValueError, match="numbers of tokens"):
        bracket_counts(gold, short)
