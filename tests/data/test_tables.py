import openpyxl
import pandas as pd
import pytest
import rdata
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from actr_parse.data.tables import numbers, read_table, write_table
from actr_parse.errors import InputError

AWKWARD = ["NA", "null", "None", "TRUE", "007", "1.10", "=SUM(A1)", "#N/A", '"Stop,', '"No"', "é;"]
NAMES = ("item", "word", "rt")


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx"])
def test_words_come_back_as_written(tmp_path, suffix):
    path = tmp_path / f"words{suffix}"
    write_table(pd.DataFrame({"item": 1, "word": AWKWARD}), path)
    assert read_table(path, NAMES)["word"].tolist() == AWKWARD


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.text("a1\",;'|é\\", min_size=1), min_size=1), st.sampled_from(["csv", "tsv"]))
def test_any_words_come_back(tmp_path, words, suffix):
    write_table(pd.DataFrame({"item": 1, "word": words}), tmp_path / f"words.{suffix}")
    assert read_table(tmp_path / f"words.{suffix}", NAMES)["word"].tolist() == words


def test_a_workbook_holds_no_formula(tmp_path):
    write_table(pd.DataFrame({"=word": ["=SUM(A1)"], "ms": [1.5]}), tmp_path / "out.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert [sheet[cell].data_type for cell in ("A1", "A2", "B2")] == ["s", "s", "n"]


def test_standard_output_and_a_failed_write(tmp_path, capsys):
    write_table(pd.DataFrame({"word": ["a,"]}), None)
    assert capsys.readouterr().out == 'word\n"a,"\n'
    (tmp_path / "out.xlsx").write_text("earlier")
    with pytest.raises(InputError, match="control characters"):
        write_table(pd.DataFrame({"word": ["\x01"]}), tmp_path / "out.xlsx")
    assert (tmp_path / "out.xlsx").read_text() == "earlier"


@pytest.mark.parametrize(
    "content",
    [
        'item,word,rt\n1,"a,",300.5\n1,b,1200\n',
        "\ufeffMy item list\r\n\r\nITEM;Word;RT\r\n1;a,;300,5\r\n;;\r\n1;b;1200\r\n\r\n",
        "item\tword\trt\t\n1\ta,\t300.5\t\nitem\tword\trt\t\n1\t b \t1,200\t",
        'item\tword\trt\n1\t"a,"\t300.5\n1\tb\t1200\n',
        'sep=,\nitem, word, rt\n1, "a,", 300.5,,\n1, b, 1.2e3,,\n',
        '"item" "word" "rt"\n"1" 1 "a," 300.5\n"2" 1 "b" 1200\n',
        '"","item","word","rt"\n"1",1,"a,",300.5\n"2",1,"b",1200\n',
    ],
)
def test_a_table_as_people_save_it(saved, content):
    table = read_table(saved("t.csv", content), NAMES)
    assert list(table.columns) == list(NAMES)
    assert table["word"].tolist() == ["a,", "b"]
    assert numbers(table, "rt", "t.csv").tolist() == [300.5, 1200]


@pytest.mark.parametrize(
    "cells, values",
    [
        (["350", "1.100", "NA"], [350, 1100]),
        (["350", "1,100"], [350, 1100]),
        (["350,5", "1.100,5"], [350.5, 1100.5]),
        (["350,5", "1\u00a0100,5"], [350.5, 1100.5]),
        (["350", "369.012"], [350, 369.012]),
        (["4", "1.100"], [4, 1.1]),
        (["0,125", "1,100"], [0.125, 1.1]),
    ],
)
def test_marks_for_thousands_and_decimals(cells, values):
    assert numbers(pd.DataFrame({"rt": cells}), "rt", "t").dropna().tolist() == values


def test_quote_marks_as_r_escapes_them(saved):
    path = saved("t.txt", '"item" "word" "rt"\n"1" 1 "\\"No\\"" 300\n')
    assert read_table(path, NAMES)["word"].tolist() == ['"No"']


def test_bare_quote_marks_between_tabs_belong_to_the_words(saved):
    words = ['"We', "go", 'now,"', '"None"']
    path = saved("t.tsv", "item\tword\n" + "".join(f"1\t{word}\n" for word in words))
    assert read_table(path, NAMES)["word"].tolist() == words


@pytest.mark.parametrize(
    "content, message",
    [
        ("", "empty"),
        ("item,word\n", "no rows"),
        ("item,word,rt\n1,a,1\n1,b,,2\n", "line 3: more cells"),
        ('item,word,rt\n1,"We,1\n1,go,1\n1,now",1\n', "line 2: a quote mark"),
        ('item,word,rt\n1,a,1\n1,"No" he,1\n', "line 3: a quote mark"),
        ("item,word,word\n1,a,b\n", "two columns are named 'word'"),
        ("title\nitem,word,rt\n\n1,a,slow\n", "line 4: 'rt' must be a number, not 'slow'"),
        ("item,word,rt\n1,a,inf\n", "must be a number"),
        ("item;word;rt\n1;a;1,200\n", "decimals or thousands"),
    ],
)
def test_a_bad_table_is_refused_with_its_line(saved, content, message):
    with pytest.raises(InputError, match=message):
        numbers(read_table(saved("t.csv", content), NAMES), "rt", "t.csv")


@pytest.mark.parametrize("name", ["t.xlsx", "t.rds", "t.rda", "t.xls", "t.csv"])
def test_a_damaged_file_is_refused(saved, name):
    with pytest.raises(InputError, match=name):
        read_table(saved(name, "item,word\n1,é", "utf-16"))


def test_the_table_is_found_in_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet("Data")
    for row in (["Study 1"], [], ["Item", "Word"], [1.0, True], [], [2, 1984]):
        sheet.append(row)
    book.save(tmp_path / "t.xlsx")
    table = read_table(tmp_path / "t.xlsx", NAMES)
    assert table.to_dict("index") == {
        4: {"item": "1", "word": "TRUE"},
        6: {"item": "2", "word": "1984"},
    }


def test_r_files(tmp_path):
    words = pd.Categorical(["NA", "café"])
    frame = pd.DataFrame({"item": [1.0, 2.0], "word": words, "rt": [300.5, None]})
    rdata.write_rds(tmp_path / "t.rds", frame)
    rdata.write_rda(tmp_path / "t.rda", {"ages": frame[["item"]], "times": frame})
    rdata.write_rda(tmp_path / "two.rda", {"a": frame, "b": frame})
    for name in ("t.rds", "t.rda"):
        table = read_table(tmp_path / name, NAMES)
        assert table.to_numpy().tolist() == [["1", "NA", "300.5"], ["2", "café", ""]]
    with pytest.raises(InputError, match=r"several data frames \(a, b\)"):
        read_table(tmp_path / "two.rda", NAMES)
