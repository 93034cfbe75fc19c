import hashlib

import nltk
import pytest

from actr_parse.data.treebanks import load_treebank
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
