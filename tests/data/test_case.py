import string
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from actr_parse.data.stimuli import load_text
from actr_parse.language.case import as_typed, ordinary_case
from actr_parse.language.tokens import tokenise
from actr_parse.trees.node import Node, tagged_words

GARDEN_PATHS = Path(__file__).parents[2] / "experiments" / "model_written_garden_paths.csv"
RETYPINGS = [str.upper, str.lower, str.title, string.capwords]


def ordinary(text):
    return " ".join(ordinary_case(text.split()))


@pytest.mark.parametrize("retype", RETYPINGS)
@pytest.mark.parametrize(
    "text",
    [
        "I'm sure that I didn't see Mary's dog. It can't swim, and won't.",
        "Mr. Brown met Dr. Smith in London on Monday. They left at 5 p.m. and slept.",
        '"Stop!" he said. She replied, "We cannot."',
        "The blicket that the wug gorped florped.",
        "The baker gave a well-known café to Tom.",
        "He left the U.S. Then he came 2nd.",
    ],
)
def test_retyped_text_has_the_ordinary_tokens_and_sentences(text, retype):
    retyped = load_text([retype(text)])
    assert retyped.sentences == load_text([text]).sentences
    assert retyped.words["word"].tolist() == retype(text).split()
    assert ordinary(text) == text


@pytest.mark.parametrize("retype", RETYPINGS)
def test_garden_paths_read_alike_in_any_case(retype):
    sentences = pd.read_csv(GARDEN_PATHS)["sentence"].tolist()
    assert [ordinary(retype(sentence)) for sentence in sentences] == sentences


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("The horse raced past the barn FELL.", "The horse raced past the barn fell."),
        ("She saw A BIG DOG there.", "She saw a big dog there."),
        ("THE MAN WHO saw it left.", "The man who saw it left."),
        ("It was JOHN who left.", "It was John who left."),
        ("THE FBI LEFT. Nobody cared.", "The FBI left. Nobody cared."),
        ("The Man in the Moon Left NATO.", "The man in the moon left NATO."),
        ("Now I'M sure he DIDN'T go.", "Now I'm sure he didn't go."),
        ("STOP.", "Stop."),
    ],
)
def test_stretches_of_capitals(typed, meant):
    assert ordinary(typed) == meant


@pytest.mark.parametrize(
    "text",
    [
        "NASA and the US sent an IBM PC to the WHO.",
        "She works for the New York Stock Exchange.",
        "Vitamin A is good, and I take it.",
        "Thanks, Bill.",
        "AT&T paid for a GED, the FT says, during COVID-19.",
        "iPhones cost more.",
        "dog",
    ],
)
def test_capitals_that_mean_something_stay(text):
    assert ordinary(text) == text


@given(st.lists(st.text("aAiIsSnNtTéÉßİ2.'’\"(-", min_size=1, max_size=6), min_size=1, max_size=5))
def test_only_case_changes_and_trees_get_it_back(words):
    def tree(shown):
        return Node("S", tuple(Node("X", (), token) for word in shown for token in tokenise(word)))

    def letters(node):
        return [c for token, _ in tagged_words(node) for c in token if c.isalpha()]

    changed = ordinary_case(words)
    assert [word.lower() for word in changed] == [word.lower() for word in words]
    assert letters(as_typed(tree(changed), words)) == letters(tree(words))
