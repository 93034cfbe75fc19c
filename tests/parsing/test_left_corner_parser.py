from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest
import wordfreq
from hypothesis import given
from hypothesis import strategies as st

import actr_parse
from actr_parse.data.corpora.treebanks import load_treebank
from actr_parse.data.stimuli import load_text
from actr_parse.data.text import Sentence
from actr_parse.errors import InputError
from actr_parse.memory.store import load_memory
from actr_parse.parsing.explain import explain
from actr_parse.parsing.left_corner import parser as left_corner
from actr_parse.parsing.left_corner import priming, reanalysis
from actr_parse.parsing.left_corner.beam import GUESS, Beams
from actr_parse.parsing.left_corner.preparation import prepare
from actr_parse.parsing.left_corner.pruning import most_probable
from actr_parse.parsing.process import process
from actr_parse.parsing.settings import ParserSettings
from actr_parse.transitions.left_corner import state
from actr_parse.transitions.left_corner.decisions import MAX_DEPTH, depths
from actr_parse.transitions.left_corner.relations import relations
from actr_parse.transitions.left_corner.steps import derivation
from actr_parse.trees.node import tagged_words, to_text
from actr_parse.trees.read import parse_trees

DEFAULT = ParserSettings()
TINY = """(S (NP (NNS dogs)) (VP (VBP chase) (NP (NNS cats))))
(S (NP (NNS cats)) (VP (VBP sleep)))
(S (NP (NP (NNS dogs)) (NP (NNS cats))) (VP (VBP sleep)))"""
NESTED = """(S (NP-SBJ (NP (DT The) (NN rat)) (SBAR (WHNP-1 (WDT that)) (S (NP-SBJ
(NP (DT the) (NN cat)) (SBAR (WHNP-2 (WDT which)) (S (NP-SBJ (DT the) (NN dog))
(VP (VBD chased) (NP (-NONE- *T*-2))))))
(VP (VBD ate) (NP (-NONE- *T*-1)))))) (VP (VBD died)) (. .))"""
VOCABULARY = "The the horse raced past barn fell, who that didn't she saw While Blorp 3.5 (it) and"
words = st.sampled_from(VOCABULARY.split())


@pytest.fixture(scope="module", params=["english", "left-corner"])
def memory(request):
    return load_memory(request.param)


@pytest.fixture(scope="module")
def english():
    return load_memory("english")


def harvested(trees):
    return left_corner.harvest(load_treebank(parse_trees(trees, "test")))


def sentence_of(*tokens):
    return Sentence(tokens, tuple(range(len(tokens))))


def read(text, memory, settings=DEFAULT):
    text = load_text(text)
    parse = process(text, memory, settings)
    return text.words.join(parse.words), parse


def plain_share(parser, step, context, outcome, reading=None):
    """A step's probability from every chunk's activation, as the docs define it."""
    table, decider = parser.tables[state.STEPS[step]], parser.deciders[step]
    query = context[decider.slots]
    block = table.block(query)
    odds = np.exp(table.base[block] + table.similarities(parser.vectors, query).sum(axis=1))
    odds *= np.exp(table.penalties(query))
    if reading is None:
        return odds[decider.outcomes[table.outcomes[block]] == outcome].sum() / odds.sum() + GUESS
    share = odds[table.outcomes[block] == reading["outcome"]].sum() / odds.sum()
    lexicon = parser.limits.lexicon_size
    return (share * reading["in_class"] + lexicon * reading["prior"]) / (1 + lexicon)


def test_the_beam_sums_what_exhaustive_enumeration_does():
    parser = prepare(harvested(TINY), ParserSettings(beam=2000))
    tokens = ("dogs", "chase", "cats")
    parser.limits = parser.limits._replace(floor=0.0)
    tags, _, _, chains, tops, bottoms = (decider.outcomes for decider in parser.deciders)
    held, belief, expected = state.first_rows(50_000), {0: 1.0}, []
    for place, token in enumerate(tokens):
        known = parser.readings(token, "" if place else "first", None)
        generated, grown, size = 0.0, {}, max(belief) + 1
        for (row, before), own in product(belief.items(), known):
            last = place == len(tokens) - 1
            choices = [(0, state.NULL, state.NULL)] if last else product(chains, tops, bottoms)
            for choice in choices:
                steps = np.array([tags[own["tag"]], own["word"], 0, *choice, own["lemma"]])
                seen = state.take_steps(parser.grammar, held, row, place, steps.astype(np.int32))
                word = before * plain_share(parser, 0, seen[0], steps[0]) * own["spelling"]
                word *= plain_share(parser, 1, seen[1], own["word"], own)
                if seen[-1, state.DEPTH] and not last:
                    held[size] = seen[-1]
                    held[size, state.HOLDER] = size
                    rest = [plain_share(parser, s, seen[s], steps[s]) for s in (3, 4, 5)]
                    grown[size], size = word * np.prod(rest), size + 1
            generated += word
        expected.append(generated / sum(belief.values()))
        belief = grown
    beams = parser.search(sentence_of(*tokens))
    assert np.diff(beams.starts).max() < 2000
    assert beams.word_probability == pytest.approx(expected, rel=1e-4)


