"""`fit`, `load_fit` and `compare-fits`, as users meet them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from actr_parse import InputError, compare_fits, fit, load_fit, read
from actr_parse.fitting.libraries import az, quietly

SAMPLES = Path(__file__).parents[1] / "samples"


@pytest.fixture(scope="module")
def table(task, means):
    words = task.words[["item", "zone", "word"]]
    return words.assign(rt=means.observations["rt"] + 120 * words["word"].str.endswith((".", ",")))


@pytest.fixture(scope="module")
def saved(table, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fit")
    return fit(table, "paper", out=folder), folder


def test_a_saved_fit_reloads_and_predicts(saved, table):
    fitted, folder = saved
    loaded = load_fit(folder)
    pd.testing.assert_frame_equal(loaded.predictions, fitted.predictions)
    pd.testing.assert_frame_equal(loaded.parameters, fitted.parameters)
    pd.testing.assert_frame_equal(loaded.checks, fitted.checks)
    assert "latency_factor" in loaded._repr_html_()
    with quietly():
        draws = az.from_netcdf(folder / "posterior.nc")["posterior"]["latency_factor"]
    assert draws.mean() == pytest.approx(loaded.model.values()["latency_factor"])
    assert len(pd.read_csv(folder / "draws.csv")) == 200
    predictions = pd.read_csv(folder / "predictions.csv")
    assert predictions["observed_ms"].to_numpy() == pytest.approx(table["rt"], abs=1e-3)
    again = read(table[["item", "zone", "word"]], params=folder)
    assert again["predicted_ms"].to_numpy() == pytest.approx(predictions["predicted_ms"], rel=0.01)


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("posterior.nc", lambda old: old[: len(old) // 2], "damaged"),
        ("summary.json", lambda old: old[:100], "damaged"),
        ("summary.json", lambda old: old.replace(b'version": 1', b'version": 2'), "Upgrade"),
    ],
)
def test_a_damaged_or_newer_fit_is_refused(saved, tmp_path, name, change, cause):
    folder = shutil.copytree(saved[1], tmp_path / "fit")
    (folder / name).write_bytes(change((folder / name).read_bytes()))
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        load_fit(folder)


def test_the_seed_decides_the_draws_and_the_cores_do_not(table, monkeypatch):
    monkeypatch.setattr("actr_parse.fitting.nuts.THREADED_OPERATIONS", 0)
    one, two, other = (
        fit(table, "paper", draws=20, tune=20, seed=seed, jobs=jobs).draws["latency_factor"]
        for seed, jobs in [(1, 1), (1, 2), (2, 1)]
    )
    assert np.array_equal(one, two) and not np.array_equal(one, other)
    assert len({chain.tobytes() for chain in one}) == 4


def test_loo_prefers_the_model_that_made_the_data_as_arviz_does(saved, table, cli):
    base, wrap_up = saved[0], fit(table, "wrap-up")
    ranking = compare_fits(saved[1], wrap_up)
    assert list(ranking["model"]) == ["wrap-up", "paper"]
    with quietly():
        theirs = az.compare({"paper": base.posterior, "wrap-up": wrap_up.posterior})
    assert ranking["elpd_diff"][1] == pytest.approx(abs(theirs["elpd_diff"]["paper"]), rel=0.05)
    assert ranking["dse"][1] == pytest.approx(theirs["dse"]["paper"], rel=0.05)
    assert cli("compare-fits", saved[1], saved[1]).out.startswith("fit,model,elpd")


def test_fits_of_different_observations_are_not_compared(saved, table):
    other = fit(table.assign(rt=table["rt"][::-1].to_numpy()), "paper", draws=20, tune=20)
    with pytest.raises(InputError, match="different observations"):
        compare_fits(saved[0], other)


def test_an_unconverged_fit_says_so_and_keeps_identifiers_out(table, cli, tmp_path):
    trials = pd.concat(table.assign(who=f"secret{n}", rt=table["rt"] + 30 * n) for n in range(3))
    trials.to_csv(tmp_path / "trials.csv", index=False)
    out = tmp_path / "fit"
    options = ["--column", "subject=who", "--draws", 10, "--tune", 10, "--model", "paper"]
    result = cli("fit", tmp_path / "trials.csv", *options, "--out", out)
    summary = json.loads((out / "summary.json").read_text())
    assert result.status == 3 and "NOT CONVERGED" in result.out
    assert not summary["converged"] and summary["problems"] and summary["readers"] == 3
    assert "trials.csv" in summary["data"]
    assert not any(b"secret" in path.read_bytes() for path in out.rglob("*.*"))


@pytest.mark.parametrize("name", ["ibex-results.txt", "pcibex-results.txt"])
def test_an_ibex_export_goes_to_a_report(name, cli, tmp_path):
    result = cli("fit", SAMPLES / name, "--out", tmp_path)
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert result.status == 0 and (summary["observations"], summary["readers"]) == (48, 3)
    assert "reader_sd_slowness" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_the_papers_fit_converges(corpora):
    fitted = fit("natural-stories", "paper", items="1,2")
    assert fitted.converged and fitted.predictions["fitted"].sum() == fitted.summary["observations"]
    assert len(fitted.predictions) == 2063 and fitted.predictions["predicted_ms"].notna().all()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--chains", 1], "--chains must be at least 2"),
        (["--items", 1, "--cross-validate"], "at least two items"),
        (["--model", "fixed.toml"], "nothing to fit"),
    ],
)
def test_bad_requests_leave_an_earlier_fit_whole(
    saved, table, cli, tmp_path, monkeypatch, options, cause
):
    monkeypatch.chdir(tmp_path)
    fixed = "[parameters]\nlatency_factor.value = 0.1\nlatency_exponent.value = 0.1"
    Path("fixed.toml").write_text(f'extends = "paper"\n{fixed}')
    table.to_csv("means.csv", index=False)
    result = cli("fit", "means.csv", "--model", "paper", *options, "--out", saved[1])
    assert result.status == 2 and cause in result.err
    assert load_fit(saved[1]).converged


def test_a_column_from_another_table_can_drive_a_parameter(task, table, truth, tmp_path):
    cost = np.random.default_rng(0).uniform(0, 10, len(table))
    table[["item", "zone", "word"]].assign(cost=cost).to_csv(tmp_path / "cost.csv", index=False)
    model = task.model.extend(
        parameters={"unit_time": {"prior": {"distribution": "Gamma", "alpha": 2, "beta": 40}}},
        timing={"key": "key_press + unit_time * cost"},
    )
    data = table.assign(rt=task.simulate(truth) + 30 * cost)
    fitted = fit(data, model, predictors=tmp_path / "cost.csv", draws=100)
    assert fitted.model.values()["unit_time"] == pytest.approx(0.03, rel=0.1)
    assert "cost.csv" in fitted.summary["data"]
