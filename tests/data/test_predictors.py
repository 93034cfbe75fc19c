import pandas as pd
import pytest

from actr_parse.data.stimuli import load_text
from actr_parse.data.stimuli.predictors import attach_columns
from actr_parse.errors import InputError

TEXT = load_text("NA is here.")
TABLE = "item,zone,word,bits\n1,3,here.,3.5\n2,1,Other.,9\n1,1,NA,1\n1,2,is,2\n"


def test_columns_join_by_item_and_zone(saved):
    text = attach_columns(TEXT, saved("p.csv", TABLE))
    assert text.words["bits"].tolist() == [1, 2, 3.5]
    assert text.sentences == TEXT.sentences
    assert "bits" not in TEXT.words
    with pytest.raises(InputError, match="already have a column 'bits'"):
        attach_columns(text, pd.DataFrame(text.words).assign(bits=0))


@pytest.mark.parametrize(
    "old, new, message",
    [
        ("1,2,is,2\n", "", "no row for item 1, zone 2"),
        ("1,2,is", "1,2,NA", "line 5: .* seem shifted"),
        ("here.", "here", "line 2: .* Check the spelling"),
        ("2,1,Other.", "1,1,NA", "line 4: 'NA' repeats"),
        ("3.5", "#DIV/0!", "line 2: 'bits' must be a number"),
    ],
)
def test_a_table_that_does_not_line_up_is_refused(saved, old, new, message):
    with pytest.raises(InputError, match=message):
        attach_columns(TEXT, saved("p.csv", TABLE.replace(old, new)))


def test_float_item_numbers_and_decomposed_accents_match(tmp_path):
    path = tmp_path / "saved.csv"
    path.write_text("item,zone,word,x\n1.0,1,A,1\n1.0,2,cafe\u0301,2\n", encoding="utf-8")
    assert attach_columns(load_text("A caf\u00e9"), path).words["x"].tolist() == [1, 2]


def test_full_width_digits_and_another_encoding(saved):
    path = saved("p.csv", TABLE.replace("1", "１").replace("3.5", "３．５"), "shift_jis")
    assert attach_columns(TEXT, path, encoding="shift_jis").words["bits"].tolist() == [1, 2, 3.5]


def test_log_probabilities_do_not_pass_as_surprisal():
    for name, values in (("Surprisal", [1, -2, 3]), ("gpt2_surprisal", [0, -2, -3])):
        with pytest.raises(InputError, match=r"line 2: .* log probabilities"):
            attach_columns(TEXT, TEXT.words.assign(**{name: values}))
    centred = attach_columns(TEXT, TEXT.words.assign(surprisal_z=[1, -2, 1]))
    assert centred.words["surprisal_z"].tolist() == [1, -2, 1]
