"""Every command refuses input that is past a stated limit, before any slow work."""

import shutil
from importlib.util import find_spec
from pathlib import Path

import pytest

TORCH = pytest.mark.skipif(not find_spec("torch"), reason="needs the neural extra")
WORDS = 20_000
LONG = " ".join(["dogs"] * WORDS)


@pytest.fixture(autouse=True)
def _inputs(tmp_path, monkeypatch):
    rows = "".join(f"1,{zone},dogs,300\n" for zone in range(1, WORDS + 1))
    pairs = "".join(f"1,{condition},{LONG},2\n" for condition in ("ambiguous", "control"))
    texts = {
        "long.txt": LONG,
        "commas.txt": " ".join([",;" * 200] * 900),
        "long.csv": f"item,zone,word,rt\n{rows}",
        "pairs.csv": f"pair,condition,sentence,critical\n{pairs}",
        "long.mrg": f"(S {'(NN dogs) ' * WORDS})",
        "deep.mrg": f"{'(S ' * WORDS}(NN dogs){')' * WORDS}",
        "fine.mrg": "(S (NP (NNS Dogs)) (VP (VBP bark)))",
        "fine.csv": "item,zone,word,rt\n1,1,Old,330\n1,2,dogs,350\n1,3,nap,340",
        "wide.toml": 'extends = "paper"\n[parser]\nbeam = 1000000',
    }
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    shutil.copy(Path(__file__).parent / "formats" / "parser-1.safetensors", tmp_path / "own")
    monkeypatch.chdir(tmp_path)

    def no_work(*_):
        raise AssertionError("the work began")

    monkeypatch.setattr("actr_parse.jobs._start", no_work)


TEXT_COMMANDS = ["parse", "read", "surprisal --parser pcfg", "surprisal --parser left-corner"]
TREE_COMMANDS = [
    *("parse", "read", "evaluate", "harvest --out out", "harvest --out out --system left-corner"),
    pytest.param("train --out out", marks=TORCH),
]


def refusal(cli, command):
    ended = cli(*command.split())
    assert (ended.status, ended.out) == (2, "")
    return ended.err.splitlines()[-1]


@pytest.mark.parametrize(
    "command",
    [
        *(f"{command} {text}" for command in TEXT_COMMANDS for text in ("long.txt", "commas.txt")),
        "garden-path pairs.csv --out out",
        "fit long.csv --out out",
        "compare long.csv --predictors length --out out",
    ],
)
def test_a_long_sentence(cli, command):
    assert refusal(cli, command).endswith(("more than 1,000 words.", "over 3,000 tokens."))


@pytest.mark.parametrize("command", TREE_COMMANDS)
def test_a_long_or_deep_tree(cli, command):
    assert "over 2000 tokens" in refusal(cli, f"{command} long.mrg")
    assert "more than 200 deep" in refusal(cli, f"{command} deep.mrg")


@pytest.mark.parametrize("beam", [0, 1_000_000])
@pytest.mark.parametrize("command", ["parse", "evaluate", "surprisal"])
@pytest.mark.parametrize("parser", ["left-corner", "pcfg", pytest.param("own", marks=TORCH)])
def test_a_wide_beam(cli, command, parser, beam):
    option = "--memory" if parser == "left-corner" and command != "surprisal" else "--parser"
    cause = "from 1 to" if beam else "1 or more"
    assert cause in refusal(cli, f"{command} fine.mrg {option} {parser} --beam {beam}")


@pytest.mark.parametrize(
    "command", ["read fine.csv", "fit fine.csv --out o", "garden-path --out o"]
)
def test_a_wide_beam_in_a_model_file(cli, command):
    assert "from 1 to" in refusal(cli, f"{command} --model wide.toml")
