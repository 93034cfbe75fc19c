import io
import json

import pandas as pd
import pytest

import actr_parse
from actr_parse.parsing.neural.storage import load_neural_model

MEASURES = ["surprisal", "syntactic_surprisal", "lexical_surprisal", "entropy", "depth"]


def test_a_row_for_each_displayed_word(cli, trained, tmp_path):
    lines = ['"The dog didn\'t bark," said Zoë. The cat (a tabby) slept!', "Yes", "猫 🙂 3.5%"]
    (tmp_path / "text.txt").write_text("\n".join(lines), encoding="utf-8")
    result = cli("surprisal", tmp_path / "text.txt", "--parser", trained, "--beam", 5)
    table = pd.read_csv(io.StringIO(result.out))
    assert list(table) == ["item", "zone", "word", *MEASURES, "recovered"]
    assert table.word.tolist() == " ".join(lines).split()
    assert table[MEASURES].ge(0).all(axis=None)
    assert table.surprisal.between(0.01, 500).all()
    parts = table.syntactic_surprisal + table.lexical_surprisal
    assert parts.tolist() == pytest.approx(table.surprisal.tolist())


def test_a_words_tokens_are_summed(trained):
    table = actr_parse.surprisal(["The dog, the cat"], trained, beam=5)
    tokens = load_neural_model(trained).read([["The", "dog", ",", "the", "cat"]], 5, 5)[1][0]
    assert table.surprisal[1] == pytest.approx(tokens[1:3, 0].sum())
    assert table.entropy[1] == pytest.approx(tokens[2, 2])


def test_the_users_columns_stay(trained):
    text = pd.DataFrame({"item": [7, 7], "word": ["the", "dog"], "cloze": ["0.5", "0.1"]})
    table = actr_parse.surprisal(text, trained, beam=2)
    assert table.cloze.astype(float).tolist() == [0.5, 0.1]


def test_results_do_not_depend_on_jobs(trained):
    text = ["the dog slept", "the rat the cat bit saw the dog", "the cat saw the dog"]
    one, two = (actr_parse.surprisal(text, trained, beam=600, jobs=jobs) for jobs in (1, 2))
    pd.testing.assert_frame_equal(one, two, check_exact=True)


def test_parse_and_evaluate_take_a_parser(cli, trained, toy):
    result = cli("parse", "the dog slept", "--parser", trained)
    assert result.out == "(ROOT (S (NP (DT the) (NN dog)) (VBD slept)))\n"
    arguments = ("evaluate", toy.file, "--parser", trained, "--beam", 10, "--json")
    assert cli(*arguments).status == 2
    assert json.loads(cli(*arguments, "--allow-seen").out)["f1"] == 100


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--parser", "nueral"], "Did you mean 'neural'?"),
        (["--parser", __file__], "not a parser"),
        (["--beam", "2001"], "beam must be a whole number from 1 to 2000"),
        (["--beam", "0"], "beam must be"),
        (["--max-depth", "0"], "max_depth must be"),
        (["--parser", "left-corner", "--max-depth", "3"], "has no setting max_depth"),
    ],
)
def test_bad_arguments(cli, trained, arguments, cause):
    result = cli("surprisal", "the dog slept", "--parser", trained, *arguments)
    assert result.status == 2
    assert cause in result.err


def test_without_torch_the_commands_say_what_to_install(cli, trained, toy, tmp_path, monkeypatch):
    monkeypatch.setattr("actr_parse.parsing.neural.find_spec", lambda name: None)
    for arguments in (
        ("surprisal", "the dog slept", "--parser", trained),
        ("parse", "the dog slept", "--parser", trained),
        ("evaluate", toy.file, "--parser", trained),
        ("train", toy.file, "--out", tmp_path / "parser"),
    ):
        result = cli(*arguments)
        assert result.status == 2
        assert "pip install '.[neural]'" in result.err
