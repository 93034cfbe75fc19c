from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from actr_parse.data.stimuli import load_text
from actr_parse.errors import InputError
from actr_parse.predictors import predictor_table
from actr_parse.predictors.ngram import discounts, train_kneser_ney

SENTENCE = st.lists(st.sampled_from("abcd"), min_size=1, max_size=7)
ARPA = """\\data\\
ngram 1=5
ngram 2=1

\\1-grams:
-3\t<unk>\t0
0\t<s>\t-0.5
-1\t</s>\t0
-1\tdogs\t0
-2\tbark\t0

\\2-grams:
-0.25\tdogs bark

\\end\\
"""


def plain_kneser_ney(training, order, context, word):
    """Chen & Goodman's recursion, on dictionaries."""
    padded = [("<s>", *sentence, "</s>") for sentence in training]
    raw = Counter(
        s[i : i + n] for s in padded for n in range(1, order + 1) for i in range(len(s) - n + 1)
    )
    del raw["<s>",]
    counts = {
        gram: count if len(gram) == order or gram[0] == "<s>" else sum(g[1:] == gram for g in raw)
        for gram, count in raw.items()
    }
    probability = 1 / (len({w for s in training for w in s}) + 2)
    for n in range(min(order, len(context) + 1)):
        history = context[len(context) - n :]
        taken = discounts(np.array([c for g, c in counts.items() if len(g) == n + 1], dtype=int))
        after = {g[-1]: c for g, c in counts.items() if g[:-1] == history}
        if after:
            own = after.get(word, 0)
            spare = sum(taken[min(c, 3)] for c in after.values())
            probability = (own - taken[min(own, 3)] + spare * probability) / sum(after.values())
    return probability


@given(st.lists(SENTENCE, min_size=1, max_size=25), SENTENCE, st.integers(1, 5))
def test_agrees_with_the_textbook_recursion(training, sentence, order):
    sentence = [*sentence, "unseen", "a"]
    found = train_kneser_ney(training, order).surprisals([["b"], sentence])[1:]
    expected = [
        plain_kneser_ney(training, order, ("<s>", *sentence[:n]), word)
        for n, word in enumerate(sentence)
    ]
    assert np.exp2(-found) == pytest.approx(expected)


def test_discounts_by_hand():
    # n1..n4 = 4, 2, 1, 1, so Y = 1/2.
    assert discounts(np.array([1, 1, 1, 1, 2, 2, 3, 4, 9])) == pytest.approx([0, 0.5, 1.25, 1])


def test_trains_on_a_users_file_and_sums_tokens_to_words(tmp_path):
    (tmp_path / "own.txt").write_text("Dogs don't bark.\nCats purr.\n")
    table = predictor_table(f"ngram:{tmp_path / 'own.txt'}", load_text(["Dogs don't purr."]))
    model = train_kneser_ney([["dogs", "do", "n't", "bark", "."], ["cats", "purr", "."]])
    bits = model.surprisals([["dogs", "do", "n't", "purr", "."]])
    assert list(table["surprisal"]) == pytest.approx([bits[0], bits[1:3].sum(), bits[3:].sum()])


def test_kenlm_files(tmp_path):
    pytest.importorskip("kenlm")
    path = tmp_path / "model.arpa"
    path.write_text(ARPA)
    table = predictor_table(f"kenlm:{path}", load_text(["dogs bark"]))
    assert list(table["surprisal"] * np.log10(2)) == pytest.approx([1.5, 0.25])
    path.write_text(ARPA[:40])
    with pytest.raises(InputError, match="not a KenLM model"):
        predictor_table(f"kenlm:{path}", load_text(["dogs bark"]))


def test_length_and_frequency():
    text = load_text(["the aardvark,"])
    assert list(predictor_table("length", text)["length"]) == [3, 9]
    common, rare = predictor_table("frequency", text)["frequency"]
    assert common > 7 > 3 > rare


@pytest.mark.parametrize(
    ("name", "beam", "message"),
    [
        ("hf", None, "Write hf:MODEL"),
        ("length", 3, "takes no --beam"),
        ("ngram:absent.txt", None, "no such file or treebank"),
    ],
)
def test_bad_rivals(name, beam, message):
    with pytest.raises(InputError, match=message):
        predictor_table(name, load_text(["Dogs bark."]), beam)
