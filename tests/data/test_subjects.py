"""Who read each row, and which version of an item."""

import pandas as pd
import pytest

from actr_parse.data.times import describe, load_times
from actr_parse.errors import InputError


def readers(times):
    return times.observations["subject"].value_counts(sort=False).tolist()


def trial(sentence, first_ms=300, **columns):
    words = sentence.split()
    times = range(first_ms, first_ms + len(words))
    return pd.DataFrame(
        {"item": 1, "zone": range(1, len(words) + 1), "word": words, "rt": times}
    ).assign(**columns)


def folder_of(saved, **tables):
    paths = [saved(f"lab/{name}.csv", rows.to_csv(index=False)) for name, rows in tables.items()]
    return paths[0].parent


@pytest.mark.parametrize(
    "name, expected",
    [
        ("unknown-reader-column.csv", [8, 8, 8]),
        ("same-number", [3, 3]),
        ("sheet-per-reader.xlsx", [12, 12, 12]),
        ("two-versions.csv", [5, 5, 5]),
        ("session-label.txt", [3, 3]),
    ],
)
def test_times_of_each_reader(samples, name, expected):
    assert readers(load_times(samples / "reported" / name)) == expected


@pytest.mark.parametrize("order", [["who", "item"], ["item", "who"], ["item", "zone"]])
@pytest.mark.parametrize("numbered", [False, True])
def test_an_unknown_column_of_readers_is_asked_for(order, numbered):
    stimuli = enumerate(["Dogs bark loudly.", "Cats sleep."], 1)
    rows = pd.concat(trial(text, item=item, who=who) for item, text in stimuli for who in "ab")
    rows = rows.sort_values(order, kind="stable").drop(columns=[] if numbered else ["zone"])
    with pytest.raises(InputError, match=r"Which column is the reader.*may be: who"):
        load_times(rows)
    if numbered or "who" in order:
        assert readers(load_times(rows, columns="subject=who")) == [5, 5]
    else:
        with pytest.raises(InputError, match="where an earlier row has"):
            load_times(rows, columns="subject=who")


def test_fixations_of_unnamed_readers_are_not_one_trial():
    rows = pd.DataFrame({"who": list("aabb"), "item": [1, 2, 1, 2], "zone": 1, "duration": 200})
    with pytest.raises(InputError, match="Which column is the reader"):
        load_times(rows.assign(word="Go."))


def test_one_number_in_two_sessions_is_two_readers(samples, saved):
    folder = samples / "reported/same-number"
    joined = "".join(path.read_text(encoding="utf-8") for path in sorted(folder.iterdir()))
    tables = folder_of(
        saved, a=trial("I ran home.", subject=1), b=trial("I ran home.", 400, subject=1)
    )
    for source in (folder, saved("all.dat", joined), tables):
        times = load_times(source)
        assert readers(times) == [3, 3]
        assert "1 subject number(s) occur in more than one file" in describe(times)


def test_a_readers_blocks_may_have_a_file_each(saved):
    one, two = trial("I ran.", subject=1), trial("We sat.", subject=1, item=2)
    assert readers(load_times(folder_of(saved, a=one, b=two))) == [4]


def test_a_second_download_of_the_results_adds_only_its_new_readers(saved):
    first = trial("I ran.", subject=1)
    both = pd.concat([first, trial("I ran.", 400, subject=2)])
    times = load_times(folder_of(saved, a=first, b=both))
    assert readers(times) == [2, 2]
    assert times.left_out == {"copies of a reader's rows in an earlier file": 2}


def test_files_and_sheets_that_name_no_reader_are_one_each(saved, tmp_path):
    parts = {
        "ann": trial("I ran.").drop(columns="zone"),
        "bo": trial("I ran.", 400).drop(columns="zone"),
    }
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        for name, rows in parts.items():
            rows.to_excel(book, sheet_name=name, index=False)
    for source in (folder_of(saved, **parts), tmp_path / "book.xlsx"):
        times = load_times(source)
        assert readers(times) == [2, 2]
        assert times.text.words.to_numpy().tolist() == [[1, 1, "I"], [1, 2, "ran."]]
    assert load_times(tmp_path / "book.xlsx", sheet="bo").observations["rt"].tolist() == [400, 401]


def test_a_variant_sentence_is_an_item_of_its_own(samples, timed):
    path = samples / "reported/two-versions.csv"
    rows = pd.read_csv(path)
    for source in (path, rows.sort_values("zone", kind="stable"), rows.drop(columns="zone")):
        words = load_times(source, items=1).text.words
        assert words.groupby("item")["word"].agg(" ".join).to_dict() == {
            "1": "She knew that it rained.",
            "1v2": "She knew it that rained.",
        }
    assert timed(load_times(path, items="1v2"))[2] == ("1v2", "it", 330)


def test_sentences_that_share_an_item_and_count_from_one_are_not_mixed():
    rows = pd.concat([trial("I ran.", subject=1), trial("We all sat down.", subject=1)])
    words = load_times(rows).text.words
    assert words.groupby("item")["word"].agg(" ".join).tolist() == ["I ran.", "We all sat down."]
    with pytest.raises(InputError, match="where an earlier row has"):
        load_times(rows.sort_values("zone", kind="stable"))


def test_a_lost_row_is_not_taken_for_another_sentence():
    rows = pd.concat([trial("I ran home.", subject=1), trial("I home.", subject=2)])
    with pytest.raises(InputError, match=r"'home\.' is at item 1, zone 2"):
        load_times(rows.drop(columns="zone"))
