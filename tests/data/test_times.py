import pandas as pd
import pytest

from actr_parse.data.stimuli import load_text
from actr_parse.data.times import describe, load_times
from actr_parse.errors import InputError

TRIALS = """Participant,Item,Cond,Position,Word,Reading Time,age,cloze,Accuracy
alice,1,a,1,The dog,400,31,0.1,1
alice,1,a,2,ran.,50,31,0.2,1
bob,1,b,1,Cats,300,44,0.3,0
bob,1,b,2,sat.,4000,44,0.4,0
carol,1,a,1,The dog,5000,52,0.1,1
carol,1,a,2,ran.,NA,52,0.2,1
"""


def test_single_trials_in_conditions_and_regions(saved, timed):
    times = load_times(saved("t.csv", TRIALS))
    assert timed(times) == [("1:a", "The dog", 400), ("1:b", "Cats", 300), ("1:a", "The dog", 5000)]
    assert times.observations["subject"].tolist() == [0, 1, 2]
    assert times.observations["condition"].tolist() == ["a", "b", "a"]
    assert times.text.words["cloze"].tolist() == [0.1, 0.1, 0.2, 0.3, 0.4]
    assert describe(times) == (
        "3 reading times of 3 reader(s) on 2 item(s). Left out: 1 no time recorded; "
        "1 faster than 100 ms; 1 slower than 3000 ms a word."
    )


def test_readers_may_encode_an_accent_differently(saved, timed):
    rows = "subject,item,zone,word,rt\na,1,1,caf\u00e9,300\nb,1,1,cafe\u0301,400\n"
    times = load_times(saved("t.csv", rows))
    assert timed(times) == [(1, "café", 300), (1, "café", 400)]


def test_nothing_identifies_a_reader(saved):
    header, *rows = TRIALS.splitlines()
    saved("lab/alice.csv", "\n".join([header, *rows[:2]]))
    folder = saved("lab/bob.csv", "\n".join([header, *rows[2:4]])).parent
    times = load_times(folder)
    everything = times.text.words.to_csv() + times.observations.to_csv() + str(list(times.hashes))
    assert not any(secret in everything for secret in ("alice", "bob", "age"))
    assert len(set(times.hashes.values())) == 2


def test_trimming_is_adjustable(saved):
    path = saved("t.csv", TRIALS)
    assert load_times(path, min_rt=0, max_rt=1e4).left_out == {"no time recorded": 1}
    assert load_times(path, min_accuracy=0.5).left_out["reader's accuracy below 0.5"] == 2
    rts = [300, 310, 290, 305, 295, 900]
    table = pd.DataFrame({"subject": 1, "item": 1, "word": list("abcdef"), "rt": rts})
    slow_reader = table.assign(subject=2, rt=900)
    kept = load_times(pd.concat([table, slow_reader]), max_sd=2).observations
    assert kept["rt"].tolist() == rts[:5] + [900] * 6


def test_means_are_not_trimmed_and_keep_their_errors():
    table = pd.DataFrame({"item": 1, "word": ["a", "b"], "rt": [80, 3500], "sd": 30, "n": [9, 25]})
    times = load_times(table)
    assert times.observations[["rt", "se"]].to_numpy().tolist() == [[80, 10], [3500, 6]]
    assert list(times.text.words.columns) == ["item", "zone", "word"]


def test_a_mapping_beats_the_usual_names(timed):
    table = pd.DataFrame({"set": 4, "shown": ["a", "b"], "rt": 999, "ms": [300, 400]})
    for columns in (
        {"item": "set", "word": "shown", "rt": "ms"},
        ["item=SET", "word=shown", "rt=ms"],
    ):
        assert timed(load_times(table, columns=columns)) == [(4, "a", 300), (4, "b", 400)]


def test_selecting_items_renumbers_rows(saved, timed):
    whole = load_times(saved("t.csv", TRIALS))
    for source in (saved("t.csv", TRIALS), whole):
        times = load_times(source, items="1:b")
        assert timed(times) == [("1:b", "Cats", 300)]
        assert [sentence.rows for sentence in times.text.sentences] == [(0, 1, 1)]


def test_words_can_come_from_sentences_or_stimuli(timed):
    table = pd.DataFrame({"item": 2, "zone": [3, 2], "rt": [300, 400]})
    sentence = "Old dogs bark loudly."
    for times in (
        load_times(table.assign(sentence=sentence)),
        load_times(table.assign(sentence=sentence, word=["bark", "dogs"])),
        load_times(table, text=["Unread.", sentence]),
    ):
        assert timed(times) == [(2, "bark", 300), (2, "dogs", 400)]
        assert times.text.words["word"].tolist() == sentence.split()
    with pytest.raises(InputError, match=r"'bite' is at item 2, zone 3, where .* have 'bark'"):
        load_times(table.assign(word=["bite", "dogs"]), text=["Unread.", sentence])


def test_the_text_of_trials_is_the_text_that_was_read(saved):
    path = saved("t.csv", TRIALS)
    pd.testing.assert_frame_equal(load_text(path).words, load_times(path).text.words)


@pytest.mark.parametrize(
    "content, options, message",
    [
        ("item,word,ms\n1,a,300", {}, "no column named 'rt'.*columns are: item, word, ms"),
        ("item,zone,rt\n1,1,300", {}, "no column named 'word'.*--text"),
        ("item,word,rt\n1,a,0.31", {}, "must be in milliseconds"),
        ("item,word,rt\n1,a,", {}, "no reading times are left"),
        ("item,word,rt,se\n1,a,300,-1", {}, "line 2: the standard error"),
        ("item,zone,word,rt\n1,1,a,300\n1,1,b,300", {}, "line 3: 'b' is at item 1"),
        ("item,zone,word,rt\n1,2,a,300", {}, "line 2: item 1 has no zone 1"),
        (TRIALS, {"columns": "rt=Readng Time"}, "Did you mean 'Reading Time'"),
        (TRIALS, {"columns": "RT2=rt"}, "none of our names"),
        (TRIALS, {"items": "5"}, "no item '5'"),
        (TRIALS, {"min_rt": 3000}, "must be less than"),
        (TRIALS, {"min_accuracy": 80}, "from 0 to 1"),
        (TRIALS, {"measure": "gopast"}, "Did you mean 'go-past'"),
        (TRIALS, {"alignment": "original"}, "Only the means of natural-stories"),
        (TRIALS, {"experiments": "c"}, "no experiment is named 'c'"),
    ],
)
def test_bad_data_is_refused(saved, content, options, message):
    with pytest.raises(InputError, match=message):
        load_times(saved("t.csv", content), **options)