def test_the_probabilities_of_the_next_word_sum_to_at_most_one(memory):
    parser, common = prepare(memory, ParserSettings(beam=5)), wordfreq.top_n_list("en", 200)
    total = sum(parser.search(sentence_of("He", "saw", w)).word_probability[-1] for w in common)
    assert 0.3 < total <= 1


@given(st.lists(st.floats(1e-9, 1) | st.just(0.5), min_size=1, max_size=30), st.integers(1, 12))
def test_pruning_keeps_what_sorting_would(scores, width):
    chosen = np.empty(width, int)
    kept = chosen[: most_probable(np.array(scores), width, 1e-4, chosen)]
    above = sorted((s for s in scores if s > 1e-4 * max(scores)), reverse=True)
    assert sorted(np.array(scores)[kept], reverse=True) == pytest.approx(above[:width])


@given(st.lists(words, min_size=2, max_size=9), words, st.integers(0, 7))
def test_changing_a_word_changes_no_figure_for_the_words_before_it(memory, sentence, other, skip):
    """The first words make it ordinary case, which is judged from the whole text."""
    place, sentence = 4 + skip % (len(sentence) - 1), ["And", "then", "suddenly", *sentence]
    changed = [*sentence[:place], other, *sentence[place + 1 :]]
    one, two = (read([" ".join(version)], memory)[1] for version in (sentence, changed))
    pd.testing.assert_frame_equal(one.words[:place], two.words[:place], check_exact=True)
    for name in ("steps", "gaps", "rebuilt"):
        before = [getattr(p, name)[getattr(p, name).row < place] for p in (one, two)]
        pd.testing.assert_frame_equal(*before, check_exact=True)


@given(st.lists(words | st.text(min_size=1), min_size=1, max_size=14), st.sampled_from([1, 20]))
def test_any_tokens_get_a_tree_and_sound_figures_within_the_depth_bound(memory, tokens, width):
    sentence, settings = sentence_of(*tokens), ParserSettings(beam=width)
    parse = left_corner.process_sentences([sentence], memory, settings)
    assert [word for word, _ in tagged_words(parse.trees[0])] == tokens
    assert np.isfinite(parse.words.select_dtypes("number")).all(axis=None)
    for beam in left_corner.hypotheses(sentence, memory, settings):
        assert 1 <= len(beam) <= width
        assert sum(belief for belief, _ in beam) == pytest.approx(1)
        assert max(max(depths(decisions)) for _, decisions in beam) <= MAX_DEPTH


def test_everyday_english_is_parsed_with_words_that_the_treebank_lacks(memory):
    assert to_text(read("The toddler giggled at my hedgehog.", memory)[1].trees[0]) == (
        "(ROOT (S (NP (DT The) (NN toddler)) (VP (VBD giggled) "
        "(PP (IN at) (NP (PRP$ my) (NN hedgehog)))) (. .)))"
    )


@pytest.mark.parametrize(
    ("before", "control", "rest"),
    [
        ("The horse raced past the barn", "The horse which was raced past the barn", "fell."),
        ("While she mended the sock", "While she mended, the sock", "fell on the floor."),
        ("He convinced her tired children", "He convinced her that tired children", "are noisy."),
        ("She gave the boy the dog", "She gave the boy that the dog", "bit a bandage."),
    ],
)
def test_the_papers_garden_paths_lower_activation_and_force_reanalysis(before, control, rest):
    memory = load_memory("left-corner")
    misled, warned = (
        read(f"{start} {rest}", memory)[0][len(start.split()) :] for start in (before, control)
    )
    assert misled.activation.iloc[0] < warned.activation.iloc[0]
    assert misled.steps_rebuilt.sum() > 10 > warned.steps_rebuilt.sum()
    assert misled.failure_probability.max() > warned.failure_probability.max()


