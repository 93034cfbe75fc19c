"""A model means the same wherever its file lies, and has intervals only from its own fit."""

import shutil
import zipfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

import actr_parse
from actr_parse import InputError, load_model
from actr_parse.commands.read import reading_task
from actr_parse.files import bundled
from actr_parse.memory.store import bundled_memories, load_memory

WORDS = pd.DataFrame({"item": 1, "word": ["The", "dog", "barked."], "surprisal": [3, 9, 12]})
READER = (bundled("models") / "reader.toml").read_text(encoding="utf-8")
FIT = Path(__file__).parents[1] / "system" / "formats" / "fit-1"


def saved(path, text):
    path.parent.mkdir(exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def fit_of(model, converged=True):
    memory = {"name": "paper", "sha256": load_memory("paper").sha256}
    draws = {"latency_factor": np.array([0.01, 0.02])}
    summary = {"converged": converged, "memory": memory}
    return SimpleNamespace(model=model, draws=draws, summary=summary)


@pytest.mark.parametrize("name", ["reader", "reader-surprisal"])
def test_a_bundled_model_holds_the_means_of_its_posterior(name):
    model = load_model(name)
    means = model.draws[list(model.free)].mean().to_dict()
    assert {key: model.values()[key] for key in means} == pytest.approx(means, rel=1e-8)


@pytest.mark.parametrize("name", ["reader", "reader-surprisal"])
def test_a_copy_gives_the_same_times_and_intervals(tmp_path, name):
    expected = actr_parse.read(WORDS, name)
    assert "predicted_ms_low" in expected
    copies = (
        shutil.copy(bundled("models") / f"{name}.toml", tmp_path / "mine.toml"),
        saved(tmp_path / "whole.toml", load_model(name).to_toml()),
        saved(tmp_path / "child.toml", f'extends = "{name}"\nabout = "Mine."'),
    )
    for copy in copies:
        pd.testing.assert_frame_equal(actr_parse.read(WORDS, copy), expected)


@pytest.mark.parametrize(
    "text",
    [
        READER.replace("value = 1.5", "value = 2"),
        READER.replace("[parameters.priming]", "[parameters.priming]\nvalue = 1"),
        READER.replace("\nspillover = ", "\nspillover = 1"),
        'extends = "reader"\noff = ["lexical"]',
        'extends = "reader"\nparser.beam = 3',
        'extends = "reader"\nrules."press key".duration = 0',
    ],
    ids=range(6),
)
def test_a_changed_model_has_no_intervals(tmp_path, capsys, text):
    assert "predicted_ms_low" not in actr_parse.read(WORDS, saved(tmp_path / "reader.toml", text))
    assert capsys.readouterr().err.count("so there are no intervals") == 1


def test_a_value_beside_a_prior_comes_before_the_fitted_one(tmp_path):
    text = READER.replace("[parameters.priming]", "[parameters.priming]\nvalue = 1")
    values = load_model(saved(tmp_path / "mine.toml", text)).values()
    assert values == load_model("reader").values() | {"priming": 1}


def test_another_memory_has_no_intervals_and_a_copy_of_the_same_has(tmp_path, capsys):
    other = shutil.copy(bundled_memories()["english"], tmp_path / "other.memory")
    with zipfile.ZipFile(other, "a") as archive:
        archive.comment = b"harvested again"
    assert "predicted_ms_low" not in actr_parse.read(WORDS, "reader", other)
    assert "not the parser that these parameters were fitted with" in capsys.readouterr().err
    copy = shutil.copy(bundled_memories()["english"], tmp_path / "copy.memory")
    assert "predicted_ms_low" in actr_parse.read(WORDS, "reader", copy)


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ({}, True),
        ({"model": "paper"}, True),
        ({"model": "wrap-up"}, False),
        ({"memory": "shift-reduce"}, False),
        ({"off": ["lexical"]}, False),
    ],
)
def test_a_fit_lends_its_values_freely_and_its_intervals_only_to_its_own(options, kept):
    task = reading_task(WORDS, params=FIT, **options)
    assert task.model.values()["latency_factor"] == pytest.approx(0.03923825585933911)
    assert (task.draws is not None) == kept


def test_practice_describes_the_reader_and_keeps_the_intervals():
    assert "predicted_ms_low" in actr_parse.read(WORDS, "reader", practice=0)


def test_values_from_an_unconverged_fit_say_so_wherever_they_go(tmp_path, capsys):
    assert reading_task(WORDS, params=fit_of(load_model("paper"))).model.converged
    model = reading_task(WORDS, "wrap-up", params=fit_of(load_model("paper"), False)).model
    assert not model.converged
    assert not reading_task(WORDS, saved(tmp_path / "m.toml", model.to_toml())).model.converged
    assert capsys.readouterr().err.count("did not converge") == 2


def test_a_stored_fit_opens_with_settings_that_do_nothing():
    idle = fit_of(load_model("paper").extend(pyactr={"motor_prepared": False}))
    words = actr_parse.read(WORDS, params=idle)
    assert words["predicted_ms"].equals(actr_parse.read(WORDS, "paper")["predicted_ms"])
    with pytest.raises(InputError, match="practice would change nothing"):
        actr_parse.read(WORDS, params=idle, practice=10)


def test_no_file_nearby_takes_the_place_of_what_a_model_names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("paper", "paper.toml", "own.memory", "models/paper", "models/paper.toml"):
        saved(tmp_path / name, "not what it seems")
    named = saved(tmp_path / "models/a.toml", 'extends = "paper"\nmemory = "paper"')
    assert load_model(named).file == load_model("paper").file
    beside = saved(tmp_path / "models/b.toml", 'extends = "a.toml"\nmemory = "own.memory"')
    (tmp_path / "link.toml").symlink_to(beside)
    for path in (beside, "link.toml"):
        assert load_model(path).memory == str((tmp_path / "models/own.memory").resolve())
