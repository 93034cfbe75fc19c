"""Posteriors, against grids and known parameters."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats

import actr_parse
from actr_parse import fit, load_model
from actr_parse.data.stimuli import load_text
from actr_parse.fitting import emulation, nuts, quick
from actr_parse.fitting.modes import find_modes
from actr_parse.fitting.nuts import sample_nuts
from actr_parse.fitting.observations import DataSet
from actr_parse.fitting.predictive import leave_one_out
from actr_parse.fitting.problem import Problem
from actr_parse.fitting.sampling import SamplerSettings, Standard, diagnostics
from actr_parse.reading.task import NeedsSimulation, Task, prepare

ITEMS = Path(__file__).parents[2] / "experiments" / "model_written_attraction.csv"


def moments(grid, log_density):
    weights = np.exp(log_density - log_density.max())
    mean = np.average(grid, weights=weights)
    return mean, np.sqrt(np.average((grid - mean) ** 2, weights=weights))


def assert_agrees(fitted, name, mean, sd, slack):
    assert fitted.parameters.loc[name, "mean"] == pytest.approx(mean, abs=slack * sd)
    assert fitted.parameters.loc[name, "sd"] == pytest.approx(sd, rel=slack)


def test_nuts_agrees_with_a_grid(task, means):
    fitted = fit(means, "paper")
    factor, exponent = (g.ravel() for g in np.mgrid[0.01:0.09:120j, 0.01:0.4:120j])
    ms = np.array([task.schedule().predict(theta) for theta in zip(factor, exponent, strict=True)])
    log_density = (
        stats.norm.logpdf(means.observations["rt"], ms, 20).sum(axis=1)
        + stats.gamma.logpdf(factor, 2, scale=1 / 10)
        + stats.gamma.logpdf(exponent, 2, scale=1 / 4)
    )
    assert fitted.converged and fitted.summary["agreement_ms"] < 0.5
    assert_agrees(fitted, "latency_factor", *moments(factor, log_density), 0.12)
    assert_agrees(fitted, "latency_exponent", *moments(exponent, log_density), 0.12)


def test_a_run_with_too_few_draws_keeps_them_and_adds_new_ones(task, means, monkeypatch):
    problem = Problem([DataSet.of(task, means)])
    modes = find_modes(problem, np.random.default_rng(0), True)
    monkeypatch.setattr(nuts, "_attempts", lambda *_: [nuts._Attempt(500, 300, 0.95)])
    short = sample_nuts(problem, modes, SamplerSettings(draws=500))
    ess = diagnostics(short.values)[1].min()
    monkeypatch.setattr(nuts, "STRICT", Standard(r_hat=1.05, ess=1.1 * ess))
    monkeypatch.setattr(nuts, "HALFWAY", Standard(r_hat=1.05, ess=0.9 * ess))
    first, second = np.split(sample_nuts(problem, modes, SamplerSettings()).values, 2, axis=1)
    assert np.array_equal(first, short.values)
    assert not np.isin(second, first).any()
    assert second.mean(axis=(0, 1)) == pytest.approx(first.mean(axis=(0, 1)), rel=0.1)


def test_known_parameters_fall_in_their_intervals_16_times_in_20(task, truth, timed):
    ms, inside = task.simulate(truth), np.zeros(2)
    for seed in range(20):
        rng = np.random.default_rng(seed)
        problem = Problem([DataSet.of(task, timed(task, rng.normal(ms, 20)))])
        settings = SamplerSettings(draws=200, tune=100, chains=2, seed=seed)
        draws = sample_nuts(problem, find_modes(problem, rng, True), settings).thinned(400)
        low, high = np.percentile(draws, [2.5, 97.5], axis=0)
        inside += (low < list(truth.values())) & (high > list(truth.values()))
    assert inside.min() >= 16


def test_a_hierarchical_fit_recovers_readers_and_their_spread(task, truth, timed):
    rng, readers = np.random.default_rng(3), 24
    factors, slowness = np.exp(rng.normal(0, [[0.4], [0.25]], (2, readers)))
    schedule = task.schedule()
    ms = [
        1.3 * slow * schedule.predict([truth["latency_factor"] * factor, truth["latency_exponent"]])
        for factor, slow in zip(factors, slowness, strict=True)
    ]
    rt = np.ravel(ms) * rng.lognormal(-0.005, 0.1, np.size(ms))
    fitted = fit(timed(task, rt, subject=np.repeat(np.arange(readers), len(task.words))), "paper")
    assert fitted.converged
    known = truth | {"slowness": 1.3 * slowness.mean(), "sigma_log": 0.1}
    for name, value in (
        known | {"reader_sd_latency_factor": 0.4, "reader_sd_slowness": 0.25}
    ).items():
        assert (
            abs(fitted.parameters.loc[name, "mean"] - value) < 3 * fitted.parameters.loc[name, "sd"]
        )
    estimated = fitted.posterior["posterior"]["reader_slowness"].mean(("chain", "draw"))
    assert np.corrcoef(estimated, slowness)[0, 1] > 0.95
    assert fitted.predictions["predicted_ms"].mean() == pytest.approx(rt.mean(), rel=0.02)
    checks = fitted.checks
    assert checks["observed"].between(checks["posterior_low"], checks["posterior_high"]).all()


def test_a_posterior_with_two_peaks_is_not_passed_off_as_one(task, truth, timed):
    model = task.model.extend(
        parameters={name: {"value": value} for name, value in truth.items()}
        | {"root": {"value": 0.3, "prior": {"distribution": "Normal", "mu": 0, "sigma": 0.4}}},
        timing={"key": "key_press + root * root"},
    )
    fitted = fit(timed(task, task.simulate(truth) + 90), model, draws=200)
    assert not fitted.converged
    assert any("2 peaks" in problem for problem in fitted.summary["problems"])
    assert sorted(fitted.draws["root"].mean(axis=1)) == pytest.approx(
        [-0.3, -0.3, 0.3, 0.3], abs=0.02
    )


def test_cross_validation_predicts_each_item_from_the_mode_without_it(task, means):
    rt, schedule = means.observations["rt"].to_numpy(), task.schedule()
    expected = np.empty(len(rt))
    for held in (task.words["item"].to_numpy() == item for item in task.words["item"].unique()):

        def depth(logs, held=held):
            errors = (rt - schedule.predict(np.exp(logs)))[~held]
            return (errors**2).sum() / (2 * 20**2) - 2 * logs.sum() + np.exp(logs) @ [10, 4]

        mode = optimize.minimize(depth, [-3, -1.5], method="Nelder-Mead", tol=1e-8).x
        expected[held] = schedule.predict(np.exp(mode))[held]
    assert quick.cross_validated_ms(task, means) == pytest.approx(expected, abs=0.1)
    fitted = fit(means, "paper", cross_validate=True, draws=50)
    assert fitted.predictions["predicted_ms"].to_numpy() == pytest.approx(expected, abs=0.1)


def test_many_items_share_ten_folds(timed):
    task = prepare(load_text(["Prices fell."] * 23), "paper")
    folds = [fold[""] for fold in quick.folds([DataSet.of(task, timed(task, np.full(46, 300)))])]
    assert len(folds) == 10 and sorted(np.concatenate(folds)) == list(range(23))


def test_the_race_models_posterior_agrees_with_a_grid_of_pyactr_runs(timed):
    fixed = {"latency_factor": {"value": 0.05}, "latency_exponent": {"value": 0.3}}
    model = load_model("race").extend(parameters=fixed)
    task = prepare(load_text("Unusual hippopotamus agreements fell."), model)
    rt = np.random.default_rng(0).normal(task.simulate({"letter_time": 0.009}), 20)
    grid = np.linspace(0.002, 0.016, 60)
    log_density = stats.gamma.logpdf(grid, 4, scale=1 / 500) + [
        stats.norm.logpdf(rt, task.simulate({"letter_time": time}), 20).sum() for time in grid
    ]
    fitted = fit(timed(task, rt), model, jobs=1)
    assert_agrees(fitted, "letter_time", *moments(grid, log_density), 0.25)
    assert "'parse by sound'" in fitted.summary["notes"][0]


def test_noise_is_recovered_from_an_experiments_trials(monkeypatch):
    monkeypatch.setattr(emulation, "WORDS_PER_ROUND", 500_000)
    truth = {"latency_factor": 0.3, "instantaneous_noise": 0.35}
    items = pd.read_csv(ITEMS).query("item <= 2")
    model = load_model("lv05").with_values(truth)
    trials = actr_parse.experiment(items, model, runs=1, readers=200, seed=9).trials
    trials["rt"] *= np.random.default_rng(0).lognormal(0, 0.05, len(trials))
    fitted = fit(trials.drop(columns="list").assign(subject=1), "lv05", free=list(truth))
    assert fitted.converged and "Monte Carlo error" in fitted.summary["notes"][0]
    for name, value in truth.items():
        mean, sd = fitted.parameters.loc[name, ["mean", "sd"]]
        assert abs(mean - value) < 3 * sd < 0.3 * value


def test_a_simulated_fit_survives_priors_that_reach_impossible_times(timed):
    wide = {"distribution": "LogNormal", "mu": -5, "sigma": 15}
    model = load_model("race").with_parameter("latency_factor", value=0.01, prior=wide)
    model = model.with_parameter("latency_exponent", value=0.2)
    task = prepare(load_text("Prices fell."), model)
    fitted = fit(timed(task, [350, 360]), model, chains=2, draws=10, tune=10, jobs=1)
    assert np.isnan(fitted.replicates["prior"]).any()
    assert np.isfinite(fitted.predictions["predicted_ms"]).all() and not fitted.converged
    assert "letter_time" in fitted._repr_html_()


def test_a_mismatch_at_the_posterior_discards_the_fast_fit(timed, monkeypatch):
    answers = iter([0.0])

    def check(self, settings):
        for answer in answers:
            return answer
        raise NeedsSimulation("rule 'late' depends on the parameters")

    monkeypatch.setattr(Task, "check", check)
    task = prepare(load_text(["Prices fell.", "Shares rose."]), "paper")
    times = timed(task, [350, 360, 340, 370, 500, 520, 480, 510], subject=np.repeat([0, 1], 4))
    fitted = fit(times, "paper", chains=2, draws=100, tune=100, jobs=1)
    assert "simulated runs" in fitted.summary["method"] and "'late'" in fitted.summary["notes"][0]
    slowness = pd.Series(fitted.posterior["posterior"]["reader_slowness"].mean(("chain", "draw")))
    assert slowness[1] / slowness[0] == pytest.approx(502 / 355, rel=0.1)
    assert fitted.predictions["predicted_ms"].to_numpy() == pytest.approx(430, rel=0.15)


@pytest.mark.parametrize("draws", [20, 1000])
def test_loo_takes_few_draws_and_times_that_no_parameter_moves(draws):
    varying = np.random.default_rng(0).normal(-5, 0.1, draws)
    stuck = np.where(np.arange(draws) % 2, -6.0, -5.0)
    elpd, pareto_k = leave_one_out(np.column_stack([np.full(draws, -4.0), stuck, varying]), 1.0)
    harmonic = [-4, -np.log(np.exp([5, 6]).mean()), -np.log(np.exp(-varying).mean())]
    assert elpd == pytest.approx(harmonic, abs=1e-3)
    assert (pareto_k > 0.7).tolist() == [False, True, draws == 20]