@pytest.mark.parametrize(
    ("sentence", "verb", "subject"),
    [
        ("The horse raced past the barn fell.", "fell.", "horse"),
        ("While the man hunted the deer ran into the woods.", "ran", "deer"),
        ("The coach knew the players were tired.", "were", "players"),
        ("The key to the cabinets was rusty.", "was", "key"),
    ],
)
def test_a_verb_ends_with_its_own_subject(english, sentence, verb, subject):
    table, parse = read(sentence, english)
    (row,) = table.index[table.word == verb]
    assert table.word[relations(derivation(parse.trees[0]))[row].subject.head] == subject
    assert not any(table.doubt)
    assert f"(NN {subject})" in to_text(parse.trees[0]).replace("NNS", "NN")


def test_a_repair_is_made_at_the_word_that_forces_it_and_not_in_the_control(english):
    misled, warned = (
        read(f"While the cook stirred{comma} the soup began to boil.", english)[1]
        for comma in ("", ",")
    )
    (repair,) = misled.repairs
    assert (repair.row, warned.repairs) == (6, ())
    assert "(VBD stirred) (NP (DT the) (NN soup))" in " ".join(map(to_text, repair.before))
    assert "(VP (VBD stirred))" in " ".join(map(to_text, repair.after))


@pytest.mark.parametrize("relative", ["that ", ""])
def test_relatives_without_a_wh_word_get_their_gap(english, relative):
    table, parse = read(f"We liked the song {relative}the children sang.", english)
    assert table.word[parse.gaps.row].tolist() == ["sang."]


def test_roles_come_from_the_parse(english):
    table, _ = read("After the game the players were tired.", english)
    assert table.role[[2, 4]].tolist() == ["object", "subject"]


def test_a_reader_ends_on_a_users_tree(english):
    tree = "(S (NP (DT The) (JJ old)) (VP (VBP man) (NP (DT the) (NNS boats))) (. .))"
    table, parse = read(
        pd.DataFrame({"sentence": ["The old man the boats."], "tree": [tree]}), english
    )
    assert to_text(parse.trees[0]) == f"(ROOT {tree})"
    assert table.role.tolist() == ["subject", "subject", "other", "object", "object"]


def test_each_step_is_listed_with_its_own_share(memory):
    table, parse = read("The dogs that we saw barked.", memory)
    steps = parse.steps.groupby("row")
    assert steps.size().tolist() == table.steps.tolist()
    assert steps.step_activation.mean().tolist() == pytest.approx(table.step_activation.tolist())
    assert parse.steps.relative_activation.between(-15, 1e-6).all()


def test_settling_a_guess_is_no_reanalysis(memory):
    table, parse = read("The old man in the boat saw a girl with a red hat and waved.", memory)
    assert parse.rebuilt.empty
    assert table.reanalysis_probability.max() < 0.1


def test_a_filler_is_carried_and_retrieved_at_its_verb(memory):
    table, parse = read("The nurse who the doctor helped left the room.", memory)
    assert parse.gaps.to_dict("records") == [{"row": 5, "label": "NP", "filler": 2}]
    assert table.carrying[:5].tolist() == [False, False, True, True, True]


def test_gold_trees_guide_nested_fillers_to_their_gaps(memory):
    table, parse = read(parse_trees(NESTED, "test"), memory, ParserSettings(gold_trees=True))
    assert parse.gaps[["row", "filler"]].to_numpy().tolist() == [[8, 5], [9, 2]]
    assert table.depth.tolist() == [1, 1, 1, 2, 2, 2, 3, 2, 1, 1, 0]
    assert table.closed[8] == 4  # the VP, S, SBAR and NP that "chased" ends


def test_given_tags_stand_even_if_memory_lacks_them(memory):
    sentence = Sentence(("Time", "flies", "fast"), (0, 1, 2), ("VB", None, "ODD"))
    (parsed,) = left_corner.parse_sentences([sentence], memory, DEFAULT)
    assert [tag for _, tag in tagged_words(parsed.tree)][::2] == ["VB", "ODD"]


