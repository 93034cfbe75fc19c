"""`fit`, `load_fit` and `compare-fits`, as users meet them."""

import json
import shutil
from importlib.metadata import version
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from actr_parse import InputError, compare_fits, fit, garden_path, load_fit, read
from actr_parse.fitting import nuts
from actr_parse.fitting.libraries import az, quietly
from actr_parse.fitting.sampling import SamplerSettings

SAMPLES = Path(__file__).parents[1] / "samples"


@pytest.fixture(scope="module")
def table(task, means):
    words = task.words[["item", "zone", "word"]]
    return words.assign(rt=means.observations["rt"] + 120 * words["word"].str.endswith((".", ",")))


@pytest.fixture(scope="module")
def saved(table, tmp_path_factory):
    folder = tmp_path_factory.mktemp("fit")
    return fit(table, "paper", out=folder), folder


@pytest.fixture(scope="module")
def unconverged(task, table):
    """It also estimates the residual SD, which `saved` fixes."""
    model = task.model.extend(likelihood={"sigma_ms": {"remove": True}})
    return fit(table, model, draws=10, tune=10, items="2,3,1,4")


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
        ("summary.json", lambda old: old.replace(b'version": 1', b'version": 9'), "Upgrade"),
    ],
)
def test_a_damaged_or_newer_fit_is_refused(saved, tmp_path, name, change, cause):
    folder = shutil.copytree(saved[1], tmp_path / "fit")
    (folder / name).write_bytes(change((folder / name).read_bytes()))
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        load_fit(folder)


def test_the_summary_has_what_a_methods_section_needs(saved):
    summary = json.loads((saved[1] / "summary.json").read_text())
    assert summary["command"] == f"actr_parse.fit(<DataFrame>, 'paper', out={str(saved[1])!r})"
    assert summary["items"] == [1, 2, 3, 4]
    assert summary["versions"]["wordfreq"] == version("wordfreq")
    found, draws = summary["parameters"]["latency_factor"], saved[0].draws["latency_factor"]
    assert found["mcse_mean"] == pytest.approx(found["sd"] / found["ess_bulk"] ** 0.5, rel=0.2)
    with quietly():
        tails = [
            az.ess(1.0 * (draws <= np.quantile(draws, p)), method="mean") for p in (0.05, 0.95)
        ]
    assert found["ess_tail"] == pytest.approx(min(tails), rel=0.02)


def test_arviz_draws_predictive_checks_of_new_and_old_fits(saved, table):
    old = load_fit(SAMPLES.parent / "system" / "formats" / "fit-1")
    plot = getattr(az, "plot_ppc", None) or az.plot_ppc_dist
    with quietly():
        stored = az.from_netcdf(saved[1] / "posterior.nc")
        for data in (stored, load_fit(saved[1]).posterior, old.posterior):
            plot(data)
    plt.close("all")
    drawn = stored["posterior_predictive"]["rt"].to_numpy()[0]
    assert drawn.shape == (100, len(table))
    assert drawn.mean(axis=0) == pytest.approx(saved[0].predictions["predicted_ms"], abs=10)
    assert drawn.std(axis=0).mean() == pytest.approx(20, rel=0.2)


def test_an_unconverged_fit_is_kept_beside_a_converged_one(saved, unconverged, tmp_path, capsys):
    out = shutil.copytree(saved[1], tmp_path / "fit")
    before = {path: path.read_bytes() for path in out.rglob("*.*")}
    beside = unconverged.save(out)
    assert beside == out / "not-converged" and not load_fit(beside).converged
    assert before == {path: path.read_bytes() for path in before}
    assert f"stays in {out}" in (said := capsys.readouterr().err) and str(beside) in said
    assert "did not converge" in (beside / "report.html").read_text(encoding="utf-8")
    assert "did not converge" not in (out / "report.html").read_text(encoding="utf-8")


def test_what_is_made_from_an_unconverged_fit_says_so(saved, unconverged):
    pair = {"pair": 1, "condition": ["ambiguous", "control"], "critical": 2}
    items = pd.DataFrame(pair | {"sentence": ["Dogs bark.", "Cats bark."]})
    for params in (saved[0], unconverged):
        paths = garden_path(items, params=params, jobs=1)
        for shown in (repr(paths), paths._repr_html_()):
            assert ("did not converge" in shown) != params.converged


def test_a_fixed_and_an_estimated_sigma_are_not_ranked_in_silence(
    saved, unconverged, tmp_path, capsys
):
    ranking = compare_fits({"fixed": saved[0], "free": unconverged}, out=tmp_path)
    assert ranking["likelihood"].nunique() == 2
    for said in (capsys.readouterr().err, (tmp_path / "report.html").read_text(encoding="utf-8")):
        assert "differ in their likelihood" in said and "free did not converge" in said
    compare_fits(saved[0], saved[0])
    assert "likelihood" not in capsys.readouterr().err


@pytest.mark.parametrize(
    ("draws", "lengths"),
    [
        (None, [1000, 2000, 5000]),
        (3000, [3000, 3000, 5000]),
        (500, [500, 500, 500]),
        (100, [100]),
    ],
)
def test_asking_for_draws_keeps_the_retries(draws, lengths):
    attempts = nuts._as_asked(nuts._attempts(1, True), SamplerSettings(draws))
    assert [attempt.draws for attempt in attempts] == lengths


def test_a_fit_with_draws_is_tried_again(table, monkeypatch):
    steps, run = [], nuts._run

    def failing_once(problem, modes, settings, attempt):
        steps.append(attempt.accept)
        return run(
            problem, modes, settings, attempt._replace(draws=10) if not steps[1:] else attempt
        )

    monkeypatch.setattr(nuts, "_run", failing_once)
    assert fit(table, "paper", draws=1200).converged and steps == [0.95, 0.99]


def test_eye_tracking_times_are_refused(cli, tmp_path):
    ended = cli("fit", SAMPLES / "reported" / "ia-skip.tsv", "--out", tmp_path / "fit")
    assert ended.status == 2 and "eye-tracking" in ended.err and "compare" in ended.err
    assert not (tmp_path / "fit").exists()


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
    assert summary["command"].startswith(f"actr-parse fit {tmp_path}/trials.csv --column subject=")
    assert not any(b"secret" in path.read_bytes() for path in out.rglob("*.*"))


@pytest.mark.parametrize(
    ("name", "options", "status"),
    [("ibex-results.txt", [], 0), ("pcibex-results.txt", ["--draws", 20, "--tune", 20], 3)],
)
def test_an_ibex_export_goes_to_a_report(name, options, status, cli, tmp_path):
    free = ["--free", "latency_factor,pace"]
    result = cli("fit", SAMPLES / name, *free, *options, "--out", tmp_path)
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert result.status == status and (summary["observations"], summary["readers"]) == (48, 3)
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
