import math

import pytest

from actr_parse.data.stimuli import load_text
from actr_parse.errors import InputError
from actr_parse.language.heads import head_index
from actr_parse.predictors import predictor_table
from actr_parse.predictors.boston import DependencyParse, advance, worst_costs_ms
from actr_parse.transitions.left_corner.decisions import oracle
from actr_parse.trees.read import parse_trees

SIMPLE = "(ROOT (S (NP (DT the) (NN dog)) (VP (VBD barked)) (. .)))"
EMBEDDED = """(ROOT (S (NP (NP (DT the) (JJ old) (NN cart)) (S (NP (DT a) (NN horse))
    (VP (VBD pulled)))) (VP (VBD hit) (NP (PRP me)) (PP (IN at) (NP (NN noon))))))"""


def derivation(tree):
    return oracle(parse_trees(tree, "tree")[0], head_index)


def test_each_dependency_retrieves_its_earlier_word_once():
    decisions, state, retrieved = derivation(EMBEDDED), DependencyParse(), {}
    for decision in decisions:
        state = advance(state, decision)
        retrieved[decision.word] = sorted(decisions[n].word for n in state.retrieved)
    assert {word: found for word, found in retrieved.items() if found} == {
        "cart": ["old", "the"],
        "horse": ["a"],
        "pulled": ["cart", "horse"],
        "hit": ["cart"],
        "me": ["hit"],
        "at": ["hit"],
        "noon": ["at"],
    }


def test_costs_by_hand():
    decisions = derivation(SIMPLE)
    costs = worst_costs_ms([decisions[: n + 1]] for n in range(4))
    one_back = 140 * math.exp(-(math.log(0.25**-0.5) + 1.5))
    assert costs == pytest.approx([50, 100 + one_back, 100 + one_back, 50])


def test_parallel_parses_cost_what_the_slowest_does():
    easy, hard = derivation(EMBEDDED)[:2], derivation(SIMPLE)[:2]
    assert worst_costs_ms([[easy], [hard], [easy, hard]]) == pytest.approx(
        [50, 115.62, 115.62], 1e-3
    )


def test_more_parses_cost_more_on_the_real_beam():
    text = load_text(["The company that the bank bought last year sold its shares."])
    serial, parallel = (predictor_table(f"boston:{k}", text)["predicted_ms"] for k in (1, 50))
    assert serial.min() >= 50 and parallel.sum() > serial.sum() > 50 * len(serial) + 200
    with pytest.raises(InputError, match="number of parses once"):
        predictor_table("boston:many", text)
