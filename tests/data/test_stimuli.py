import subprocess
import sys
from unittest.mock import patch

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from actr_parse.data.stimuli import load_text
from actr_parse.data.stimuli.selection import select_items
from actr_parse.errors import InputError
from actr_parse.trees.node import tagged_words, to_nltk
from actr_parse.trees.read import parse_trees

TREE = "( (S (NP-SBJ (PRP I)) (VP (VBP do) (RB n't) (VP (-NONE- *?*))) (. .)) )"


def cells(text):
    return [tuple(row) for row in text.words[["item", "zone", "word"]].to_numpy()]


def test_awkward_stimuli(samples):
    path = samples / "awkward-stimuli.txt"
    text = load_text(path)
    assert text.words["word"].tolist() == path.read_text(encoding="utf-8").split()
    assert (len(text.words), text.words["item"].nunique(), len(text.sentences)) == (47, 7, 8)


@given(st.lists(st.text(max_size=30), min_size=1).filter(lambda lines: "".join(lines).strip()))
def test_every_displayed_word_has_one_row_and_some_tokens(lines):
    with patch(
        "actr_parse.data.layout.words.first_foreign", return_value=None
    ):  # these are no English
        text = load_text(lines)
    assert cells(text) == [
        (item, zone, word)
        for item, line in enumerate(lines, 1)
        for zone, word in enumerate(line.split(), 1)
    ]
    rows = [row for sentence in text.sentences for row in sentence.rows]
    assert rows == sorted(rows)
    assert set(rows) == set(text.words.index)
    assert all(text.words["item"][list(s.rows)].nunique() == 1 for s in text.sentences)


def test_every_form_of_a_text_gives_the_same_words(saved):
    expected = [(1, 1, "Dogs"), (1, 2, "bark,"), (1, 3, "NA."), (2, 1, "Stop.")]
    table = pd.DataFrame(expected, columns=["item", "zone", "word"])
    for source in (
        "Dogs bark, NA.\nStop.",
        ["Dogs bark, NA.", "Stop."],
        saved("a.txt", "\ufeffDogs  bark,\tNA. \r\nStop.\r\n\r\n"),
        saved("b.csv", "sentence\nDogs bark, NA.\nStop."),
        saved("c.csv", 'Sentence\n"Dogs bark, NA."\nStop.'),
        saved("d.txt", "Item\tSentence\n1\tDogs bark, NA.\n2\tStop."),
        table,
        table.iloc[[2, 3, 0, 1]],
        table.drop(columns="zone"),
        table.assign(zone=table["zone"] - 1),
        table.set_index(["item", "zone"]),
    ):
        assert cells(load_text(source)) == expected


@pytest.mark.parametrize("prose", ["Stop.", "He and/or she left", "(A) is (so) odd", "a " * 900])
def test_a_sentence_is_not_taken_for_a_path(prose):
    assert load_text(prose).words["word"].tolist() == prose.split()


def test_prose_is_not_taken_for_a_header():
    assert len(load_text("The sentence has an item, a word, a zone.\nIn a word, no.").words) == 13
    assert len(load_text("Read each.\nSentence\nIt rained.").words) == 5


@pytest.mark.parametrize("name", ["stimuli.txt", "my items.csv", "./a b", "natural-story", "a/b"])
def test_a_mistyped_path_is_not_taken_for_a_sentence(name):
    with pytest.raises(InputError, match="no such file"):
        load_text(name)


def test_regions_tags_and_extra_columns():
    table = {
        "item": "007",
        "word": ["The old", "didn't man.", '"Boats,"'],
        "tag": ["DT NN", "VBD+RB VB", "nns"],
        "Cloze": [0.5, None, 1],
        "position": ["early", "critical", "late"],
    }
    text = load_text(pd.DataFrame(table))
    assert cells(text)[2] == ("007", 3, "didn't")
    assert text.words["region"].tolist() == [1, 1, 2, 2, 3]
    assert text.words["Cloze"].fillna(-1).tolist() == [0.5, 0.5, -1, -1, 1]
    assert text.words["position"][3] == "critical"
    assert text.sentences[0].tags == ("DT", "NN", "VBD", "RB", "VB", None)
    assert text.sentences[1].tags == (None, "NNS", None, None)


def test_conditions_of_one_item_stay_apart_and_can_be_selected():
    table = {"item": [1, 1, 2], "condition": list("aba"), "sentence": ["A b.", "C d.", "Go."]}
    text = load_text(pd.DataFrame(table))
    assert text.words["item"].unique().tolist() == ["1:a", "1:b", "2:a"]
    assert select_items(text, "1").words["word"].tolist() == ["A", "b.", "C", "d."]
    chosen = select_items(text, ["1:b", "2-9"])
    assert [sentence.rows for sentence in chosen.sentences] == [(0, 1, 1), (2, 2)]
    with pytest.raises(InputError, match="no item '3'"):
        select_items(text, "1,3")


def test_trees(saved):
    (tree,) = parse_trees(TREE)
    for source in (TREE, saved("t.mrg", TREE), saved("t.txt", TREE), [tree], to_nltk(tree)):
        text = load_text(source)
        (sentence,) = text.sentences
        assert cells(text) == [(1, 1, "I"), (1, 2, "don't.")]
        assert sentence.rows == (0, 1, 1, 1)
        assert tagged_words(sentence.tree) == list(zip(sentence.tokens, sentence.tags, strict=True))


