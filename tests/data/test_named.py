import numpy as np
import pandas as pd
import pytest

from actr_parse.data.stimuli import load_text
from actr_parse.data.times import load_times
from actr_parse.errors import InputError


@pytest.fixture
def tiny_stories(tmp_path, monkeypatch):
    """One invented story in the corpus's layout."""
    from actr_parse.data.corpora import downloads, natural_stories

    files = dict.fromkeys((pin.path for pin in downloads.pins("natural-stories")), "")
    files[natural_stories.WORDS] = "word\tzone\titem\n'Dogs\t1\t1\ncan't\t2\t1\nfly.'\t3\t1\n"
    files[natural_stories.TREES] = (
        "(ROOT (S (`` ``/1.1.1) (NP (NNS Dogs/1.1.2)) (VP (MD ca/1.2.1) (RB n't/1.2.2)\n"
        "(VP (VB fly/1.3.1) (NP (-NONE- *)))) (. ./1.3.2) ('' ''/1.3.3)))"
    )
    files[natural_stories.MEANS] = (
        "word\tzone\titem\tnItem\tmeanItemRT\tsdItemRT\n"
        "fly.'\t3\t1\t4\t900\t10\n'Dogs\t1\t1\t4\t310\t20\ncan't\t2\t1\t9\t320\t90\n"
    )
    files[natural_stories.TRIALS] = "WorkerId\tcorrect\titem\tzone\tRT\nA1\t6\t1\t2\t333\n"
    for name, content in files.items():
        path = tmp_path / "natural-stories" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content)
    monkeypatch.setenv("ACTR_PARSE_DATA", str(tmp_path))


def test_means_move_one_word_on_and_trials_do_not(tiny_stories, timed):
    times = load_times("natural-stories")
    assert timed(times) == [(1, "can't", 310), (1, "fly.'", 320)]
    pooled_sd = ((10**2 + 20**2 + 90**2) / 3) ** 0.5
    assert times.observations["se"].tolist() == pytest.approx([pooled_sd / 2, pooled_sd / 3])
    assert times.text.sentences[0].rows == (0, 0, 1, 1, 2, 2, 2)
    assert timed(load_times("natural-stories", alignment="original"))[0] == (1, "'Dogs", 310)
    assert timed(load_times("natural-stories-readers")) == [(1, "can't", 333)]


def test_natural_stories_means_agree_with_the_baseline(corpora):
    if not (corpora / "natural-stories-baseline.tsv").exists():
        pytest.skip("the baseline table is not among the corpora")
    baseline = pd.read_csv(corpora / "natural-stories-baseline.tsv", sep="\t")
    times = load_times("natural-stories")
    found = times.observations.set_index("first_row")["rt"].reindex(times.text.words.index)
    np.testing.assert_allclose(found, baseline["observed_ms"], atol=0.001)


def test_natural_stories_tokens_spell_their_words(corpora):
    text = load_text("natural-stories")
    spelt = pd.Series([token for s in text.sentences for token in s.tokens])
    spelt = spelt.groupby([row for s in text.sentences for row in s.rows]).sum()
    letters = [
        part.str.replace(r"-.RB-|\W", "", regex=True) for part in (spelt, text.words["word"])
    ]
    assert (len(text.words), len(text.sentences), text.continuous) == (10_256, 485, True)
    assert (letters[0] != letters[1]).sum() == 1  # a typing error that readers saw


@pytest.mark.parametrize(
    "name, rows, readers, items",
    [
        ("grodner-gibson", 12, 0, 2),
        ("vslk-2010", 51_612, 50, 270),
        ("ucl", 1_726, 0, 205),
        ("ucl:go-past", 1_726, 0, 205),
        ("provo", 2_683, 0, 55),
    ],
)
def test_sizes(corpora, name, rows, readers, items):
    times = load_times(name)
    assert len(times.observations) == rows
    assert len(set(times.observations.get("subject", []))) == readers
    assert times.text.words["item"].nunique() == items


def test_the_embedded_verb_is_slower_in_an_object_relative(corpora, timed):
    sent = {item: rt for item, word, rt in timed(load_times("grodner-gibson")) if word == "sent"}
    assert sent["1:objgap"] - sent["1:subjgap"] == pytest.approx(102.3, abs=0.1)


@pytest.mark.parametrize(
    "name, message",
    [("masc", "no reading times"), ("provo:go-past", "only first-pass"), ("ucll", "mean 'ucl'")],
)
def test_a_corpus_without_such_times_is_refused(name, message):
    with pytest.raises(InputError, match=message):
        load_times(name)
