"""Any parser, a user's own too, behind `--parser`."""

import json
import math
import runpy
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from wordfreq import word_frequency

import actr_parse
from actr_parse import InputError
from actr_parse.data.stimuli import load_text
from actr_parse.memory.store import bundled_memories, load_memory
from actr_parse.parsing.explain import explain
from actr_parse.parsing.pcfg.parser import SHIPPED
from actr_parse.parsing.registry import load_parser
from actr_parse.parsing.settings import ParserSettings

TEXT = ["While she mended the sock fell.", "Who didn't the dog (a terrier) chase?"]
OFF = "are off and take no time: parsing, wh, reanalysis."
TREE = "(S (NNS Dogs) (VBP bark))"


@pytest.fixture(scope="module")
def example():
    return runpy.run_path(str(Path(__file__).with_name("right_branching.py")))


def giving(*result):
    return SimpleNamespace(name="mine", parse=lambda tokens: result)


@pytest.mark.parametrize("name", ["shift-reduce", "paper", "left-corner", "pcfg", "neural"])
def test_every_parser_gives_trees_and_drives_a_reader(name):
    if name == "neural":
        pytest.importorskip("torch")
    tokens = [list(sentence.tokens) for sentence in load_text(TEXT).sentences]
    assert [tree.leaves() for tree in actr_parse.parse(TEXT, parser=name)] == tokens
    words = actr_parse.read(["The old dog didn't bark."], "paper", parser=name)
    assert words["tag"].tolist()[:4] == ["DT", "JJ", "NN", "VBD"]
    has_memory = name in bundled_memories()
    assert words["parsing_ms"].any() == words["activation"].notna().all() == has_memory


def test_a_name_a_file_and_a_memory_are_the_same_parser(tmp_path):
    memory = shutil.copy(bundled_memories()["paper"], tmp_path / "no-suffix")
    grammar = shutil.copy(SHIPPED, tmp_path / "grammar")
    for name, others in (("paper", [memory, load_memory("paper")]), ("pcfg", [grammar])):
        for other in others:
            assert load_parser(other).sha256 == load_parser(name).sha256
            assert actr_parse.parse(TEXT, parser=other) == actr_parse.parse(TEXT, parser=name)


def test_parser_and_memory_mean_the_same_for_a_memory(cli):
    one, other = (cli("read", TEXT[0], flag, "english") for flag in ("--memory", "--parser"))
    assert (one.out, one.err) == (other.out, "")
    assert "predicted_ms_low" in one.out


def test_a_parser_without_a_memory_lends_its_surprisal_and_nothing_else(capsys):
    """The truth is the memory's reader with those processes off, fed the PCFG's surprisal."""
    words = actr_parse.read(TEXT, parser="pcfg")
    said = capsys.readouterr().err
    assert OFF in said
    assert "no intervals" in said
    assert "predicted_ms_low" not in words
    model, unparsed = actr_parse.load_model("reader"), {"closing_time": 0, "subject_factor": 0}
    words = actr_parse.read(TEXT, model.with_values(unparsed), parser="pcfg")
    fed = actr_parse.read(
        TEXT,
        model.extend(terms={"lexical_expectation": "-surprisal * log(2)"}).with_values(unparsed),
        off=["parsing", "wh", "reanalysis"],
        predictors=actr_parse.surprisal(TEXT, "pcfg")[["item", "zone", "word", "surprisal"]],
    )
    np.testing.assert_allclose(words["predicted_ms"], fed["predicted_ms"], atol=0.01)
    simulated = actr_parse.read(TEXT, model.with_values(unparsed), parser="pcfg", engine="pyactr")
    np.testing.assert_allclose(words["predicted_ms"], simulated["predicted_ms"], atol=0.5)
    assert "lexical" in set(actr_parse.trace(TEXT[0], parser="pcfg")["process"])


@pytest.mark.parametrize("fact", ["step_activation", "reanalysis_probability"])
def test_a_rule_that_needs_a_memorys_fact_is_refused(fact):
    model = actr_parse.load_model("paper").with_rule("press key", duration=f"0.1 + 0.01 * {fact}")
    with pytest.raises(InputError, match=f"'press key'.*'{fact}'.*this parser does not give it"):
        actr_parse.read(TEXT, model, parser="pcfg")


def test_the_garden_path_report_says_what_is_off(cli, tmp_path):
    run = cli("garden-path", "--parser", "pcfg", "--out", tmp_path)
    assert run.status == 0
    assert "NaN" not in run.out
    assert OFF in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert not pd.read_csv(tmp_path / "effects.csv")["reanalysis_ms"].any()


