"""Which column holds the times, what they measure, and their units."""

import pandas as pd
import pytest

from actr_parse.data.times import load_times
from actr_parse.errors import InputError

WORDS = pd.DataFrame({"subject": 1, "item": 1, "word": ["Otters", "do", "swim."]})
MS = [200, 500, 240]


@pytest.mark.parametrize(
    "column, options, measure",
    [
        ("RT", {}, "self-paced"),
        ("response_time", {}, "self-paced"),
        ("passage_rt", {"columns": "rt=passage_rt"}, "self-paced"),
        ("RT", {"measure": "go-past"}, "go-past"),
        ("Gaze Duration", {}, "first-pass"),
        ("FFD", {}, "first-fixation"),
        ("total_time", {}, "total-time"),
        ("total_time", {"columns": "rt=total_time", "measure": "self-paced"}, "self-paced"),
        ("FPRT", {"columns": "rt=FPRT"}, "first-pass"),
        ("second_pass", {"columns": "rt=second_pass"}, "eye-movement"),
    ],
)
def test_the_column_says_what_was_measured(column, options, measure):
    times = load_times(WORDS.assign(**{column: MS}), **options)
    assert (times.measure, times.is_eye_tracking) == (measure, measure != "self-paced")
    assert times.observations["rt"].tolist() == MS
    assert load_times(times).measure == measure


def test_a_word_skipped_in_first_pass_has_no_first_pass_time(samples):
    times = load_times(samples / "reported/ia-skip.tsv", measure="first-pass")
    assert times.observations["rt"].tolist() == [200, 240, 220, 180, 260]
    assert times.left_out == {"skipped in first pass": 1}


@pytest.mark.parametrize("flag", [{"IA_SKIP": [0, 1, 0]}, {"IA_FIRST_FIX_PROGRESSIVE": [1, 0, 1]}])
def test_nor_a_go_past_time_but_a_total_time(flag):
    report = WORDS.assign(IA_REGRESSION_PATH_DURATION=MS, IA_DWELL_TIME=MS, RT=1500, **flag)
    assert load_times(report, measure="go-past").observations["rt"].tolist() == [200, 240]
    mapped = load_times(report, columns="rt=IA_REGRESSION_PATH_DURATION")
    assert mapped.observations["rt"].tolist() == [200, 240]
    assert load_times(report, measure="total-time").observations["rt"].tolist() == MS
    for measure in (None, "first-pass"):
        with pytest.raises(InputError, match="holds go-past and total-time times"):
            load_times(report, measure=measure)


def test_data_viewers_fixation_report(timed):
    report = pd.DataFrame(
        {
            "RECORDING_SESSION_LABEL": "a",
            "item": 1,
            "RT": 1500,
            "CURRENT_FIX_INTEREST_AREA_INDEX": [".", 1, 1, 2],
            "CURRENT_FIX_INTEREST_AREA_LABEL": [".", "Bees", "Bees", "hum."],
            "CURRENT_FIX_DURATION": [90, 200, 100, 250],
        }
    )
    times = load_times(report)
    assert timed(times) == [(1, "Bees", 300), (1, "hum.", 250)]
    assert times.is_eye_tracking


def test_other_units_are_refused_in_any_file_of_a_folder(samples, saved):
    with pytest.raises(InputError, match="not microseconds"):
        load_times(samples / "reported/microseconds.dat")
    for subject in (1, 2, 3):
        saved(f"lab/{subject}.dat", f"{subject} e 1 a 0 I - 300\n{subject} e 1 a 1 ran. - 320\n")
    for time, unit in (("310000", "microseconds"), ("0.31", "seconds")):
        odd = saved("lab/4.dat", f"4 e 1 a 0 I - {time}\n4 e 1 a 1 ran. - {time}\n")
        with pytest.raises(InputError, match=rf"4\.dat, line 1: .*not {unit}"):
            load_times(odd.parent)
    with pytest.raises(InputError, match="not seconds"):
        load_times(WORDS.assign(zone=[1, 2, 3], duration=0.2))


def test_the_time_to_answer_is_no_reading_time():
    rows = pd.concat(
        WORDS.assign(subject=who, item=item, response_time=900 + who + 10 * item, ms=MS)
        for who in (1, 2)
        for item in (1, 2)
    )
    with pytest.raises(InputError, match="whole trial or of its question"):
        load_times(rows)
    assert load_times(rows, columns="rt=ms").observations["rt"].tolist() == MS * 4
