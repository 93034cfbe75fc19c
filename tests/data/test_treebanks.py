import hashlib
import re
from pathlib import Path

import nltk
import pytest

from actr_parse.data.corpora.treebanks import load_treebank
from actr_parse.errors import InputError
from actr_parse.trees.node import leaves, tagged_words


def write(folder, name, word):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"( (NP (NN {word})))\n( (CODE <TURN>))\n")
    return path


def first_words(sources):
    return [tagged_words(tree)[0][0] for tree in load_treebank(sources).trees]


def test_files_folders_and_nltk_trees(tmp_path):
    path = write(tmp_path, "a.mrg", "a")
    write(tmp_path, "sub/b.PTB", "b")
    (tmp_path / "notes.txt").write_text("Not trees.")
    assert first_words([path, tmp_path, nltk.Tree.fromstring("(NP (NN c))")]) == ["a", "b", "c"]
    treebank = load_treebank(path)
    assert treebank.hashes == {str(path): hashlib.sha256(path.read_bytes()).hexdigest()}
    assert treebank.left_out == {"nothing but mark-up": 1}


def test_a_full_penn_treebank_splits_by_section(tmp_path):
    for number in ("0190", "0200", "2199", "2201", "2300", "2400"):
        write(tmp_path, f"{number[:2]}/wsj_{number}.mrg", number)
    splits = [first_words(f"{tmp_path}:{split}") for split in ("train", "dev", "test")]
    assert splits == [["0200", "2199"], ["2201"], ["2300"]]


def test_bad_sources_are_named(tmp_path):
    with pytest.raises(InputError, match="Did you mean 'ptb-sample:train'"):
        load_treebank("ptb-sample:trian")
    with pytest.raises(InputError, match="holds no treebank files"):
        load_treebank(tmp_path)
    write(tmp_path, "a.mrg", "a")
    with pytest.raises(InputError, match="no files from wsj_"):
        load_treebank(f"{tmp_path}:test")


def test_the_samples_splits_partition_it(corpora):
    parts = [load_treebank(f"ptb-sample:{split}") for split in ("train", "dev", "test")]
    assert sum(len(part.trees) for part in parts) == 3914
    assert [len(part.hashes) for part in parts] == [159, 20, 20]


@pytest.mark.parametrize(("name", "trees"), [("masc", 35000), ("gum", 14597)])
def test_every_file_of_the_open_treebanks_is_read(corpora, name, trees):
    treebank = load_treebank(name)
    assert len(treebank.trees) + sum(treebank.left_out.values()) >= trees
    tokens = {leaf for tree in treebank.trees for leaf in leaves(tree)}
    assert not {leaf.label for leaf in tokens} & {"HYPH", "CODE", '"', "SU", "NFP"}
    assert not any("RSQUO" in leaf.word or leaf.word == "*PRO*" for leaf in tokens)
    assert any(leaf.word == "*T*-1" for leaf in tokens)


REPORTED = Path(__file__).parents[1] / "samples" / "reported"
SOUND = "(ROOT\n  (S (NP (PRP we))\n    (VP (VBD ran))))\n"


def sentences(source, **options):
    return [[word for word, _ in tagged_words(t)] for t in load_treebank(source, **options).trees]


def saved(tmp_path, text, name="trees.mrg", encoding="utf-8"):
    (tmp_path / name).write_text(text, encoding=encoding)
    return tmp_path / name


def test_an_encoding_can_be_named(tmp_path):
    path = saved(tmp_path, "(NP (NN café))", encoding="cp1252")
    assert sentences(path, encoding="cp1252") == [["café"]]
    with pytest.raises(InputError, match="--encoding"):
        load_treebank(path)


def test_only_ascii_space_splits_tokens():
    expected = [["Type\u200aB", "failed", "."], ["We", "left", "."]]
    assert sentences(REPORTED / "space-in-token.tree") == expected


@pytest.mark.parametrize("gap", ["(-NONE-ABAR-WH- *T*-1)", "(-none- *T*-1)", "*T*-1"])
def test_a_gap_is_no_word_however_it_is_marked(tmp_path, gap):
    text = (REPORTED / "trace-as-word.mrg").read_text().replace("(-NONE-ABAR-WH- *T*-1)", gap)
    (tree,) = load_treebank(saved(tmp_path, text)).trees
    assert [word for word, _ in tagged_words(tree)] == ["what", "will", "they", "bake", "?"]
    assert leaves(tree)[4] == ("-NONE-", (), "*T*-1")


def test_one_bad_tree_is_left_out_and_reported(capsys):
    treebank = load_treebank(REPORTED / "one-bad-tree.mrg")
    assert (len(treebank.trees), treebank.left_out) == (2, {"faulty brackets": 1})
    assert "one-bad-tree.mrg, line 2" in capsys.readouterr().err


@pytest.mark.parametrize("bad", ["(VBD ran", "(VBD ran))", "(VBD ran off)", "ran (RP off)"])
def test_a_fault_costs_only_its_own_tree(tmp_path, capsys, bad):
    path = saved(tmp_path, SOUND + SOUND.replace("(VBD ran)", bad) + "# a comment\n" + SOUND)
    assert sentences(path) == [["we", "ran"]] * 2
    assert re.search("line [46]:", capsys.readouterr().err)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SOUND * 50 + SOUND[:-9], "cut short"),
        ((SOUND * 3 + "(ROOT (NP))\n") * 5, "line 10: .* 5 of 20 trees"),
        ("(S (NP (DET the) (NOUN dog)) (VP (VERB ran)) (PUNCT .))", "Universal Dependencies"),
        ("(S (NP (ART der) (NN Hund)) (VVFIN bellt))", "STTS"),
        ("(IP (DP (DT the) (NN dog)) (VP (VBD ran)))", r"phrase labels \((IP, DP|DP, IP)\)"),
        ("(S (NP (DT Der) (NN Hund)) (VP (VBZ schläft) (RB nicht)))", "German"),
        ("# text = Go\n1\tGo\tgo\tVERB\tVB\tMood=Imp\t0\troot\t_\t_\n", "CoNLL-U"),
        ("#BOS 1\nJa\tITJ\t--\t--\t0\n#EOS 1\n", "Negra"),
    ],
    ids=range(8),
)
def test_what_cannot_be_used_is_refused_with_its_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        load_treebank(saved(tmp_path, text))


def test_a_folders_files_are_read_or_named(tmp_path, capsys):
    assert sentences(REPORTED / "parsed-suffix") == [["we", "rowed", "."], ["we", "sailed", "."]]
    saved(tmp_path, SOUND, "a.out")
    saved(tmp_path, "Not trees.", "notes.doc")
    assert sentences(tmp_path) == [["we", "ran"]]
    assert "notes.doc" in capsys.readouterr().err
