import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from actr_parse.language.frequency import UNKNOWN_FREQUENCY, word_frequency, zipf
from actr_parse.language.tokens import detokenise, sentence_ends, tokenise


@pytest.mark.parametrize(
    "word, tokens",
    [
        ("didn't", "did n't"),
        ("“can’t,”", "`` ca n't , ''"),
        ("shouldn't've", "should n't 've"),
        ("cannot", "can not"),
        ("twins'", "twins '"),
        ("'Stop!'", "`` Stop ! ''"),
        ("'90s", "'90s"),
        ("O'Neil.", "O'Neil ."),
        ("Dr.", "Dr."),
        ("U.S.,", "U.S. ,"),
        ("I.", "I ."),
        ("well-known", "well-known"),
        ("($1,000.50)", "-LRB- $ 1,000.50 -RRB-"),
        ("3%.", "3 % ."),
        ("10:30,", "10:30 ,"),
        ("yes—no…", "yes -- no ..."),
        ("cafe\u0301's", "café 's"),
    ],
)
def test_penn_tokens(word, tokens):
    assert tokenise(word) == tuple(tokens.split())


@given(st.text("ab1 .,'\"’-()$n't—…".replace(" ", ""), min_size=1, max_size=9))
def test_tokens_keep_every_letter_and_hold_no_bracket(word):
    tokens = tokenise(word)
    assert all(tokens)
    assert not set("".join(tokens)) & set("()")
    letters = [c for token in tokens if not token.endswith("RB-") for c in token if c.isalnum()]
    assert letters == [c for c in word if c.isalnum()]


@pytest.mark.parametrize(
    "marked",
    [
        "Wow! | She met Dr. Smith and J. K. Jones. | Did she?",
        '"Stop!" he said. | "No." | It rained.',
        "He left the U.S. | Then the U.S. Navy came at 5 p.m. and left.",
        "the dog ran. | the cat sat.",
        "It is 3 in. long... and thin.",
    ],
)
def test_sentence_ends(marked):
    sentences = [part.split() for part in marked.split("|")]
    assert sentence_ends(marked.replace("|", "").split()) == list(np.cumsum([*map(len, sentences)]))


def test_detokenising_undoes_tokenising():
    words = ['"We', "can't,\"", "said", "(the", "twins')", "aunt", "--", "for", "$4.50", "3%."]
    tokens = [(token, place) for place, word in enumerate(words) for token in tokenise(word)]
    assert detokenise([token for token, _ in tokens]) == (words, [place for _, place in tokens])


def test_frequency_ignores_case_and_punctuation_and_is_never_zero():
    the, quoted, dog, curly, straight, *unknown = word_frequency(
        ["the", '"The,', "dog", "can’t", "can't", "gorped", "Florped."]
    )
    assert 0.03 < the == quoted < 0.08
    assert UNKNOWN_FREQUENCY < dog < the
    assert curly == straight
    assert unknown == [UNKNOWN_FREQUENCY] * 2
    assert zipf(["gorped"]) == pytest.approx(1)


def test_familiar_things_that_word_lists_lack_are_not_rare():
    assert word_frequency(["café’s"]) == word_frequency(["cafe"])
    assert (word_frequency(["—", "$4.50", "="]) >= 1e-5).all()
