import re
from collections import Counter

import pytest

from actr_parse.data.corpora.treebanks import load_treebank
from actr_parse.language.penn.normalise import bare, normalise
from actr_parse.language.penn.traces import restore_gaps
from actr_parse.trees.node import EMPTY, Node, leaves, to_text
from actr_parse.trees.read import parse_trees, read_trees
from actr_parse.trees.score import bracket_counts


def tree(text):
    return parse_trees(text)[0]


@pytest.mark.parametrize(
    ("given", "wanted"),
    [
        (
            "(NP (DT a) (NML (NN part) (HYPH -) (NN time)) (NN job))",
            "(NP (DT a) (JJ part-time) (NN job))",
        ),
        (
            "(NP (NML (PP (IN out) (HYPH -) (IN of) (HYPH -) (NP (NN town)))) (NNS guests))",
            "(NP (JJ out-of-town) (NNS guests))",
        ),
        (
            "(ADJP (NML (NNP New) (NNP York)) (HYPH -) (VBN based))",
            "(ADJP (NNP New) (JJ York-based))",
        ),
        ("(NP (DT a) (NN check) (HYPH -) (RP up))", "(NP (DT a) (NN check-up))"),
        ("(S (HYPH -) (VP (VB go)))", "(S (: -) (VP (VB go)))"),
        ("(NP (NML (NN tea) (NN cup)) (NN rack))", "(NP (NN tea) (NN cup) (NN rack))"),
        (
            "(S-IMP (EDITED (NP (PRP I))) (NP-SBJ-2 (-NONE- *PRO*-3)) (VP=1 (VB go)) (SU /))",
            "(S (NP-SBJ (-NONE- *)) (VP (VB go)))",
        ),
        (
            "(SBAR (WHNP-1 (WP who)) (S-TPC-2 (NP-SBJ (-NONE- *T*-1)) (VP (VBZ RSQUOs))))",
            "(SBAR (WHNP-1 (WP who)) (S-TPC-2 (NP-SBJ (-NONE- *T*-1)) (VP (VBZ 's))))",
        ),
        (
            "(NP (NN tea) (CODE -LRB-) (PRN (JJ green)) (CODE -RRB-))",
            "(NP (NN tea) (PRN (-LRB- -LRB-) (JJ green) (-RRB- -RRB-)))",
        ),
        ('(NP (" ") (NN tea) (" ") (, —))', "(NP (`` ``) (NN tea) ('' '') (: --))"),
        ("(NP (`` “) (CD 3\\/4) ('' ”))", "(NP (`` ``) (CD 3/4) ('' ''))"),
        ("(S (REF (NNP ANN)) (: :) (PP (IN to) (NN bed)))", "(S (PP (TO to) (NN bed)))"),
        ("(DP (D the) (N dog))", "(DP (D the) (N dog))"),
    ],
)
def test_one_annotation(given, wanted):
    result = normalise(tree(f"( {given})"))
    assert to_text(result) == f"(ROOT {wanted})"
    assert normalise(result) == result


@pytest.mark.parametrize("text", ["( (CODE <TURN>))", "(S (NP (-NONE- *)))"])
def test_a_tree_without_words_is_dropped(text):
    assert normalise(tree(text)) is None


def test_bare_drops_gaps_and_function_tags():
    full = tree("(ROOT (S-TPC-1 (NP-SBJ (NP (-NONE- *))) (VP (VB go) (-LRB- -LRB-))))")
    assert to_text(bare(full)) == "(ROOT (S (VP (VB go) (-LRB- -LRB-))))"


@pytest.mark.parametrize(
    "wanted",
    [
        "(SBAR (WHNP-1 (WP who)) (S (NP-SBJ (-NONE- *T*-1)) (VP (VBD left))))",
        "(S (NP-SBJ (PRP I)) (VP (VBD was) (VP (VBN seen) (NP (-NONE- *)))))",
        "(S (NP-SBJ (PRP I)) (VP (VBD had) (VP (VBN left))))",
        "(VP (VBD said) (SBAR (-NONE- 0) (S (NP-SBJ (PRP I)) (VP (VBD left)))))",
        "(VP (VBD tried) (S (NP-SBJ (-NONE- *)) (VP (TO to) (VP (VB go)))))",
        "(NP (NP (NN tea)) (SBAR (WHNP-1 (-NONE- 0)) (S (NP-SBJ (PRP I)) "
        "(VP (VBD asked) (PP (IN for) (NP (-NONE- *T*-1)))))))",
    ],
)
def test_gaps_are_restored(wanted):
    assert to_text(restore_gaps(bare(tree(wanted)))).replace("-SBJ", "") == wanted.replace(
        "-SBJ", ""
    )


def test_the_samples_scored_brackets_do_not_change(corpora):
    raw = [t for path in sorted((corpora / "ptb-sample").glob("*.mrg")) for t in read_trees(path)]
    assert len(raw) == 3914
    assert all(len(set(bracket_counts(t, normalise(t)))) == 1 for t in raw)


def without_gaps(node):
    kept = [without_gaps(child) for child in node.children if child.label != EMPTY]
    kept = tuple(child for child in kept if child.children or child.word)
    return Node(re.sub(r"-\d+$", "", node.label), kept, node.word)


def gaps(node):
    """Each restorable empty element, by its kind and the number of tokens before it."""
    found, tokens = Counter(), 0
    for leaf in leaves(node):
        tokens += leaf.label != EMPTY
        if leaf.label == EMPTY and leaf.word[:3] in ("*", "0", "*T*"):
            found[tokens, leaf.word[:3]] += 1
    return found


def test_restored_gaps_agree_with_the_samples(corpora):
    right = wanted = inserted = 0
    for gold in load_treebank("ptb-sample:dev").trees:
        restored = restore_gaps(without_gaps(gold))
        assert bare(restored) == bare(gold)
        right += (gaps(gold) & gaps(restored)).total()
        wanted += gaps(gold).total()
        inserted += gaps(restored).total()
    assert (round(100 * right / wanted), round(100 * right / inserted)) == (84, 91)
