import pytest

from actr_parse.language.doubts import doubt
from actr_parse.language.penn.normalise import normalise
from actr_parse.transitions.left_corner.relations import relations
from actr_parse.transitions.left_corner.steps import derivation
from actr_parse.trees.read import parse_trees

GAME = """(S (PP (IN After) (NP (DT the) (NN game))) (NP (DT the) (NNS players))
(VP (VBD were) (ADJP (JJ tired))) (. .))"""
KEY = """(S (NP (NP (DT The) (NN key)) (PP (TO to) (NP (DT the) (NNS cabinets))))
(ADVP (RB really)) (VP (VP (VBD rusted)) (CC and) (VP (VBD broke))) (. .))"""
RELATIVES = """(S (NP (NP (DT The) (NN rat)) (SBAR (WHNP (WDT that))
(S (NP (PRP we)) (VP (VBD fed)))))
(VP (VBD bit) (NP (NP (DT a) (NN cat)) (SBAR (WHNP (WP who)) (S (VP (VBD slept)))))) (. .))"""
YESTERDAY = """(S (NP-TMP (NN Yesterday)) (NP (NP (NNP Ann) (POS 's)) (NN dog) (CC and) (NN cat))
(VP (VBD said) (SBAR (S (NP (PRP it)) (VP (MD would) (VP (VB rain)))))) (. .))"""


def tree(brackets):
    return normalise(parse_trees(brackets, "test")[0])


def found(brackets):
    steps = derivation(tree(brackets))
    words, own = [step.word for step in steps], relations(steps)
    roles = {word: r.role for word, r in zip(words, own, strict=True)}
    return roles, {w: words[r.subject.head] for w, r in zip(words, own, strict=True) if r.subject}


@pytest.mark.parametrize(
    ("brackets", "roles", "subjects"),
    [
        (GAME, {"game": "object", "players": "subject", "tired": "other"}, {"were": "players"}),
        (KEY, {"key": "subject", "cabinets": "object"}, {"rusted": "key", "broke": "key"}),
        (
            RELATIVES,
            {"rat": "subject", "we": "subject", "cat": "object", "who": "other"},
            {"fed": "we", "bit": "rat", "slept": "cat"},
        ),
        (
            YESTERDAY,
            {"Yesterday": "other", "dog": "subject", "it": "subject"},
            {"said": "dog", "would": "it"},
        ),
    ],
)
def test_roles_and_subjects_are_those_of_the_tree(brackets, roles, subjects):
    own_roles, own_subjects = found(brackets)
    assert {word: own_roles[word] for word in roles} == roles
    assert own_subjects == subjects


def test_a_coordinated_subject_is_marked():
    subjects = [r.subject for r in relations(derivation(tree(YESTERDAY))) if r.subject]
    assert [subject.coordinated for subject in subjects] == [True, False]


@pytest.mark.parametrize(
    ("brackets", "cause"),
    [
        *((brackets, "") for brackets in (GAME, KEY, RELATIVES, YESTERDAY)),
        ("(S (VP (VB Go) (ADVP (RB home))) (. !))", ""),
        ("(NP (NN Chapter) (CD one))", ""),
        (
            "(S (SBAR (IN While) (S (NP (PRP he)) (VP (VBD hunted) (NP (NN deer))))) "
            "(VP (VBD ran)))",
            "“ran” has no subject",
        ),
        ("(SBAR (IN While) (S (NP (PRP he)) (VP (VBD hunted))) (. .))", "there is no main clause"),
        ("(NP (NP (NN deer)) (VP (VBD ran)))", "“ran” is a finite verb outside any clause"),
    ],
)
def test_doubts(brackets, cause):
    assert doubt(tree(brackets)) == cause