@pytest.mark.parametrize(
    "content, message",
    [
        ("a,b\n1,2\n", "needs a column named 'sentence' or 'word'"),
        ("item,sentence\n1,A b.\n2,\n", "line 3: there is no word"),
        ("item,sentence\n1,A b.\n1,C d.\n", "line 3: the item '1' has an earlier row"),
        ("item,zone,word\n1,1,a\n1,3,c\n", "line 3: item 1 has no zone 2"),
        ("item,zone,word\n1,1,a\n1,1,a\n", "line 3: 'a' is at item 1, zone 1"),
        ("item,zone,word\n1,1,a\n1,2,\n", "line 3: the word is empty"),
        ("item,zone,word\n1,1,a\n,2,b\n", "line 3: the item is empty"),
        ("item,zone,word\n1,1.5,a\n", "line 2: 'zone' must be a whole number"),
        ("sentence,tag\nA b c,DT NN\n", "line 2: the tags 'DT NN' fit neither"),
        ("item,word,tag\n1,a,DT+NN\n", "line 2: the word 'a' has several tags"),
        ("sentence\n" + "a" * 501, "more than 500 characters"),
        ("sentence\n" + "a " * 1001, "more than 1,000 words"),
    ],
)
def test_bad_stimuli_are_refused(saved, content, message):
    with pytest.raises(InputError, match=message):
        load_text(saved("t.csv", content))


@pytest.mark.parametrize("source", ["", [], [" "], 3, ["a", None]])
def test_no_text_is_refused(source):
    with pytest.raises(InputError):
        load_text(source)


def test_loading_a_text_imports_nothing_heavy():
    script = (
        "import sys; from actr_parse.data.stimuli import load_text; load_text('A b.');"
        "print({'nltk', 'scipy', 'pooch', 'openpyxl', 'rdata'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


@pytest.mark.parametrize(
    "name, items, words",
    [
        ("table-as-prose.txt", ["1:a", "1:b"], 5),
        ("linger-items.txt", ["1:a", "1:b"], 15),
        ("empty-region.csv", ["1:bare", "1:marked"], 13),
    ],
)
def test_stimuli_as_labs_keep_them(samples, saved, name, items, words):
    path = samples / "reported" / name
    text = load_text(path)
    assert (text.words["item"].unique().tolist(), len(text.words)) == (items, words)
    assert cells(load_text(saved("copy.txt", path.read_text()))) == cells(text)


def test_regions_keep_their_numbers(samples, saved):
    words = load_text(samples / "reported/empty-region.csv").words
    assert words["region"].tolist() == [1, 1, 1, 3, 3, 3, 1, 1, 1, 2, 3, 3, 3]
    for name, content in {
        "items": "# filler 1 -\nThe_old_man\nsat␣down.\n! Rest now.\n",
        "t.csv": "item,word\n1,The_old_man\n1,sat␣down.\n",
    }.items():
        words = load_text(saved(name, content)).words
        assert words["word"].tolist() == ["The", "old", "man", "sat", "down."]
        assert words["region"].tolist() == [1, 1, 1, 2, 2]


def test_decimal_commas_in_any_column(samples):
    words = load_text(samples / "reported/decimal-comma.csv").words
    assert words["cloze"].tolist() == [0.5, 0.625, 0.875, 0.125, 0.25, 0.375]


@pytest.mark.parametrize(
    "name, encoding", [("windows-1252.csv", "cp1252"), ("utf-16.txt", "utf-16")]
)
def test_other_encodings_are_named_by_the_user(samples, saved, name, encoding):
    path = samples / "reported" / name
    with pytest.raises(InputError, match="--encoding"):
        load_text(path)
    plain = saved(name, path.read_bytes().decode(encoding))
    assert cells(load_text(path, encoding=encoding)) == cells(load_text(plain))


@pytest.mark.parametrize(
    "name, message",
    [
        ("unquoted-comma.csv", "line 2: 'sentence' seems to be cut .* 'While she mended'"),
        ("numbered-words.csv", "'word' holds"),
        ("formatted-cells.xlsx", "cell C3"),
    ],
)
def test_samples_that_cannot_be_read(samples, name, message):
    with pytest.raises(InputError, match=message):
        load_text(samples / "reported" / name)


@pytest.mark.parametrize(
    "content, message",
    [
        ('// Study 1\nvar items = [\n[["a", 1], "DashedSentence", {s: "Go."}]];', "a script"),
        ('[\n  {"item": 1, "sentence": "Go."}\n]', "JSON"),
        ('["Dogs bark.", "Cats sleep."]', "JSON"),
        ("<items>\n<s>Dogs bark.</s>\n</items>", "XML"),
        ("1\ta\tDogs bark.\n1\tb\tCats sleep.", "header row"),
        ("1,a,Dogs bark.\n1,b,Cats sleep.", "header row"),
        ("1. Dogs bark.\n2. Cats sleep.", "numbered list"),
        ("# pond 1 a\nDogs@1 bark.", "line 2: in Linger"),
        ("item,word,text\n1,1,Dogs\n1,2,bark.", "'word' holds numbers"),
        ("item,word,surprisal\n1,Dogs,-3.2\n1,bark.,-1", "line 2: .* log probabilities"),
    ],
)
def test_what_is_not_prose_is_not_read_as_prose(saved, content, message):
    with pytest.raises(InputError, match=message):
        load_text(saved("t.txt", content))


@pytest.mark.parametrize(
    "content",
    ["1,000 people came.\n2,000 people left.", "Yes, it is.\nNo, it is not.", "[Name] left.\nOh."],
)
def test_prose_is_not_taken_for_a_list(saved, content):
    assert load_text(saved("t.txt", content)).words["word"].tolist() == content.split()


def test_float_ids_in_item_names():
    table = {"exp": ["1.0", "2.0"], "item": "1.0", "sentence": ["Dogs bark.", "Go."]}
    assert load_text(pd.DataFrame(table)).words["item"].unique().tolist() == ["1:1", "2:1"]
