"""No command replaces an input, or a file that is not its own earlier output."""

import shutil
from pathlib import Path

import pytest

import actr_parse
from actr_parse.commands.outputs import Output
from actr_parse.files import read_text

RELEASED = Path(__file__).with_name("formats")
TREE = "(ROOT (S (NP (DT The) (NN dog)) (VP (VBD barked)) (. .)))\n"
ITEMS = "pair,condition,sentence,critical\n1,ambiguous,Dogs bark.,2\n1,control,Cats bark.,2\n"
MEANS = "item,zone,word,rt\n1,1,Dogs,300\n1,2,often,320\n1,3,bark.,380\n"
OWN = {
    "text.txt": "The dog barked.\n",
    "trees/a.mrg": TREE,
    "trees/b.mrg": TREE.replace("dog", "cat"),
    "m.toml": 'extends = "paper"\n',
    "on-fit.toml": 'extends = "fit/model.toml"\n',
    "sap-items.csv": ITEMS,
    "means.csv": MEANS,
    "surprisal.csv": "item,zone,word,surprisal\n1,1,The,4.0\n1,2,dog,9.0\n1,3,barked.,7.0\n",
    "p.safetensors.checkpoint": "notes",
    "a/regions.csv": MEANS,
    "b/model.toml": 'extends = "paper"\n',
    "c/report.html": "<!doctype html><title>Garden paths</title>",
    "d/words.csv": "item,zone,word\n1,1,Dogs\n",
    "e/figures/effects.png": "mine",
    "f/figures": "mine",
    "g/summary.json": "{}",
}


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    folder = tmp_path / "project"
    for name, text in OWN.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    shutil.copytree(RELEASED / "fit-1", folder / "fit")
    shutil.copy(RELEASED / "parser-1.safetensors", folder / "old.safetensors")
    (folder / "link.txt").symlink_to("text.txt")
    monkeypatch.chdir(folder)


def contents():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ("harvest --out trees/a.mrg trees/b.mrg", "a.mrg: is not an earlier output"),
        ("harvest trees --out old.safetensors", "is not an earlier output"),
        ("harvest trees --out trees", "is a folder"),
        ("parse text.txt --out trees/a.mrg", "is not an earlier output"),
        ("parse text.txt --out link.txt", "the input too"),
        ("parse text.txt --out absent/../text.txt", "the input too"),
        ("parse trees --out trees/a.mrg", "the input too"),
        ("parse text.txt --out text.txt/trees", "cannot write"),
        ("read text.txt --model m.toml --out m.toml", "the input too"),
        ("read text.txt --params fit --out fit/draws.csv", "is not an earlier output"),
        ("surprisal text.txt --parser length --out surprisal.csv", "is not an earlier output"),
        ("train trees --out text.txt", "is not an earlier output"),
        ("train trees --out p.safetensors", "checkpoint: is not an earlier output"),
        ("train trees --start-from old.safetensors --out old.safetensors", "the input too"),
        ("fit a/regions.csv --out a", "regions.csv: this is the input too"),
        ("fit a --out a", "the input too"),
        ("fit means.csv --out b", "model.toml: is not an earlier output"),
        ("fit means.csv --out g", "summary.json: is not an earlier output"),
        ("fit means.csv --out text.txt", "cannot write"),
        ("fit means.csv --model fit/model.toml --out fit", "model.toml: this is the input too"),
        ("fit means.csv --model on-fit.toml --out fit", "model.toml: this is the input too"),
        ("garden-path --out c", "report.html: is not an earlier output"),
        ("garden-path --out d", "words.csv: is not an earlier output"),
        ("garden-path --out e", "effects.png: is not an earlier output"),
        ("garden-path --out f", "figures: is not an earlier output"),
        ("garden-path sap --out .", "sap-items.csv: is not an earlier output"),
        ("garden-path --params fit --out fit", "the input too"),
        ("compare means.csv --predictors length --out c", "report.html: is not an earlier"),
        ("compare-fits fit fit --out fit", "the input too"),
        ("demo --out d", "words.csv: is not an earlier output"),
    ],
)
def test_a_refusal_changes_nothing(cli, command, named):
    if command.startswith("train"):
        pytest.importorskip("torch")
    before = contents()
    ended = cli(*command.split())
    assert ended.status == 2 and named in ended.err
    assert contents() == before


