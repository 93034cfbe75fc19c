from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import actr_parse
from actr_parse.data.corpora.treebanks import load_treebank
from actr_parse.data.stimuli import load_text
from actr_parse.data.text import Sentence, Text
from actr_parse.language.lemmas import lemma
from actr_parse.language.penn.normalise import bare
from actr_parse.memory.store import load_memory
from actr_parse.parsing.explain import explain
from actr_parse.parsing.process import parse_sentences, process
from actr_parse.parsing.registry import load_parser
from actr_parse.parsing.settings import ParserSettings
from actr_parse.parsing.shift_reduce.prepared import PreparedMemory
from actr_parse.transitions.shift_reduce import state
from actr_parse.transitions.shift_reduce import steps as sr
from actr_parse.trees.node import tagged_words
from actr_parse.trees.read import parse_trees

SMALL = Path(__file__).parents[2] / "memory" / "small.mrg"
FREE, GUIDED = ParserSettings(), ParserSettings(gold_trees=True)
MEMORIES = st.sampled_from(["paper", "shift-reduce"])
VOCABULARY = "the a dog man firm who which what that said bought to of and , . `` blorped 7 café"
WORDS = st.sampled_from(VOCABULARY.split())
TOKENS = st.lists(WORDS, min_size=1, max_size=14).map(tuple)


def sentence(tokens, tags=None):
    return Sentence(tuple(tokens), tuple(range(len(tokens))), tags)


def as_text(tokens):
    words = pd.DataFrame({"item": 1, "zone": range(1, len(tokens) + 1), "word": tokens})
    return Text(words, (sentence(tokens),))


def gaps(source, memory, settings=FREE):
    text = load_text(source)
    found, words = process(text, load_memory(memory), settings).gaps, text.words["word"]
    return [(words[gap.filler], words[gap.row]) for gap in found.itertuples()]


@given(TOKENS, MEMORIES, st.sampled_from([1, 3]), st.booleans())
def test_a_tree_covers_exactly_the_input(tokens, memory, beam, lookahead):
    settings = ParserSettings(beam=beam, lookahead=lookahead)
    ((tree, failed),) = parse_sentences([sentence(tokens)], load_memory(memory), settings)
    assert (tree.label, failed) == ("ROOT", False)
    assert tuple(word for word, _ in tagged_words(tree)) == tokens


def test_a_memory_with_no_way_to_finish_still_gives_a_tree():
    memory = actr_parse.harvest(parse_trees("(ROOT (UH Hello))", "test"), system="shift-reduce")
    text = as_text(["Hello", "there", "again"])
    ((tree, failed),) = parse_sentences(text.sentences, memory, FREE)
    assert failed
    assert [word for word, _ in tagged_words(tree)] == ["Hello", "there", "again"]
    assert np.isfinite(process(text, memory, FREE).words["step_activation"]).all()


@given(TOKENS.filter(lambda tokens: len(tokens) > 1), WORDS, MEMORIES, st.data())
def test_changing_a_word_changes_nothing_before_it(tokens, other, memory, data):
    place = data.draw(st.integers(1, len(tokens) - 1))
    changed = (*tokens[:place], other, *tokens[place + 1 :])
    one, two = (process(as_text(t), load_memory(memory), FREE) for t in (tokens, changed))
    pd.testing.assert_frame_equal(one.words[:place], two.words[:place], check_exact=True)
    assert one.gaps[one.gaps.row < place].equals(two.gaps[two.gaps.row < place])


def test_the_papers_figure_does_see_the_next_word():
    one, two = (
        load_parser("paper").lookahead_activation(load_text(text), FREE, 1)
        for text in ("They sold the shares.", "They sold because prices fell.")
    )
    assert one[0] == two[0]
    assert one[1] != two[1]


def plain_greedy_parse(memory, tagged):
    """The paper's parser in plain words: scan all of memory, and let three chunks vote."""
    table, find = memory.tables["steps"], memory.symbols.find
    readings = np.array([state.encode_token(*t, lemma(*t), find) for t in tagged], np.int32)
    steps = []
    while not steps or steps[-1].label != "ROOT":
        encoded = [state.encode_step(step, find) for step in [*steps, sr.Step(sr.UNARY)]]
        values, legal = state.contexts(
            readings, np.array(encoded, np.int32), state.cue_paths(table.cues)
        )
        activation = table.base.copy()
        for match in (table.values == values[-1]).T:
            activation[match] += 20 - np.log(max(match.sum(), 1))
        activation[legal[-1] >> table.outcome_kinds[table.outcomes] & 1 == 0] = -np.inf
        votes = Counter(table.outcomes[np.argsort(-activation, kind="stable")[:3]])
        steps.append(sr.Step.named(table.outcome_names[votes.most_common(1)[0][0]]))
    return sr.build_tree(steps, tagged)


def test_the_compiled_parser_equals_a_plain_one():
    memory = load_memory("paper")
    for gold in load_treebank(SMALL).trees[2:5]:
        tagged = tagged_words(gold)
        (parsed,) = parse_sentences([sentence(*zip(*tagged, strict=True))], memory, FREE)
        assert parsed.tree == plain_greedy_parse(memory, tagged)


@pytest.mark.parametrize("learn", [False, True])
def test_a_memory_gives_back_its_own_trees(learn):
    memory = actr_parse.harvest(SMALL, system="shift-reduce", learn=learn)
    trees = load_treebank(SMALL).trees
    parsed = parse_sentences(load_text(SMALL).sentences, memory, FREE)
    assert [bare(tree) for tree, _ in parsed] == [bare(tree) for tree in trees]


