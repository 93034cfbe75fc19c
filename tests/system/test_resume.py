"""What is saved of a job, when it is used again, and when it is not."""

import math
import os
import pickle
from collections import Counter
from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import actr_parse
from actr_parse.jobs import PortableFile, codec, long_job, resume, run_parts
from actr_parse.parsing.records import Parsed
from actr_parse.trees.node import Node, to_text

CALLS = []


def times(factor, part):
    CALLS.append(part)
    return factor * part


def run(parts, factor=2):
    CALLS.clear()
    return run_parts(partial(times, factor), parts, 1, "Multiplying")


@pytest.fixture
def stopped(monkeypatch, parts_folder):
    """The files of a job of three parts that failed afterwards."""
    monkeypatch.setattr(resume, "SAVE_AFTER_S", 0)
    with pytest.raises(KeyboardInterrupt), long_job():
        run([1, 2, 3])
        raise KeyboardInterrupt
    return sorted(parts_folder.glob("*/*"))


def test_a_short_job_writes_nothing(parts_folder):
    with long_job():
        assert run([1, 2, 3]) == [2, 4, 6]
        assert not parts_folder.parent.exists()


def test_only_missing_parts_are_done_and_success_clears_up(stopped, parts_folder):
    assert len(stopped) == 3
    assert run([3, 4, 1, 2]) == [6, 8, 2, 4]
    assert CALLS == [4]
    assert not any(parts_folder.iterdir())


def test_other_settings_or_code_start_afresh(stopped, monkeypatch):
    assert run([1, 2, 3], factor=3) == [3, 6, 9]
    monkeypatch.setattr(resume, "code_version", lambda: "a later release")
    run([1, 2, 3])
    assert CALLS == [1, 2, 3]
    assert all(path.exists() for path in stopped)


def test_damaged_newer_and_pickled_parts_are_done_again(stopped, monkeypatch):
    stopped[0].write_bytes(stopped[0].read_bytes()[:-20])
    stopped[1].write_bytes(pickle.dumps(99))
    with monkeypatch.context() as later:
        later.setattr(codec, "VERSION", codec.VERSION + 1)
        codec.write(99, stopped[2])
    assert run([1, 2, 3]) == [2, 4, 6]
    assert CALLS == [1, 2, 3]


def test_abandoned_parts_are_removed_in_the_end(stopped):
    os.utime(stopped[0], (0, 0))
    run([7, 8])
    assert [path.exists() for path in stopped] == [False, True, True]


def test_a_cache_that_cannot_be_written_does_not_stop_the_job(parts_folder, monkeypatch, capsys):
    monkeypatch.setattr(resume, "SAVE_AFTER_S", 0)
    parts_folder.parent.write_text("a file, where a folder should be")
    assert run([1, 2, 3]) == [2, 4, 6]
    assert capsys.readouterr().err.count("could not be resumed") == 1


def test_a_resumed_evaluation_claims_no_speed(cases, cli, monkeypatch):
    monkeypatch.setattr(resume, "SAVE_AFTER_S", 0)
    with pytest.raises(KeyboardInterrupt), long_job():
        assert actr_parse.evaluate(cases.folder / "trees.mrg")["words_per_second"] > 0
        raise KeyboardInterrupt
    with long_job():
        assert actr_parse.evaluate(cases.folder / "trees.mrg")["words_per_second"] is None
        assert cli("evaluate", cases.folder / "trees.mrg").status == 0


def test_a_file_travels_and_is_known_by_its_contents(tmp_path):
    file = PortableFile(tmp_path / "parser")
    file.path.write_bytes(b"one")
    sent, before = pickle.dumps(file), resume.digest(file)
    file.path.write_bytes(b"two")
    assert resume.digest(file) != before
    file.path.unlink()
    assert pickle.loads(sent).path.read_bytes() == b"one"


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    path = tmp_path_factory.mktemp("codec") / "part.npz"
    return lambda value: codec.write(value, path) or codec.read(path)


plain = st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.binary()


@given(
    st.recursive(
        plain,
        lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(plain, inner),
        max_leaves=8,
    )
)
def test_plain_values_come_back(stored, value):
    assert repr(stored(value)) == repr(value)


def test_tables_arrays_and_deep_trees_come_back(stored):
    columns = {"x": [0.1, math.nan], "tag": ["NN", None], "ok": [True, False], "any": [1, "a"]}
    table = pd.DataFrame(columns, index=[5, 3]).assign(n=np.int32(7))
    for frame in (table, table.iloc[:0]):
        pd.testing.assert_frame_equal(stored(frame), frame, check_exact=True)
    others = [np.arange(4, dtype=np.uint8), np.float32(0.1), Counter({("a", True): 2}), {1}]
    assert repr(stored(others)) == repr(others)
    tree = Node("NN", (), "dog")
    for _ in range(3000):
        tree = Node("NP", (tree,))
    back = stored(Parsed(tree, True))
    assert to_text(back.tree) == to_text(tree) and back.failed


def test_a_file_can_name_only_the_packages_records():
    with pytest.raises(ValueError, match="not one of"):
        codec._record("pathlib", "Path", "x")
