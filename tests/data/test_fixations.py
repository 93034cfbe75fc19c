import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from actr_parse.data.times import load_times
from actr_parse.errors import InputError

SENTENCE = "a b c d e"
DUNDEE = """WORD TEXT LINE WNUM FDUR FXNO
"The 1 1 1 200 1
"The 1 1 1 150 3
café 1 1 2 210 2
café 1 1 2 120 4
is 1 1 3 0 0
shut." 1 1 4 230 5
*Blink 1 0 -99 90 6
It 2 1 5 240 1
is. 2 1 6 250 2
"""


def table(fixations, subject=1):
    frame = pd.DataFrame(fixations, columns=["zone", "duration"])
    return frame.assign(subject=subject, item=1, sentence=SENTENCE, fixation=frame.index + 1)


def plain_times(fixations, measure):
    """The definitions, word by word."""
    times = []
    for start, (word, _) in enumerate(fixations):
        if all(earlier < word for earlier, _ in fixations[:start]):
            total = 0
            for later, duration in fixations[start:]:
                if later > word or (later < word and measure == "first-pass"):
                    break
                total += duration
            times.append((1, SENTENCE.split()[word - 1], total))
    return times


def test_a_worked_trial(timed):
    trial = table([(1, 200), (3, 210), (3, 100), (2, 150), (3, 120), (4, 230)])
    first_pass = load_times(trial.iloc[::-1], measure="first-pass")
    assert sorted(timed(first_pass)) == [(1, "a", 200), (1, "c", 310), (1, "d", 230)]
    go_past = load_times(trial, measure="go-past")
    assert timed(go_past) == [(1, "a", 200), (1, "c", 580), (1, "d", 230)]
    assert go_past.left_out == {"skipped in first pass": 1}
    assert go_past.observations["wdelta"].tolist() == [1, 2, 1]
    assert go_past.observations["prevwasfix"].tolist() == [0, 0, 1]


FIXATIONS = st.lists(st.tuples(st.integers(1, 5), st.integers(30, 900)), min_size=1, max_size=12)


@given(FIXATIONS, FIXATIONS, st.sampled_from(["first-pass", "go-past"]))
def test_times_follow_the_definitions(one, two, measure):
    times = load_times(pd.concat([table(one), table(two, subject=2)]), measure=measure)
    expected = plain_times(one, measure) + plain_times(two, measure)
    found = times.observations
    assert [SENTENCE.split()[row] for row in found["first_row"]] == [row[1] for row in expected]
    assert found["rt"].tolist() == [row[2] for row in expected]


def test_dundee_files(saved, timed):
    saved("dundee/sa01ma1p.dat", "the other layout")
    saved("dundee/sa01ma2p.dat", DUNDEE, "cp1252")
    folder = saved("dundee/sb01ma2p.dat", DUNDEE.replace("\n", "\r\n") + "\x1a", "cp1252").parent
    times = load_times(folder, measure="go-past")
    assert [row[1:] for row in timed(times)] == 2 * [
        ('"The', 200),
        ("café", 480),
        ('shut."', 230),
        ("It", 240),
        ("is.", 250),
    ]
    assert times.left_out == {"fixation on no word": 2, "skipped in first pass": 2}
    assert (len(times.text.words), times.text.continuous) == (6, True)
    assert timed(load_times(folder))[1] == (1, "café", 210)


def test_a_table_of_ready_measures(timed):
    ready = pd.DataFrame(
        {"subject": 1, "item": 1, "word": ["a", "b"], "FPRT": [0, 90], "RPD": [0, 400]}
    )
    assert timed(load_times(ready, measure="first-pass")) == [(1, "b", 90)]
    assert timed(load_times(ready, measure="go-past")) == [(1, "b", 400)]
    with pytest.raises(InputError, match="choose a measure"):
        load_times(ready)


def test_bad_fixations_are_refused(saved):
    with pytest.raises(InputError, match="occurs twice"):
        load_times(table([(1, 200), (2, 200)]).assign(fixation=1))
    with pytest.raises(InputError, match="holds fixations"):
        load_times(table([(1, 200)]), measure="self-paced")
    with pytest.raises(InputError, match=r"sa01ma2p.dat, line 10: 5 fields"):
        load_times(saved("sa01ma2p.dat", DUNDEE[:-3], "cp1252"))
