"""Inputs that mutation of real trees and model files found, each of which gave a traceback."""

import pytest

import actr_parse
from actr_parse import InputError

PRESS = "+manual> isa _manual cmd press_key key space"


@pytest.mark.parametrize(
    "action",
    [
        "+manual> isa _manual cmd press_key state space",
        "+manual> isa _manual cmd None key space",
        "*g> isa _manual cmd press_key key space",
        "+manual> isa < _manual cmd press_key key space",
    ],
)
def test_a_rule_that_pyactr_trips_over(action):
    model = actr_parse.load_model("paper")
    rule = " ".join(model.file.rules["press key"].production.split())
    assert PRESS in rule
    with pytest.raises(InputError, match="press key"):
        actr_parse.read("Dogs bark.", model.with_rule("press key", rule.replace(PRESS, action)))


def test_a_memory_name_that_no_file_can_have():
    with pytest.raises(InputError, match="no such memory"):
        actr_parse.read("Dogs bark.", "paper", "\0")


def test_a_tag_that_is_only_an_equals_sign(tmp_path):
    (tmp_path / "tree.mrg").write_text("(S (NP (= This) (, ,)) (VP (VBZ works)))")
    assert actr_parse.read(tmp_path / "tree.mrg", "paper")["word"].tolist() == ["This,", "works"]
