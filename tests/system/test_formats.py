"""Files that the first release wrote, which every later one must open. Never write them again.

The memory's is in tests/memory.
"""

import shutil
from pathlib import Path

import pytest

import actr_parse

RELEASED = Path(__file__).with_name("formats")
NEWER = {
    "model-1.toml": (b"format = 1", b"format = 9"),
    "parser-1.safetensors": (rb"\"version\": 1", rb"\"version\": 9"),
    "fit-1/summary.json": (b'"format_version": 1', b'"format_version": 9'),
}
COMMANDS = {
    "model": ("read", "Dogs bark.", "--model"),
    "parser": ("parse", "Dogs bark.", "--parser"),
    "fit": ("read", "Dogs bark.", "--params"),
}


def test_a_model_file():
    words = actr_parse.read("Dogs bark, cats nap.", RELEASED / "model-1.toml")
    assert words["wrap_up_ms"].tolist() == [0, 50, 0, 50]


def test_a_parser_file():
    pytest.importorskip("torch")
    sentence, parser = "The dog saw the horse.", RELEASED / "parser-1.safetensors"
    assert actr_parse.parse(sentence, parser=parser)[0].pformat(200) == (
        "(ROOT (S (NP (DT The) (NN dog)) (VP (VBD saw) (NP (DT the) (NN horse))) (. .)))"
    )
    bits = actr_parse.surprisal(sentence, parser)["surprisal"].tolist()
    assert bits == pytest.approx([2.85, 3.80, 4.73, 2.60, 6.59], abs=0.05)


def test_a_fit():
    fit = actr_parse.load_fit(RELEASED / "fit-1")
    assert fit.draws["latency_factor"].mean() == pytest.approx(0.03923825585933911)
    assert fit.predictions["word"].tolist()[:3] == ["The", "old", "dog"]
    words = actr_parse.read("Dogs bark.", params=RELEASED / "fit-1")
    assert (words["predicted_ms_low"] < words["predicted_ms_high"]).all()


@pytest.fixture
def refusal(cli, tmp_path):
    """What the command says of a kept file after a change to its bytes."""

    def run(name, change):
        kind = name.split("-")[0]
        if kind == "parser":
            pytest.importorskip("torch")
        copy = shutil.copytree(RELEASED, tmp_path / "copy", dirs_exist_ok=True)
        (copy / name).write_bytes(change((copy / name).read_bytes()))
        ended = cli(*COMMANDS[kind], copy / name.split("/")[0])
        assert (ended.status, ended.out, ended.err.count("\n")) == (2, "", 1)
        assert Path(name).name in ended.err
        return ended.err

    return run


@pytest.mark.parametrize("name", NEWER)
def test_a_newer_file_is_refused(refusal, name):
    assert "Upgrade" in refusal(name, lambda old: old.replace(*NEWER[name]))


@pytest.mark.parametrize(
    "name", ["parser-1.safetensors", "fit-1/summary.json", "fit-1/model.toml", "fit-1/draws.csv"]
)
def test_a_cut_or_changed_file_is_refused(refusal, name):
    assert "damaged" in refusal(name, lambda old: old[: old.rindex(b"\n", 0, -100)])
    assert "damaged" in refusal(name, lambda old: old[:-2] + bytes([old[-2] ^ 1]) + old[-1:])
