import io
import json
import pickle
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import actr_parse
from actr_parse.errors import InputError
from actr_parse.memory.store import load_memory, save_memory
from actr_parse.trees.node import from_nltk, to_text

HERE = Path(__file__).parent
STORED = HERE / "version-1.memory"  # every later release must open this file: never remake it


def rewritten(folder, member, change):
    path = folder / "changed.memory"
    with zipfile.ZipFile(STORED) as old, zipfile.ZipFile(path, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name == member else old.read(name))
    return path


def with_header(folder, **changes):
    return rewritten(folder, "header.json", lambda text: json.dumps(json.loads(text) | changes))


def with_array(folder, member, change):
    def edit(content):
        stream = io.BytesIO()
        np.save(stream, change(np.load(io.BytesIO(content))))
        return stream.getvalue()

    return rewritten(folder, member, edit)


def test_a_file_of_version_1_opens_and_parses():
    (tree,) = actr_parse.parse("The cat barked.", memory=STORED)
    assert to_text(from_nltk(tree)) == "(ROOT (S (NP (DT The) (NN cat)) (VP (VBD barked)) (. .)))"


def test_a_saved_memory_comes_back_the_same(tmp_path):
    made = replace(actr_parse.harvest(HERE / "small.mrg"), arrays={"extra": np.arange(3.0)})
    save_memory(made, tmp_path / "a.memory")
    for loaded in load_memory(tmp_path / "a.memory"), pickle.loads(pickle.dumps(made)):
        assert (loaded.sha256, loaded.meta) == (made.sha256, made.meta)
        assert loaded.symbols.names == made.symbols.names
        assert loaded.arrays["extra"].tolist() == [0, 1, 2]
        assert (loaded.provenance.trees, loaded.provenance.words) == (6, 39)
        for name, table in made.tables.items():
            for part, value in vars(table).items():
                assert np.array_equal(getattr(loaded.tables[name], part), value)


def test_a_changed_copy_does_not_pass_for_the_file():
    stored = load_memory(STORED)
    assert replace(stored, meta={**stored.meta, "beam": 2}).sha256 != stored.sha256


def test_truncated_files_are_refused(tmp_path):
    content = STORED.read_bytes()
    for length in (0, 3, len(content) // 2, len(content) - 1):
        (tmp_path / "cut.memory").write_bytes(content[:length])
        with pytest.raises(InputError, match=r"cut\.memory: damaged"):
            load_memory(tmp_path / "cut.memory")


def test_a_changed_byte_is_refused_or_harmless(tmp_path):
    content, whole, refused = STORED.read_bytes(), load_memory(STORED), 0
    for place in range(0, len(content), 13):
        damaged = bytearray(content)
        damaged[place] ^= 0x55
        (tmp_path / "bad.memory").write_bytes(damaged)
        try:
            assert replace(load_memory(tmp_path / "bad.memory")).packed == replace(whole).packed
        except InputError:
            refused += 1
    assert refused > len(content) / 13 / 2


def test_a_newer_version_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"version 9.*Upgrade"):
        load_memory(with_header(tmp_path, version=9))


@pytest.mark.parametrize(
    ("member", "change"),
    [
        ("tables/steps/values.npy", lambda values: values - 1),
        ("tables/steps/outcomes.npy", lambda outcomes: outcomes + 500),
        ("tables/words/counts.npy", lambda counts: counts[1:]),
        ("fingerprints.npy", lambda prints: prints.astype(object)),
    ],
)
def test_parts_that_do_not_fit_are_refused(tmp_path, member, change):
    with pytest.raises(InputError, match="damaged"):
        load_memory(with_array(tmp_path, member, change))


@pytest.mark.parametrize("changes", [{"meta": {}}, {"system": "top-down"}])
def test_a_memory_that_its_parser_cannot_use_is_refused(tmp_path, changes):
    with pytest.raises(InputError, match=r"not a whole|no transition system"):
        actr_parse.parse("Dogs bark.", memory=with_header(tmp_path, **changes))


def test_a_misspelt_name_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean 'paper'"):
        load_memory("papr")


@pytest.mark.parametrize(("name", "preset"), [("paper", "paper"), ("shift-reduce", "learned")])
def test_bundled_memories_are_the_samples_training_split(corpora, name, preset):
    bundled, made = load_memory(name), actr_parse.harvest("ptb-sample:train", preset=preset)
    assert (bundled.meta, bundled.provenance.hashes) == (made.meta, made.provenance.hashes)
    for table in "steps", "words":
        for part in "values", "outcomes", "counts", "weights":
            assert np.array_equal(*(getattr(m.tables[table], part) for m in (bundled, made)))
