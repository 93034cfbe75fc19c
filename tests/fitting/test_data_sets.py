"""Several data sets in one fit, and --free."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, special, stats

from actr_parse import InputError, compare_fits, fit, load_fit, load_model, read
from actr_parse.commands.data_sets import load_data_sets, with_predictors
from actr_parse.data.stimuli import load_text
from actr_parse.data.times import load_times
from actr_parse.fitting.observations import DataSet, model_to_fit
from actr_parse.fitting.priors import POOL_DEGREES, Pool
from actr_parse.fitting.problem import Problem
from actr_parse.fitting.quick import joint_mode
from actr_parse.fitting.summary import prior_overlap
from actr_parse.reading.task import prepare

MODEL = """
extends = "paper"
likelihood.sigma_ms.remove = true
likelihood.skip_sentences = 0
likelihood.skip_sentence_edges = false
timing.pace = "pace"
timing.key = "key_press + 0.3 * pause * sentence_end + 1e-7 * idle"

[parameters]
latency_exponent.value = 0.2
idle.prior = { distribution = "Gamma", alpha = 4, beta = 4 }
pace = { prior = { distribution = "Gamma", alpha = 9, beta = 9 }, varies = "data set" }
pause = { prior = { distribution = "Beta", alpha = 2, beta = 2 }, varies = "data set" }
"""
# Each data set's pace, chance of a pause, and residual SD.
TRUTH = {"stories": (0.7, 0.1, 5), "a": (1, 0.5, 10), "b": (1.2, 0.6, 20), "c": (1.5, 0.7, 15)}
SENTENCE = "The banks sold shares."


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "paced.toml"
    path.write_text(MODEL, encoding="utf-8")
    return load_model(path)


@pytest.fixture(scope="module")
def data(task, model, timed):
    """A task and its times for each data set, from pyactr."""
    rng, found = np.random.default_rng(0), {}
    for name, (pace, pause, sigma) in TRUTH.items():
        text = replace(task.text, continuous=name == "stories")
        own = type(task)(text, model, task.parser, task.parse)
        ms = own.simulate({"latency_factor": 0.05, "pace": pace, "pause": pause})
        found[name] = own, timed(own, rng.normal(ms, sigma))
    return found


@pytest.fixture(scope="module")
def joint(data, model, tmp_path_factory):
    times = {name: own for name, (_, own) in data.items()}
    return fit(times, model, cross_validate=True, jobs=1, out=tmp_path_factory.mktemp("joint"))


def pooled(centre, members, scale):
    """The hierarchy as it is usually written, with its variance integrated out by quadrature."""
    variance = stats.invgamma(POOL_DEGREES / 2, scale=POOL_DEGREES * scale**2 / 2)
    area, _ = integrate.quad(
        lambda v: variance.pdf(v) * stats.norm.pdf(members, centre, v**0.5).prod(), 0, np.inf
    )
    return np.log(area)


def test_the_joint_density_is_that_of_pyactr_runs_scored_by_scipy(data, timed):
    """`a` has trials of two readers, `b` of three, and `c` is fitted by its means over items."""
    rng, own = np.random.default_rng(1), data["a"][0]
    words, zones = len(own.words), own.words["zone"].to_numpy()
    times = {name: rows for name, (_, rows) in data.items()}
    for name, readers in {"a": 2, "b": 3}.items():
        rt = rng.lognormal(6, 0.3, readers * words)
        times[name] = timed(own, rt, subject=np.arange(readers).repeat(words))
    times["c"] = timed(own, times["c"].observations["rt"], cell=np.minimum(zones, 8))
    problem = Problem([DataSet.of(data[name][0], times[name], name) for name in data])

    def slow(point):
        x = dict(zip(problem.names, point, strict=False))
        v = {k: special.expit(at) if "pause" in k else np.exp(at) for k, at in x.items()}
        gammas = {"latency_factor": (2, 10), "idle": (4, 4), "pace": (9, 9)}
        gammas |= {"pace[stories]": (9, 9), "sigma_log[a]": (2, 5), "sigma_log[b]": (2, 5)}
        gammas |= {"sigma_ms[stories]": (2, 0.02), "sigma_ms[c]": (2, 0.02)}
        gammas |= {"reader_sd_latency_factor": (3, 8), "reader_sd_slowness": (3, 12)}
        total = sum(stats.gamma.logpdf(v[k], a, scale=1 / b) + x[k] for k, (a, b) in gammas.items())
        for p in (v["pause"], v["pause[stories]"]):
            total += stats.beta.logpdf(p, 2, 2) + np.log(p * (1 - p))
        for name, scale in {"pace": 0.3, "pause": 1}.items():
            total += pooled(x[name], [x[f"{name}[{s}]"] for s in "abc"], scale)
        effects = point[len(x) :].reshape(2, 5)
        sds = [[v["reader_sd_latency_factor"]], [v["reader_sd_slowness"]]]
        total += stats.norm.logpdf(effects, 0, sds).sum()

        def ms(name, factor=1.0):
            values = {key: v[f"{key}[{name}]"] for key in ("pace", "pause")}
            return data[name][0].simulate(values | {"latency_factor": factor * v["latency_factor"]})

        rt = {name: rows.observations["rt"] for name, rows in times.items()}
        total += stats.norm.logpdf(rt["stories"], ms("stories"), v["sigma_ms[stories]"]).sum()
        cells = times["c"].observations.assign(ms=ms("c")).groupby("cell")
        sd = np.hypot(v["sigma_ms[c]"], cells["rt"].sem())
        total += stats.norm.logpdf(cells["rt"].mean(), cells["ms"].mean(), sd).sum()
        for name, readers in {"a": np.exp(effects[:, :2]), "b": np.exp(effects[:, 2:])}.items():
            multipliers, sigma = readers.T / readers.mean(axis=1), v[f"sigma_log[{name}]"]
            means = np.concatenate([slow * ms(name, factor) for factor, slow in multipliers])
            total += stats.lognorm.logpdf(rt[name], sigma, scale=means / np.exp(sigma**2 / 2)).sum()
        return total

    density = problem.density(False, np.zeros((2, 5)))
    centres = {"latency_factor": -3, "sigma_ms": 5, "sigma_log": -1}
    middle = np.r_[[centres.get(name.split("[")[0], 0) for name in problem.names], np.zeros(10)]
    one, other = rng.normal(middle, 0.25, (2, len(middle)))
    assert density(one)[0] - density(other)[0] == pytest.approx(slow(one) - slow(other), abs=0.1)
    step = 1e-6 * rng.normal(size=len(one))
    slope = (density(one + step)[0] - density(one - step)[0]) / 2
    assert density(one)[1] @ step == pytest.approx(slope, rel=1e-4)


def test_a_pools_prior_draws_follow_its_density():
    drawn = Pool("p", ("a", "b"), True).draw(np.full(20_000, 0.3), np.random.default_rng(0))
    expected = stats.t(POOL_DEGREES, special.logit(0.3), 1)
    assert stats.kstest(special.logit(drawn[1]), expected.cdf).pvalue > 0.01


def test_shared_and_own_values_are_recovered(joint):
    assert joint.converged
    known = {"latency_factor": 0.05}
    for name, values in TRUTH.items():
        own = (f"{key}[{name}]" for key in ("pace", "pause", "sigma_ms"))
        known.update(zip(own, values, strict=True))
    found = joint.parameters.loc[list(known)]
    assert (abs(found["mean"] - list(known.values())) < 3 * found["sd"]).all()
    assert (found["sd"] < 0.15 * found["mean"]).filter(like="pace").all()
    assert joint.parameters.loc["pace", "mean"] == pytest.approx(1.2, abs=0.15)


def test_a_posterior_that_is_only_its_prior_is_named(joint):
    assert joint.summary["prior_only"] == ["idle"]
    for shown in (repr(joint), (joint.folder / "report.html").read_text(encoding="utf-8")):
        assert "more of their probability: idle." in shown
    prior, shifted = np.random.default_rng(0).normal([[0], [1]], 1, (2, 50_000))
    assert prior_overlap(prior, shifted) == pytest.approx(2 * stats.norm.cdf(-0.5), abs=0.01)


@pytest.mark.parametrize("kind", ["sentence", "passage"])
def test_sentences_get_the_pooled_mean_and_passages_the_stories_values(joint, model, kind):
    text, own = (SENTENCE, "") if kind == "sentence" else ([f"{SENTENCE} " * 50], "[stories]")
    draws = pd.DataFrame({name: joint.draws[name + own].ravel() for name in ("pace", "pause")})
    draws["latency_factor"] = joint.draws["latency_factor"].ravel()
    task = prepare(load_text(text), model)
    for source in ({"params": joint}, {"params": joint.folder}):
        words = read(text, jobs=1, **source)
        assert words["predicted_ms"].to_numpy() == pytest.approx(
            task.simulate(draws.mean().to_dict()), abs=0.5
        )
        # The pooled mean is known far less well than the stories' pace.
        width = (words["predicted_ms_high"] - words["predicted_ms_low"]).median()
        assert width > 150 if kind == "sentence" else width < 40
    for source in ({"model": joint.folder / "model.toml"}, {"model": model, "params": joint}):
        assert read(text, jobs=1, **source)["predicted_ms"].equals(words["predicted_ms"])


def test_the_fitted_table_holds_passages_values_and_holding_keeps_them(model):
    values = {"values": {"pace": 1.2}, "passage_values": {"pace": 0.7}}
    fitted = model.extend(fitted={"model_sha256": "", "memory_sha256": ""} | values)
    for own in (fitted, fitted.with_free(["idle"])):
        assert (own.values()["pace"], own.passage_values) == (1.2, {"pace": 0.7})
    assert fitted.with_parameter("pace", value=2).passage_values == {}
    assert fitted.file.sha256 != fitted.with_values({"pace": 1.2}).file.sha256


def test_a_saved_joint_fit_has_each_data_sets_results(joint, data):
    loaded = load_fit(joint.folder)
    summary = json.loads((joint.folder / "summary.json").read_text())
    assert summary["format_version"] == 2 and list(summary["data_sets"]) == list(TRUTH)
    pd.testing.assert_frame_equal(loaded.checks, joint.checks)
    report = (joint.folder / "report.html").read_text(encoding="utf-8")
    for name, own in loaded.data_sets.items():
        rt = data[name][1].observations["rt"]
        assert own.predictions["observed_ms"].tolist() == rt.tolist()
        assert own.checks.loc["mean", "observed"] == pytest.approx(rt.mean())
        assert own.summary["accuracy"]["rmse_ms"] == pytest.approx(TRUTH[name][2], rel=0.4)
        assert own.summary["accuracy"]["cross_validated"] == (name == "stories")
        assert f"Data set: {name}" in report
    assert loaded.posterior["posterior_predictive"]["rt"].shape[-1] == summary["observations"]


def test_a_story_is_predicted_by_the_joint_fit_without_it(joint, data):
    task, times = data["stories"]
    held = (task.words["item"] == 2).to_numpy()
    rest = data | {"stories": (task, replace(times, observations=times.observations[~held]))}
    expected = joint_mode(rest, starts=1).predicted_ms["stories"][held]
    quick = joint_mode(data, starts=1, cross_validate=True).predicted_ms["stories"]
    for predicted in (quick, joint.data_sets["stories"].predictions["predicted_ms"].to_numpy()):
        assert predicted[held] == pytest.approx(expected, abs=0.05)


def test_joint_fits_are_compared_set_by_set_in_any_order(joint, data, model):
    times = {name.upper(): data[name][1] for name in reversed(data)}
    again = fit(times, model, draws=100, jobs=1)
    ranking = compare_fits(joint, again)
    parts = ranking.filter(like="elpd_diff[")
    assert list(parts) == [f"elpd_diff[{name}]" for name in TRUTH]
    assert parts.sum(axis=1).tolist() == pytest.approx(ranking["elpd_diff"].tolist())
    assert ranking["dse"].max() < 1


def test_a_model_with_no_pace_gains_one_for_each_data_set(data):
    model = load_model("paper").extend(likelihood={"skip_sentences": 0})
    found = joint_mode({name: data[name] for name in ("stories", "c")}, model, starts=1)
    assert found.model.values()["slowness"] > 2 * found.model.passage_values["slowness"]
    assert {"sigma_ms[stories]", "sigma_ms[c]"} <= set(found.values)


def test_one_data_set_has_ordinary_parameters_and_free_holds_the_rest(data, model):
    start = model.with_values({"latency_factor": 0.05, "pace": 1, "pause": 0.7}, {"pace": 0.7})
    found = joint_mode({"c": data["c"]}, start, free=["pace"], starts=1)
    assert set(found.values) == {"pace", "sigma_ms"} and found.model.passage_values == {}
    assert found.model.values() == start.values() | {"pace": pytest.approx(1.5, abs=0.03)}


def test_data_sets_are_fitted_together_by_simulation_too(timed):
    model = load_model("race").with_values({"latency_factor": 0.05, "latency_exponent": 0.2})
    task = prepare(load_text("Prices fell."), model)
    times = {
        name: timed(task, pace * task.simulate() + [1, -1])
        for name, pace in {"a": 1, "b": 2}.items()
    }
    fitted = fit(times, model, free="slowness", chains=2, draws=10, tune=10, jobs=1)
    means = fitted.parameters["mean"]
    assert "simulated runs" in fitted.summary["method"]
    assert means["slowness[b]"] / means["slowness[a]"] == pytest.approx(2, rel=0.35)


@pytest.mark.parametrize(
    ("free", "cause"),
    [
        (["latency_facter"], "Did you mean 'latency_factor'"),
        (["rule_firing"], "'rule_firing' has no prior"),
        ([], "names no parameter"),
    ],
)
def test_a_bad_choice_of_parameters_is_refused(means, free, cause):
    with pytest.raises(InputError, match=cause):
        model_to_fit(load_model("paper"), [means], free)


def test_only_positive_parameters_and_probabilities_vary(model):
    with pytest.raises(InputError, match=r"parameters\.pace.*positive numbers or probabilities"):
        model.with_parameter("pace", prior={"distribution": "Normal", "mu": 1, "sigma": 1})


@pytest.fixture
def files(task, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng, words = np.random.default_rng(0), task.words[["item", "zone", "word"]]

    def trials(name, subjects, items=(1, 2)):
        rows = pd.concat(words[words["item"].isin(items)].assign(subject=s) for s in subjects)
        rows.assign(rt=rng.integers(200, 600, len(rows))).to_csv(f"{name}.csv", index=False)

    for name, subjects in {"ann": [1], "bob": [2], "monday": [3, 4], "friday": [5, 6]}.items():
        trials(name, subjects)
    trials("other", [3, 4], (3, 4))
    for name in ("means", "again"):
        words.assign(rt=rng.uniform(200, 600, len(words))).to_csv(f"{name}.csv", index=False)
    return tmp_path


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("ann.csv bob.csv", {".": ["ann", "bob"]}),
        ("other.csv monday.csv friday.csv", {"other": ["other"], ".": ["monday", "friday"]}),
        ("means.csv again.csv", {"means": ["means"], "again": ["again"]}),
        ("x=monday.csv y=friday.csv x=other.csv", {"x": ["monday", "other"], "y": ["friday"]}),
    ],
)
def test_files_are_one_export_or_separate_data_sets(files, given, expected):
    sets = load_data_sets(given.split())
    found = {name: [path.stem for path in times.files] for name, times in sets.items()}
    assert found == {name.replace(".", files.name): own for name, own in expected.items()}


def test_options_reach_the_data_sets_that_they_are_for(files, task):
    given = ["means.csv", "monday.csv", "other.csv"]
    sets = load_data_sets(given, ["means=1-3", "other=4"])
    items = {name: times.text.words["item"].unique().tolist() for name, times in sets.items()}
    assert items == {"means": [1, 2, 3], "monday": [1, 2], "other": [4]}
    table = task.words.loc[task.words["item"] < 4, ["item", "zone", "word"]].assign(cost=1)
    has = ["cost" in own.text.words for own in with_predictors(sets, [table], None).values()]
    assert has == [True, True, False]
    for items, cause in {"mean=1": "Did you mean 'means'", "1": "set 'other'.*no item"}.items():
        with pytest.raises(InputError, match=cause):
            load_data_sets(given, items)
    with pytest.raises(InputError, match="same reading times"):
        load_data_sets(["a=means.csv", "b=means.csv"])


def test_the_experiments_cells_show_their_garden_paths(corpora):
    effects = {}
    for name in ("npz-digging-in", "sturt-replication"):
        rows = load_times(name).observations
        cells = rows.groupby(["condition", "cell"])["rt"].mean()
        effects |= {key: own.to_numpy() for key, own in cells.groupby("condition")}
    against_comma = [effects[f"{n}-ambiguous"] - effects[f"{n}-comma"] for n in ("short", "long")]
    assert np.mean(against_comma, axis=0)[4:].sum() == pytest.approx(127, abs=15)
    assert (effects["NP/Z-ambiguous"] - effects["NP/Z-unambiguous"])[2] == pytest.approx(389, abs=1)
