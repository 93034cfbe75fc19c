import random

import pandas as pd
import pytest

from actr_parse.data.stimuli import load_text
from actr_parse.data.times import describe, load_times
from actr_parse.errors import InputError

LINGER = """7 practice 1 - 0 Press. - 900
7 gp 1 a 0 The_horse - 500
7 gp 1 a 1 "fell." crit 600
7 gp 1 a ? Y 1 1500
7 filler 1 - 0 NA - 300
7 filler 1 - ? N 0 1500
"""
FIXED = ["Time.", "MD5.", "Controller name.", "Item number.", "Element number.", "Type.", "Group."]
DASHED = ["Word number.", "Word.", "Reading time.", "Newline?", "Sentence (or sentence MD5)."]
READER = "1700000000," + "a" * 32


def test_linger(saved, timed):
    times = load_times(saved("7.dat", LINGER))
    assert timed(times) == [
        ("gp:1", "The horse", 500),
        ("gp:1", '"fell."', 600),
        ("filler:1", "NA", 300),
    ]
    assert times.left_out == {"answers to questions": 2, "in practice trials": 1}
    assert timed(load_times(saved("7.dat", LINGER), experiments="filler")) == [(1, "NA", 300)]
    assert load_text(saved("7.dat", LINGER)).words.equals(times.text.words)


def test_a_linger_folder_with_a_sentence_that_changed(saved, timed):
    saved("lab/7.dat", LINGER)
    saved("lab/items.txt", "# gp 1 a\nThe_horse fell.")
    other = saved(
        "lab/8.dat", LINGER.replace("7 ", "8 ").replace("horse", "mare").replace("N 0", "N 1")
    )
    times = load_times(other.parent)
    assert times.observations["subject"].tolist() == [0, 0, 0, 1, 1, 1]
    assert [item for item, _, _ in timed(times)[3:]] == ["gp:1v2", "gp:1v2", "filler:1"]
    assert timed(load_times(other.parent, min_accuracy=0.75)) == timed(times)[3:]


def test_a_cut_linger_file_is_refused(saved):
    with pytest.raises(InputError, match=r"7.dat, line 6: a Linger row has 8 fields"):
        load_times(saved("7.dat", LINGER[:-8]))


@pytest.mark.parametrize("name", ["ibex-results.txt", "pcibex-results.txt"])
def test_the_ibex_samples(samples, saved, timed, name):
    times = load_times(samples / name)
    assert times.observations["subject"].value_counts().tolist() == [16, 16, 16]
    assert timed(times)[3] == (1, "stirred,", 502)
    assert times.text.words["condition"].unique().tolist() == ["amb", "filler"]
    lines = (samples / name).read_text(encoding="utf-8").splitlines()
    for resaved in (
        [line for line in lines if not line.startswith("#")],
        [line + ",,," for line in ["Study 1", *lines]],
        [line.replace(",", ", ") for line in lines],
        [",".join(f'"{cell}"' for cell in line.split(",")) for line in lines],
        [line.replace(",", ";") for line in lines],
    ):
        assert timed(load_times(saved("results.csv", "\r\n".join(resaved)))) == timed(times)


def test_ibex_rows_in_groups_and_two_sentences_in_an_item(saved, timed):
    answer = ["Question.", "Answer.", "Whether or not answer was correct.", "Time taken."]
    lines = ["# The lines below this comment are in groups of 2."]
    for number, names in enumerate([DASHED, answer], 1):
        lines += [f"# Line {number}:"]
        lines += [f"#     Col. {place}: {name}" for place, name in enumerate(FIXED + names, 1)]
    for element, word in enumerate(["Look!", "100%25."]):
        lines += [f"{READER},DashedSentence,3,{element},a,NULL,1,{word},40{element},False,{word}"]
        lines += [f"{READER},Question,3,{element},a,NULL,Was it?,Yes,1,1500"]
    times = load_times(saved("results", "\n".join(lines)))
    assert timed(times) == [(3, "Look!", 400), (3, "100%.", 401)]
    assert times.left_out == {"answers to questions": 2}


def test_pcibex_logged_columns_and_partial_comments(samples, saved, timed):
    path = samples / "pcibex-results.txt"
    lines = path.read_text(encoding="utf-8").splitlines()
    unchanged = tuple(f"# {number}. " for number in range(1, 13))
    short = lines[:24] + [line for line in lines[24:] if not line.startswith(unchanged)]
    assert timed(load_times(saved("results.csv", "\n".join(short)))) == timed(load_times(path))
    assert timed(load_times(path, columns="item=condition"))[0] == ("amb", "While", 381)
    with pytest.raises(InputError, match="no row logs a column named 'id'"):
        load_times(path, columns="subject=id")


def test_an_ibex_row_cut_inside_its_time_is_refused(samples, saved):
    content = (samples / "ibex-results.txt").read_text(encoding="utf-8")
    with pytest.raises(InputError, match="line 22: 10 fields"):
        load_times(saved("results", content[: content.index("502") + 2]))


