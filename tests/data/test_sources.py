"""Files of reading times given as texts, and files that are not what their names say."""

import gzip

import pytest

from actr_parse.data.stimuli import load_text
from actr_parse.data.times import load_times
from actr_parse.errors import InputError

WORDS = ["Otters", "swim,", "they", "say."]


def trials(header, row):
    """Two readers of one sentence, with tabs for spaces."""
    cells = [(reader, zone, word) for reader in (1, 2) for zone, word in enumerate(WORDS, 1)]
    rows = [row.format(reader=r, zone=z, word=w, ms=100 * r + 10 * z) for r, z, w in cells]
    return "\n".join([header, *rows]).replace(" ", "\t")


@pytest.mark.parametrize(
    "header",
    [
        "RECORDING_SESSION_LABEL item IA_ID IA_LABEL IA_FIRST_RUN_DWELL_TIME IA_DWELL_TIME",
        "subject item roi word FPRT RPD",
        "subject item zone word duration pupil",
        "subject item zone stimulus rt time_elapsed",
    ],
)
def test_a_table_of_trials_gives_each_word_once(saved, header):
    path = saved("report.txt", trials(header, "{reader} 1 {zone} {word} {ms} {ms}"))
    assert load_text(path).words["word"].tolist() == WORDS


def test_a_folder_of_times_is_a_text(samples):
    words = load_text(samples / "reported" / "same-number").words["word"]
    assert words.tolist() == ["Clocks", "tick", "loudly."]


@pytest.mark.parametrize(
    "header, cause",
    [("vp item word rt", "Which column is the reader"), ("subject item word ms", "named 'rt'")],
)
def test_readers_rows_are_never_one_long_text(saved, header, cause):
    with pytest.raises(InputError, match=cause):
        load_text(saved("trials.tsv", trials(header, "{reader} 1 {word} {ms}")))


def test_data_viewers_xls_is_text_and_excels_is_refused(saved, timed):
    content = trials("subject item IA_LABEL IA_DWELL_TIME", "{reader} 1 {word} {ms}")
    times = load_times(saved("report.xls", content, "utf-16"), encoding="utf-16")
    assert timed(times)[:2] == [(1, "Otters", 110), (1, "swim,", 120)]
    with pytest.raises(InputError, match="Save it as xlsx"):
        load_times(saved("old.xls", "\xd0\xcf\x11\xe0", "latin-1"))


def test_commas_that_ibex_escaped_come_back_in_a_table(saved):
    content = trials("subject item word rt", "{reader} 1 {word} {ms}").replace(",", "%2C")
    assert load_times(saved("trials.tsv", content)).text.words["word"].tolist() == WORDS


def test_a_compressed_table_is_refused_as_one(tmp_path):
    path = tmp_path / "times.csv.gz"
    path.write_bytes(gzip.compress(b"item,word,rt\n1,Hello,300\n"))
    with pytest.raises(InputError, match="Unpack it"):
        load_times(path)


def test_a_decimal_among_whole_numbers_is_refused(samples):
    with pytest.raises(InputError, match=r"line 3.*'12\.345' may stand for decimals or thousands"):
        load_times(samples / "reported" / "odd-decimal.csv")


@pytest.mark.parametrize(
    "content, kind",
    [
        ("The dog|that barked|left.\nThe cat|woke up.\n", "regions"),
        ("The dog / left.\nThe cat, / I think, / woke.\n", "regions"),
        ("The/DT dog/NN left/VBD\nCats/NNS sleep/VBP ./.\n", "tagged words"),
        ("%BeginHeader\nconditions: 2\n%EndHeader\n", "EyeTrack script"),
    ],
)
def test_marked_up_lists_are_not_prose(saved, content, kind):
    with pytest.raises(InputError, match=kind):
        load_text(saved("items.txt", content))


def test_a_slash_within_a_word_is_prose(saved):
    words = load_text(saved("items.txt", "He/she left.\nUse AC/DC power.\n")).words["word"]
    assert words.tolist() == ["He/she", "left.", "Use", "AC/DC", "power."]


@pytest.mark.parametrize("separator", ["\t", " "])
def test_row_names_that_r_wrote_without_quote_marks(saved, timed, separator):
    lines = ["subject item word rt", "1 7 3 Otters 310", "2 7 3 swim. 320", "", ""]
    times = load_times(saved("table.txt", "\n".join(lines).replace(" ", separator)))
    assert timed(times) == [(3, "Otters", 310), (3, "swim.", 320)]


def test_an_ibex_row_that_lost_its_time_is_no_new_reader(samples, saved):
    *rows, last = (samples / "reported" / "ibex-group.txt").read_text().splitlines()
    content = "\n".join([*rows, "NA," + last.partition(",")[2]])
    with pytest.raises(InputError, match=f"line {len(rows) + 1}.*lost the time of receipt"):
        load_times(saved("results.txt", content))