def test_explanations_add_up_to_the_activations_that_are_timed(memory):
    text = load_text("The dogs that we saw barked")
    activations = process(text, memory, DEFAULT).words.activation
    for token, mean in zip(explain(text.sentences[0], memory, DEFAULT), activations, strict=True):
        steps = [r for r in token.retrievals if not r.step.startswith("word")]
        assert np.mean([step.activation for step in steps]) == pytest.approx(mean)
        for chunk in (chunk for step in steps for chunk in step.chunks):
            assert chunk.activation == pytest.approx(
                chunk.base_level + sum(chunk.spreading.values())
            )


def test_a_hidden_cue_spreads_nothing(memory):
    def spread(settings):
        tokens = explain(sentence_of("He", "said", "so"), memory, settings)
        chunks = [c for token in tokens for step in token.retrievals for c in step.chunks]
        return sum(chunk.spreading.get("left_head", 0) for chunk in chunks)

    assert spread(DEFAULT) != 0 == spread(ParserSettings(cue_weights={"left_head": 0}))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"cue_weights": {"left_haed": 1}}, "Did you mean 'left_head'"),
        ({"cue_weights": {"left_head": [1]}}, "must be a number"),
        ({"voters": 3}, "no setting voters"),
    ],
)
def test_bad_settings_are_refused(memory, settings, message):
    with pytest.raises(InputError, match=message):
        read("Dogs bark.", memory, ParserSettings(**settings))


@pytest.mark.parametrize("change", [{"layout": 99}, {"labels": 20}, {"lexicon_size": "x"}])
def test_a_memory_whose_parts_do_not_fit_is_refused(memory, change):
    with pytest.raises(InputError, match="Harvest it again"):
        read("Dogs bark.", replace(memory, meta={**memory.meta, **change}))


def test_a_memory_of_one_word_still_parses():
    (tree,) = read("Dogs chase cats.", harvested("(ROOT (UH Oh))"))[1].trees
    assert [word for word, _ in tagged_words(tree)] == ["Dogs", "chase", "cats", "."]


def test_priming_follows_its_equation_and_stays_within_an_item(memory):
    odds = [3**-0.5, priming.CUE_GAIN * 2**-0.5, 1]  # only the first "b" followed an "a"
    expected = (priming.PARSER_ODDS * 0.01 + odds[1]) / (priming.PARSER_ODDS + sum(odds))
    assert priming.primed(["a", "b", "A", "b"], np.full(4, 0.01))[3] == pytest.approx(expected)
    bits = read(["A yak ran. A yak ran.", "A yak ran."], memory)[0].surprisal
    assert bits[4] + 5 < bits[1] == bits[7]


def test_measures_of_belief_by_hand():
    belief, revised = np.array([1, 0.75, 0.25, 1]), np.array([1, 0.25, 0.75, 0])
    beams = Beams(np.zeros((4, 1)), np.array([0, 1, 3, 4]), belief, revised, np.ones(2))
    assert reanalysis.syntactic_surprisal(beams) == pytest.approx([0, 0.5 * np.log2(3)])
    assert reanalysis.entropy(beams) == pytest.approx([2 - 0.75 * np.log2(3), 0])
    tries = np.random.default_rng(0).geometric(0.03, 200_000)
    capped = np.minimum(tries, reanalysis.ATTEMPTS).mean()
    assert reanalysis.expected_attempts(0.03) == pytest.approx(capped, rel=0.01)
    failed = 0.5 * (tries > reanalysis.ATTEMPTS).mean()
    assert reanalysis.failure_probability(0.5, 0.03) == pytest.approx(failed, rel=0.02)


def test_both_parts_of_surprisal_stay_positive_where_priming_helps():
    memory = load_memory("left-corner")
    story = ["While she mended the sock fell. " * 20]
    text = load_text(story)
    unprimed = left_corner.process_sentences(text.sentences, memory, ParserSettings()).words
    assert (unprimed.surprisal >= unprimed.syntactic_surprisal).all()
    read = process(text, memory, ParserSettings()).words
    fits = read.syntactic_surprisal <= read.surprisal
    assert not fits.all()
    table = actr_parse.surprisal(story, "left-corner")
    parts = table[["syntactic_surprisal", "lexical_surprisal"]]
    assert (parts >= 0).all(axis=None)
    assert list(parts.sum(axis=1)) == pytest.approx(list(read.surprisal))
    assert list(table.syntactic_surprisal[fits]) == list(read.syntactic_surprisal[fits])