@pytest.mark.parametrize("name", ["ibex-results.txt", "pcibex-results.txt", None])
def test_damage_gives_times_or_a_message(samples, saved, name):
    content = (samples / name).read_text(encoding="utf-8")[:6000] if name else LINGER
    content = content.rpartition("\n")[0]
    generator = random.Random(0)
    outcomes = set()
    for _ in range(15):
        start = generator.randrange(len(content))
        junk = generator.choice(["", ",", " ", "\n", "?", "#", '"', "-1", "é"])
        path = saved("results", content[:start] + junk + content[start + generator.randrange(9) :])
        try:
            outcomes.add(bool((load_times(path).observations["rt"] >= 100).all()))
        except InputError as error:
            outcomes.add(str(path) in str(error))
    assert outcomes == {True}


@pytest.mark.parametrize(
    "name, sentence, ms",
    [
        ("joined-region.txt", "The tired baker|opened|the back door.", [900, 400, 3500]),
        ("ibex-newline-digit.txt", "The|horse|raced|past|the|barn|fell.", range(307, 350, 7)),
        ("linger-7-fields.txt", "The|judge|wore|green.", [300, 320, 340, 360]),
        ("jspsych.csv", "The crow|dropped|a nut.", [400, 450, 500]),
    ],
)
def test_other_layouts(samples, timed, name, sentence, ms):
    expected = [(1, *pair) for pair in zip(sentence.split("|"), ms, strict=True)]
    assert timed(load_times(samples / "reported" / name)) == expected


@pytest.mark.parametrize(
    "name, message",
    [
        ("ibex-damaged-row.txt", "line 20: the row starts with #DIV/0!"),
        ("ibex-raw.txt", "raw_results. Give the file called results"),
        ("pcibex-keys.csv", "logs key presses.*Reshape it"),
        ("row-per-trial.csv", r"a row for each trial.*key_1\.rt.*Reshape it"),
        ("numbered-words.csv", "holds numbers, not words"),
    ],
)
def test_layouts_that_are_refused(samples, name, message):
    with pytest.raises(InputError, match=message):
        load_times(samples / "reported" / name)


@pytest.mark.parametrize(
    "content, message",
    [
        ("*** Header Start ***\nSubject: 1\n", "E-DataAid"),
        ("** CONVERTED FROM 1.edf\nMSG 100 TRIALID 1\n", "Data Viewer"),
        ("Subject,item,Word1.RT,Word2.RT\n1,1,300,310\n", "a row for each trial"),
        ('trial_type,item,rt\nspr-moving-window,1,"[300,310]"\n', "those of a whole trial"),
        (LINGER.replace("\n7 gp 1 a 1", "\n#REF! gp 1 a 1"), "line 3: the row starts with #REF!"),
        (LINGER.replace("\n", " 12\n"), "has 8 fields .* and this has 9"),
        (f"1.7E+09,{'a' * 32},DashedSentence,1,0,a,1,1,Go.,300,0,Go.", "rounded or lost the"),
    ],
)
def test_other_programs_and_damage_are_named(saved, content, message):
    with pytest.raises(InputError, match=message):
        load_times(saved("results.txt", content))


def test_ibexs_group_is_the_item_and_its_type_the_condition(samples, saved):
    content = (samples / "reported/ibex-group.txt").read_text(encoding="utf-8")
    filler = f"{READER},DashedSentence,1,0,filler,NULL,1,Go.,300,False,Go.\n"
    words = load_times(saved("results", content + filler)).text.words
    assert words[["item", "item_id", "condition"]].drop_duplicates().to_numpy().tolist() == [
        ["1:amb", "1", "amb"],
        ["1:unamb", "1", "unamb"],
        ["filler-1:filler", "filler-1", "filler"],
    ]


def jspsych(*screens):
    rows = {"trial_type": "html-keyboard-response", "item": 1, "stimulus": screens}
    return pd.DataFrame(rows).assign(rt=range(300, 300 + len(screens)))


@pytest.mark.parametrize(
    "screens",
    [
        ["+", "<p>Tom&#39;s</p>", "<b>d</b>og", "ran.", "<p>Did it run?</p><p>F or J</p>"],
        ["----- --- ----", "Tom's --- ----", "----- dog ----", "----- --- ran.", "Press F."],
        ["+", "Tom's&nbsp;___&nbsp;___.", "<span>_____</span> dog ___.", "_____ ___ ran.", ""],
    ],
)
def test_jspsych_screens(timed, screens):
    times = load_times(jspsych(*screens))
    assert timed(times) == [(1, "Tom's", 301), (1, "dog", 302), (1, "ran.", 303)]
    assert times.left_out == {"on other jsPsych screens": 2}


def test_cumulative_jspsych_screens_are_refused():
    with pytest.raises(InputError, match="which words were new"):
        load_times(jspsych("The ___ ____", "The dog ____", "The dog ran."))


def test_rows_of_instructions_are_counted(saved, timed):
    rows = "participant,item,word,rt\nann,,,5200\nann,1,Dogs␣bark_a_lot,700\n,,,900\n"
    times = load_times(saved("t.csv", rows))
    assert timed(times) == [(1, "Dogs bark a lot", 700)]
    assert times.left_out == {"on no item": 2}


def test_a_folder_names_what_it_passes_over(saved):
    read = saved("lab/7.dat", LINGER.replace("horse", "café"), "cp1252")
    saved("lab/8.txt", LINGER)
    saved("lab/late/9.dat", LINGER)
    times = load_times(read.parent, encoding="cp1252")
    assert "Not read in lab: 8.txt, late/." in describe(times)
    assert times.files == (read,)
    assert times.text.words["word"][1] == "café"