def test_learning_moves_weight_to_the_cue_that_predicts():
    # Only the noun says whether a subject is an NP or an NX; the verb that follows is noise.
    rng = np.random.default_rng(0)
    trees = [
        f"(S ({'NP' if noun % 2 else 'NX'} (NN n{noun})) (VP (VB v{verb})))"
        for noun, verb in rng.integers(0, 14, (150, 2))
    ]
    gold = parse_trees(" ".join(trees), "test")
    before, after = (
        actr_parse.harvest(gold, system="shift-reduce", learn=on).tables["steps"]
        for on in (False, True)
    )
    noun, verb = before.cues.index("tree0_head"), before.cues.index("next_word")
    assert after.weights[noun] / after.noise > 2 * before.weights[noun] / before.noise
    assert after.weights[verb] / after.noise < before.weights[verb] / before.noise


@pytest.mark.parametrize("memory", ["paper", "shift-reduce"])
def test_near_and_distant_fillers_from_plain_text(memory):
    assert ("where", "live.") in gaps("He knows where they live.", memory)
    assert ("where", "live.") in gaps("He knows where the people from the company live.", memory)
    assert gaps("The company sold the shares.", memory) == []


def test_a_gold_gap_retrieves_its_own_filler_even_twice():
    gold = parse_trees(
        """(S (NP (NNS Books)) (SBAR (WHNP-3 (WDT which)) (S (NP-SBJ (PRP we)) (VP
           (VP (VBD bought) (NP (-NONE- *T*-3))) (CC and)
           (VP (VBD sold) (NP (-NONE- *T*-3)))))))""",
        "test",
    )
    later = [gap for gap in gaps(gold, "paper", GUIDED) if gap[1] != "which"]
    assert later in (
        [("which", "bought"), ("which", "sold")],
        [("which", "and"), ("which", "sold")],
    )


def test_guided_parsing_continues_from_the_gold_state():
    # No free parse would make these nouns verbs, or join them at once.
    gold = parse_trees("(S (VP (VB table) (VB chair)) (NP (NN the)))", "test")
    (seen,), memory = load_text(gold).sentences, load_memory("paper")
    cues = explain(seen, memory, GUIDED)[2].retrievals[0].cues
    assert (cues["tree0_label"], cues["tree1_label"], cues["tree1_head"]) == ("NN", "VP", "table")
    assert explain(seen, memory, FREE)[2].tag == "DT"


@pytest.mark.parametrize("name", ["paper", "shift-reduce"])
def test_explanations_add_up_to_the_words_figures(name):
    text, memory = load_text("The board approved the plan"), load_memory(name)
    words = process(text, memory, FREE).words
    weight = PreparedMemory(memory, FREE).blind.weights.sum()
    for token, word in zip(
        explain(text.sentences[0], memory, FREE), words.itertuples(), strict=True
    ):
        assert (token.tag, len(token.retrievals)) == (word.tag, word.steps)
        assert len(token.stack) == word.depth
        assert np.mean([r.activation for r in token.retrievals]) == pytest.approx(word.activation)
        chunks = [chunk for retrieval in token.retrievals for chunk in retrieval.chunks]
        assert not any(
            chunk.spreading["next_word"] + chunk.spreading["next_tag"] for chunk in chunks
        )
        if name == "paper":
            assert (weight, len(chunks)) == (17, 3 * word.steps)
            scaled = [c.base_level + sum(c.spreading.values()) / 17 for c in chunks]
            assert np.mean(scaled) == pytest.approx(word.step_activation)


def test_cue_weights_change_the_activations():
    text, memory = load_text("The board approved the plan."), load_memory("paper")
    silent = replace(FREE, cue_weights=dict.fromkeys(memory.tables["steps"].cues, 0))
    assert process(text, memory, silent).words["activation"].max() < 10
    assert process(text, memory, FREE).words["activation"].min() > 80


def test_garden_paths_lower_activation_in_three_of_the_papers_four_pairs():
    pairs = [
        ("The horse {}raced past the barn fell.", "which was ", "fell."),
        ("While she mended{} the sock fell on the floor.", ",", "fell"),
        ("He convinced her {}tired children are noisy.", "that ", "are"),
        ("She gave the boy {}the dog bit a bandage.", "that ", "bit"),
    ]
    lower = 0
    for frame, signal, critical in pairs:
        text = load_text([frame.format(""), frame.format(signal)])
        activation = load_parser("paper").lookahead_activation(text, FREE, 1)
        ambiguous, control = activation[text.words["word"] == critical]
        lower += ambiguous < control
    assert lower >= 3


def test_tags_come_from_left_context_and_spelling():
    def tags(text):
        return process(load_text(text), load_memory("paper"), FREE).words["tag"].tolist()

    assert tags("They will report the report") == ["PRP", "MD", "VB", "DT", "NN"]
    assert tags("Mr. Zorblax blorped 731 flurbs") == ["NNP", "NNP", "VBD", "CD", "NNS"]


def test_a_given_tag_stands_and_is_context_for_the_next_word():
    def tags(first):
        seen = sentence(["zzz", "work"], (first, None))
        (parsed,) = parse_sentences([seen], load_memory("paper"), FREE)
        return [tag for _, tag in tagged_words(parsed.tree)]

    assert (tags("MD"), tags("DT")) == (["MD", "VB"], ["DT", "NN"])
