import json
import re
from pathlib import Path

import pytest

import actr_parse
from actr_parse.data.corpora.treebanks import load_treebank
from actr_parse.memory.store import load_memory
from actr_parse.parsing import memory_parsers
from actr_parse.parsing.shift_reduce import harvest as shift_reduce_harvest
from actr_parse.trees.node import to_text

SMALL = Path(__file__).parent.parent / "memory" / "small.mrg"
UNSEEN = "(S (NP (DT The) (NN cat)) (VP (VBD chased)) (NP (DT a) (NN girl)) (. .))"


@pytest.fixture
def memory(tmp_path, cli):
    options = "--system", "shift-reduce", "--out", tmp_path / "small.memory"
    assert cli("harvest", SMALL, *options).status == 0
    return tmp_path / "small.memory"


def test_parse_prints_a_tree_a_line_and_gaps_on_request(cli, memory, tmp_path):
    text = "He knew what the cat chased. The dog barked."
    plain = cli("parse", text, "--memory", memory).out
    assert len(plain.splitlines()) == 2
    assert "NONE" not in plain
    assert "(NP (-NONE- *T*-1))" in cli("parse", text, "--memory", memory, "--gaps").out
    assert cli("parse", text, "--memory", memory, "--out", tmp_path / "trees").out == ""
    assert (tmp_path / "trees").read_text() == plain


def test_the_longest_sentence_allowed_gets_a_tree(cli):
    words = ["of", "the", "man", "who", "said"] * 200
    assert re.findall(r" ([a-z]+)\)", cli("parse", " ".join(words)).out) == words


def test_evaluate_counts_brackets(cli, memory, tmp_path):
    (tmp_path / "new.mrg").write_text(UNSEEN)
    run = cli("evaluate", tmp_path / "new.mrg", "--memory", memory, "--gold-tags", "--json")
    scores = json.loads(run.out)
    # The parser puts the object inside the VP, so three of four brackets agree.
    assert [scores[name] for name in ("precision", "recall", "f1")] == [75, 75, 75]
    assert (scores["sentences"], scores["failed"], scores["tag_accuracy"]) == (1, 0, 100)
    assert scores["words_per_second"] > 0


def test_evaluate_refuses_harvested_trees_even_in_another_file(cli, memory, tmp_path):
    copy = tmp_path / "copy.mrg"
    copy.write_text(UNSEEN + to_text(load_treebank(SMALL).trees[1]).replace("-SBJ", ""))
    refused = cli("evaluate", copy, "--memory", memory)
    assert (refused.status, refused.out) == (2, "")
    assert "harvested from 1 of the 2 sentences" in refused.err
    allowed = cli("evaluate", SMALL, "--memory", memory, "--allow-seen", "--json")
    assert json.loads(allowed.out)["f1"] == 100


def test_trees_past_a_limit_are_counted(cli, tmp_path):
    (tmp_path / "gaps.mrg").write_text("(S (NN a) (-NONE- *) (-NONE- *) (-NONE- *) (NN b))")
    out = tmp_path / "a.memory"
    run = cli("harvest", SMALL, tmp_path / "gaps.mrg", "--preset", "paper", "--out", out)
    assert "Trees left out: 1 (more than 2 gaps" in run.err
    assert load_memory(out).provenance.trees == 6
    assert cli("harvest", tmp_path / "gaps.mrg", "--preset", "paper", "--out", out).status == 2


@pytest.mark.parametrize("content", ["", "(S (NP (NN dog))"])
def test_a_failed_harvest_leaves_the_earlier_memory(cli, memory, tmp_path, content):
    before = memory.read_bytes()
    (tmp_path / "bad.mrg").write_text(content)
    run = cli("harvest", tmp_path / "bad.mrg", "--out", memory)
    assert (run.status, memory.read_bytes()) == (2, before)
    assert "bad.mrg" in run.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["parse", "Dogs bark.", "--beam", "0"], "beam must be"),
        (["parse", "Dogs bark.", "--beam", "99999"], "from 1 to 2000"),
        (["parse", "Dogs bark.", "--memory", "paper", "--parser", "neural"], "not both"),
        (["parse", "Dogs bark.", "--memory", SMALL], "not a memory file"),
        (["evaluate", SMALL, "--parser", "neural", "--gold-tags"], "for memories"),
        (["harvest", SMALL, "--out", "unwritten", "--system", "leftcorner"], "'left-corner'"),
        (["harvest", SMALL, "--out", "unwritten", "--preset", "paper", "--learn"], "all 1"),
    ],
)
def test_bad_options_get_one_message(cli, arguments, message):
    run = cli(*arguments)
    assert (run.status, run.out) == (2, "")
    assert message in run.err


def test_results_do_not_depend_on_jobs(monkeypatch):
    monkeypatch.setattr(shift_reduce_harvest, "_TREES_IN_A_PART", 2)
    monkeypatch.setattr(memory_parsers, "_MOST_SENTENCES", 2)
    one, two = (actr_parse.harvest(SMALL, system="shift-reduce", jobs=jobs) for jobs in (1, 2))
    assert one.sha256 == two.sha256
    assert actr_parse.parse(SMALL, one, jobs=2) == actr_parse.parse(SMALL, one)
    assert actr_parse.evaluate(SMALL, one, allow_seen=True)["f1"] == 100


@pytest.mark.parametrize(("name", "least"), [("paper", 66), ("shift-reduce", 82)])
def test_accuracy_on_the_development_split(corpora, name, least):
    scores = actr_parse.evaluate("ptb-sample:dev", name, gold_tags=True)
    assert scores["f1"] > least
    assert scores["failed"] == 0
