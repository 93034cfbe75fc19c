import pytest

from actr_parse.data.corpora.treebanks import load_treebank
from actr_parse.language.penn.normalise import bare, normalise
from actr_parse.transitions.left_corner.steps import derivation, derived_tree, partial_trees
from actr_parse.trees.node import to_text
from actr_parse.trees.read import parse_trees

TREES = {
    "object": """(S (NP-SBJ (NP (DT the) (NN cart)) (SBAR (WHNP-1 (WDT that))
        (S (NP-SBJ (NNS horses)) (VP (VBD pulled) (NP (-NONE- *T*-1))))))
        (VP (VBD broke)) (. .))""",
    "subject": """(NP (NP (NNS horses)) (SBAR (WHNP-1 (WDT that))
        (S (NP-SBJ (-NONE- *T*-1)) (VP (VBD were) (VP (VBN sold) (NP (-NONE- *)))))))""",
    "stranded": """(NP (NP (NNS towns)) (SBAR (WHNP-1 (-NONE- 0)) (S (NP-SBJ (PRP we))
        (VP (VBP have) (VP (VBN lived) (PP (IN in) (NP (-NONE- *T*-1))))))))""",
    "quotation": """(S (S-TPC-1 (NP-SBJ (PRP It)) (VP (VBD rained))) (, ,) (NP-SBJ (PRP he))
        (VP (VBD said) (S (-NONE- *T*-1))) (. .) ('' ''))""",
    "several": "(ROOT (INTJ (UH Oh)) (S (VP (VB go))))",
    "word": "(ROOT (UH Oh))",
}


def tree(name):
    return normalise(parse_trees(TREES[name], name)[0])


@pytest.mark.parametrize("name", TREES)
def test_the_steps_rebuild_the_tree_without_their_marks(name):
    assert derived_tree(derivation(tree(name))) == bare(tree(name))


@pytest.mark.parametrize(
    ("name", "gaps"),
    [
        ("object", {"pulled": "NP"}),
        ("subject", {"were": "NP-SBJ"}),
        ("stranded", {"in": "NP"}),
        ("quotation", {}),
    ],
)
def test_a_gap_is_entered_at_the_word_that_takes_the_filler(name, gaps):
    assert {step.word: step.gap for step in derivation(tree(name)) if step.gap} == gaps


def test_passive_and_perfect_participles_are_told_apart():
    assert derivation(tree("subject"))[-1].tag == "VBN-PASSIVE"
    assert derivation(tree("stranded"))[-2].tag == "VBN"


def test_the_store_shows_what_is_awaited():
    assert [to_text(part) for part in partial_trees(derivation(tree("object"))[:3])] == [
        "(NP (NP (DT the) (NN cart)) (SBAR (WHNP (WDT that)) (S)))"
    ]


def test_every_development_tree_is_derived(corpora):
    for gold in load_treebank("ptb-sample:dev").trees:
        assert derived_tree(derivation(gold)) == bare(gold)