@pytest.mark.parametrize(
    "command",
    [
        "harvest trees --preset paper --out trees/out",
        "parse text.txt --out out.mrg",
        "read text.txt --model paper --out out.tsv",
        "read text.txt --model paper --out out.xlsx",
        "surprisal text.txt --parser length --out out.csv",
    ],
)
def test_a_command_replaces_its_own_output(cli, command):
    assert [cli(*command.split(), "--jobs", 1).status for _ in range(2)] == [0, 0]


def test_an_earlier_output_is_kept_if_it_is_an_input_or_was_edited(cli):
    assert cli("read", "text.txt", "--model", "paper", "--out", "out.csv").status == 0
    ended = cli("read", "text.txt", "--predictors", "out.csv", "--out", "./out.csv")
    assert ended.status == 2 and "the input too" in ended.err
    assert cli("parse", "text.txt", "--out", "out.mrg").status == 0
    Path("out.mrg").write_text(TREE.replace("VBD", "VBN"))
    assert cli("parse", "text.txt", "--out", "out.mrg").status == 2


def test_a_folder_keeps_the_users_files_and_loses_stale_ones(monkeypatch):
    paths = actr_parse.garden_path("sap-items.csv", "paper", jobs=1, out=".")
    monkeypatch.setenv("ACTR_PARSE_CACHE", "../another machine")
    Path("sap-correlations.csv").write_text("predictor,r,r_within_constructions\nmodel,0.1,0.2\n")
    paths.save(".")
    assert not Path("sap-correlations.csv").exists()
    assert all(Path(name).read_text() == text for name, text in OWN.items())
    with pytest.raises(actr_parse.InputError, match=r"words\.csv"):
        paths.save("d")
    with pytest.raises(actr_parse.InputError, match=r"report\.html"):
        Output(".", "demo").check()


def test_the_first_releases_outputs_are_known_unless_edited():
    Output("old.safetensors", "train").check()
    Output("fit", "fit").check()
    with Path("fit/model.toml").open("a") as model:
        model.write("# my note\n")
    with pytest.raises(actr_parse.InputError, match=r"model\.toml"):
        Output("fit", "fit").check()


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le", "utf-16-be"])
def test_other_encodings_are_refused_until_named(encoding):
    text = "Dogs bark.\nThe café shut.\n"
    Path("text.txt").write_bytes(text.encode(encoding))
    line = 2 if encoding == "cp1252" else "[12]"
    with pytest.raises(actr_parse.InputError, match=rf"text\.txt, line {line}: .*--encoding"):
        read_text("text.txt")
    assert read_text("text.txt", encoding) == text


@pytest.mark.parametrize(
    ("command", "text"),
    [
        ("parse own.txt", "The café shut."),
        ("read own.txt --model paper", "The café shut."),
        ("surprisal own.txt --parser length", "The café shut."),
        ("harvest own.mrg --preset paper --out out", TREE),
        ("evaluate own.mrg --allow-seen", TREE),
        ("garden-path own.csv --model paper --out out", ITEMS),
    ],
)
def test_commands_take_an_encoding(cli, command, text):
    Path(command.split()[1]).write_bytes(text.encode("utf-16-le"))
    assert "--encoding" in cli(*command.split()).err
    assert "no such encoding" in cli(*command.split(), "--encoding", "utf-99").err
    assert cli(*command.split(), "--encoding", "utf-16-le", "--jobs", 1).status == 0


def test_version(cli):
    ended = cli("--version")
    assert (ended.status, ended.out) == (0, f"actr-parse {actr_parse.__version__}\n")
