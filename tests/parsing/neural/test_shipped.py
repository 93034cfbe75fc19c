"""The shipped parser, on model-written sentences."""

import actr_parse
from actr_parse.files import bundled
from actr_parse.parsing.neural.decisions import derive
from actr_parse.parsing.neural.settings import Settings
from actr_parse.transitions.left_corner.decisions import depths
from actr_parse.trees.node import from_nltk


def test_it_is_small():
    assert (bundled("models") / "parser.safetensors").stat().st_size <= 20_000_000


def test_it_parses_unknown_words_by_their_spelling():
    (tree,) = actr_parse.parse("The zorbs quickly blicked a wug.", parser="neural")
    assert [child.label() for child in tree[0]] == ["NP", "ADVP", "VP", "."]


def test_only_centre_embedding_deepens_the_store():
    sentences = [
        "The dog chased the cat that ate the rat that nibbled the malt.",
        "My friend's mother's neighbor's brother's dog barked.",
        "The rat died.",
        "The rat that the cat chased died.",
        "The rat that the cat that the dog saw chased died.",
    ]
    trees = actr_parse.parse(sentences, parser="neural")
    deepest = [max(depths(derive(from_nltk(tree), Settings().binarisation))) for tree in trees]
    assert deepest == [2, 1, 1, 2, 3]
    expected = actr_parse.surprisal(sentences).groupby("item").depth.max()
    assert expected.round().tolist() == deepest


def test_a_garden_path_is_a_syntactic_surprise():
    pair = [f"While she mended{comma} the sock fell on the floor." for comma in ("", ",")]
    ambiguous, control = actr_parse.surprisal(pair).query("word == 'fell'").syntactic_surprisal
    assert ambiguous > control + 2
