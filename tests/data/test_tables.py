import csv
import datetime

import openpyxl
import pandas as pd
import pytest
import rdata
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from actr_parse.data.tables import identifiers, numbers, read_table, write_table
from actr_parse.data.tables.cells import typed
from actr_parse.errors import InputError

AWKWARD = ["NA", "null", "None", "TRUE", "007", "1.10", "=SUM(A1)", "#N/A", '"Stop,', '"No"', "é;"]
NAMES = ("item", "word", "rt")


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx"])
def test_words_come_back_as_written(tmp_path, suffix):
    path = tmp_path / f"words{suffix}"
    write_table(pd.DataFrame({"item": 1, "word": AWKWARD}), path)
    assert read_table(path, NAMES)["word"].tolist() == AWKWARD


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.text("a1\",;'|é\\=+-@", min_size=1), min_size=1), st.sampled_from(["csv", "tsv"])
)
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
        (["350", "1.100", "NA", "1.200", "2.013"], [350, 1100, 1200, 2013]),
        (["350", "1,100", "1,200", "2,013"], [350, 1100, 1200, 2013]),
        (["350", "1,100", "1,200,300"], [350, 1100, 1200300]),
        (["３５０", "１．５", "\u22122"], [350, 1.5, -2]),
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
        ("item,word,rt\n1,a,350\n1,b,12.345\n1,c,420\n", "line 3: .* decimals or thousands"),
        ("item;word;rt\n1;a;350\n1;b;1,234\n", "line 3: .* decimals or thousands"),
        ("item,word,rt\n1,a,٣٥٠\n", "must be a number"),
        ("rt,word\n1,Yes,\n2,dear\n", "line 2: 'word' seems to be cut at the ',' after 'Yes'"),
        ('[{"item": 1, "word": "a", "rt": 300}]', "this is JSON"),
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


@pytest.mark.parametrize("suffix, separator", [("csv", ","), ("tsv", "\t")])
def test_no_written_cell_runs_in_a_spreadsheet(tmp_path, suffix, separator):
    risky, safe = ["=cmd()", "+A1", "-2+3", "@SUM(A1)", "\tx", "'=a"], ["-3.2", "--", "'tis"]
    frame = pd.DataFrame({"word": risky + safe, "=ms": -3.2})
    path = tmp_path / f"t.{suffix}"
    write_table(frame, path)
    header, *rows = csv.reader(path.read_text().splitlines(), delimiter=separator)
    assert header == ["word", "'=ms"]
    assert rows == [[word, "-3.2"] for word in [*(f"'{word}" for word in risky), *safe]]
    assert read_table(path, NAMES).to_dict("list") == {"word": risky + safe, "=ms": ["-3.2"] * 9}
    assert frame["word"].tolist() == risky + safe


def test_ids_do_not_become_floats(capsys):
    assert identifiers(pd.Series(["1.0", "2"])).tolist() == [1, 2]
    assert identifiers(pd.Series(["1.0", "filler"])).tolist() == ["1", "filler"]
    assert identifiers(pd.Series(["1.0", "1.1", "1.10"])).tolist() == ["1.0", "1.1", "1.10"]
    columns = {"list": ["1", ""], "block": ["1.0", "2.0"], "cloze": ["1,0", "0,625"]}
    write_table(pd.DataFrame(columns).apply(typed)[["list", "cloze"]], None)
    assert capsys.readouterr().out == "list,cloze\n1,1.0\n,0.625\n"
    assert typed(pd.Series(columns["block"])).dtype == "int64"


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_sheets_with_the_same_columns_are_stacked(samples, tmp_path):
    table = read_table(samples / "reported/sheet-per-reader.xlsx", NAMES)
    assert table["sheet"].value_counts().to_dict() == {"s1": 12, "s2": 12, "s3": 12}
    sheets = {
        "a": [NAMES, (1, "Go", 300)],
        "b": [["Title"], ("RT", "Item", "Word"), ("x", 1, "Go")],
    }
    table = read_table(workbook(tmp_path / "t.xlsx", **sheets), NAMES)
    with pytest.raises(InputError, match="line 3 of sheet 'b': 'rt' must be a number"):
        numbers(table, "rt", "t.xlsx")


def test_one_of_several_tables_must_be_chosen(samples, saved, tmp_path):
    sheets = {"a": [NAMES, (1, "Go", 300)], "b": [("item", "word"), (1, "Stop")]}
    path = workbook(tmp_path / "t.xlsx", **sheets)
    with pytest.raises(InputError, match=r"different columns \(a, b\).*--sheet"):
        read_table(path, NAMES)
    assert read_table(path, NAMES, sheet="b")["word"].tolist() == ["Stop"]
    with pytest.raises(InputError, match="no table named 'c'"):
        read_table(path, NAMES, sheet="c")
    with pytest.raises(InputError, match="only a workbook"):
        read_table(saved("t.csv", "word\na"), NAMES, sheet="b")

    path = samples / "reported/several-frames.rda"
    with pytest.raises(InputError, match=r"several data frames \(.*second.*--sheet"):
        read_table(path, NAMES)
    assert numbers(read_table(path, NAMES, sheet="second"), "rt", path).mean() == 400


@pytest.mark.parametrize(
    "value, shown",
    [(4.5, '"$"0.00'), (0.03, "0%"), (datetime.time(10, 30), "h:mm"), ("#NAME?", "")],
)
def test_a_word_that_a_spreadsheet_has_changed_is_refused(tmp_path, value, shown):
    book = openpyxl.Workbook()
    for row in (NAMES, (1, "Paid", 300.25), (1, 1984, "NA")):
        book.active.append(row)
    book.active["C2"].number_format = "0.0"
    book.save(tmp_path / "t.xlsx")
    assert read_table(tmp_path / "t.xlsx", NAMES)["rt"].tolist() == ["300.25", "NA"]
    book.active["B3"], book.active["B3"].number_format = value, shown or "General"
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(InputError, match="cell B3"):
        read_table(tmp_path / "t.xlsx", NAMES)