@pytest.mark.parametrize("kind", ["file", "own"])
def test_a_fit_records_its_parser_and_reads_back_with_it(kind, example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    parser = shutil.copy(SHIPPED, "grammar") if kind == "file" else example["RightBranching"]()
    prior = {"distribution": "Gamma", "alpha": 2, "beta": 2}
    model = actr_parse.load_model("paper").extend(
        parameters={"step_scale": {"prior": prior}},
        retrievals={"lexeme": {"activation": "-0.2 * memory_surprisal"}},
        likelihood={"skip_sentences": 0},
    )
    table = actr_parse.read(TEXT * 2, model, parser=parser)
    times = table[["item", "zone", "word"]].assign(rt=table["predicted_ms"])
    fitted = actr_parse.fit(
        times, model, parser=parser, draws=20, tune=20, chains=2, jobs=1, out="fit"
    )
    summary = json.loads(Path("fit/summary.json").read_text(encoding="utf-8"))
    assert summary["off"] == ["parsing", "wh"]
    assert list(summary["parameters"]) == ["latency_factor", "latency_exponent"]
    assert "take no time: parsing, wh." in Path("fit/report.html").read_text(encoding="utf-8")

    monkeypatch.chdir(tmp_path / "fit")
    if kind == "own":
        with pytest.raises(InputError, match="your own parser 'right-branching'"):
            actr_parse.read(TEXT, params=".")
    again = actr_parse.read(TEXT, params=".", parser=parser if kind == "own" else None)
    assert "predicted_ms_low" in again
    assert again["memory_surprisal"].equals(table["memory_surprisal"][: len(again)])
    assert "predicted_ms_low" not in actr_parse.read(TEXT, params=fitted, parser="left-corner")


def test_the_example_of_a_users_parser(example):
    words = example["words"].set_index("word")
    bits = -math.log2(word_frequency("fell", "en")) - math.log2(0.05)  # with the full stop
    assert words.loc["fell.", "memory_surprisal"] == pytest.approx(bits, abs=1e-3)
    assert words.loc["raced", "lexical_ms"] > words.loc["the", "lexical_ms"]


def test_a_users_parser_need_not_pickle():
    own = giving(
        "( (S (-LRB- -LRB-) (NN a) (-RRB- -RRB-)))", pd.DataFrame({"surprisal": [1, 2, 4]})
    )
    (tree,) = actr_parse.parse(["(a)"], parser=own)
    assert (tree.label(), tree[0].label(), tree.leaves()) == ("ROOT", "S", ["-LRB-", "a", "-RRB-"])
    words = actr_parse.read(["(a)", "(a)"], parser=own, engine="pyactr", jobs=2)
    assert words[["tag", "memory_surprisal"]].to_numpy().tolist() == [["NN", 7]] * 2


@pytest.mark.parametrize(
    ("result", "cause"),
    [
        ((TREE,), r"must return \(tree, table\)"),
        ((None, {"surprisal": [1, 1]}), "must be an nltk.Tree or brackets"),
        ((TREE * 2, {"surprisal": [1, 1]}), "2 trees"),
        ((TREE.replace("Dogs", "dogs"), {"surprisal": [1, 1]}), "leaf 1 .* 'dogs', but .* 'Dogs'"),
        (("(S (NNS Dogs))", {"surprisal": [1, 1]}), "1 leaves for 2 tokens"),
        ((TREE, [1, 1]), "with a column 'surprisal'"),
        ((TREE, {"surprisal": [1, 1, 1]}), "3 values for 2 tokens"),
        ((TREE, {"surprisal": [1, -2]}), "-2 at 'bark'"),
        ((TREE, {"surprisal": [math.nan, 1]}), "nan at 'Dogs'"),
        ((TREE, {"surprisal": ["a", "b"]}), "must hold numbers"),
        ((TREE, {"surprisal": [1, 1], "entropie": [0, 0]}), "Did you mean 'entropy'"),
    ],
)
def test_a_users_results_are_checked(result, cause):
    with pytest.raises(InputError, match=rf"'mine', sentence 1 \('Dogs bark'\): .*{cause}"):
        actr_parse.read("Dogs bark", parser=giving(*result))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"parser": "pcgf"}, "Did you mean 'pcfg'"),
        ({"parser": "gpt2"}, "no such memory or parser"),
        ({"parser": "pcfg:"}, "Write pcfg:TREEBANK"),
        ({"parser": print}, "an object with a `name` and a method"),
        ({"parser": "pcfg", "memory": "paper"}, "not both"),
        ({"parser": "pcfg", "beam": 5001}, "from 1 to 5000"),
        ({"parser": "pcfg", "gaps": True}, "builds no gaps"),
        ({"parser": giving(), "beam": 3}, "has no setting beam"),
    ],
)
def test_bad_choices(options, cause):
    with pytest.raises(InputError, match=cause):
        actr_parse.parse("Dogs bark", **options)


def test_only_a_memory_explains_its_steps():
    with pytest.raises(InputError, match="retrieves no chunks"):
        explain(load_text("Dogs bark").sentences[0], "pcfg", ParserSettings())
