"""The log posterior, against pyactr runs scored by SciPy."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats

from actr_parse.data.observed import ReadingTimes
from actr_parse.data.stimuli import load_text
from actr_parse.errors import InputError
from actr_parse.fitting.density import Graph
from actr_parse.fitting.libraries import nutpie, quietly
from actr_parse.fitting.likelihood import LANES, evaluate, log_normal
from actr_parse.fitting.observations import DataSet, choose_observations
from actr_parse.fitting.priors import read_prior
from actr_parse.fitting.problem import NO_READERS, Problem
from actr_parse.fitting.sharing import split
from actr_parse.reading.schedule import times as schedule
from actr_parse.reading.schedule.arranging import arranged
from actr_parse.reading.schedule.tape import ADD, MAXIMUM, MULTIPLY, SQRT, Tape, forward, workspace
from actr_parse.reading.task import prepare


def problem_of(task, times):
    return Problem([DataSet.of(task, times)])


@pytest.fixture(scope="module")
def trials(task):
    """Three readers, each missing some words; some times are of two-word regions."""
    rng, words = np.random.default_rng(1), task.words
    first = np.flatnonzero(words["zone"] <= 7)
    table = pd.concat(
        pd.DataFrame({"first_row": first, "last_row": first + first % 2, "subject": subject})
        for subject in (0, 2, 5)
    ).sample(frac=0.8, random_state=0, ignore_index=True)
    table = table[(table["subject"] != 2) | (table["first_row"] >= 10)]
    return ReadingTimes(task.text, table.assign(rt=rng.lognormal(6.2, 0.3, len(table))))


def test_the_papers_posterior_is_its_priors_times_its_likelihood(task, means, truth):
    values = np.array(list(truth.values()))
    expected = (
        stats.norm.logpdf(means.observations["rt"], task.simulate(truth), 20).sum()
        + stats.gamma.logpdf(values, 2, scale=[1 / 10, 1 / 4]).sum()
        + np.log(values).sum()  # the Jacobian of sampling on the log scale
    )
    for compiled in (False, True):
        density, _ = problem_of(task, means).density(compiled)(np.log(values))
        assert density == pytest.approx(expected, abs=0.1)  # pyactr rounds to 0.1 ms


def test_means_are_weighted_by_their_standard_errors(task, means, truth, timed):
    rt, se = means.observations["rt"], np.linspace(1, 80, len(task.words))
    estimating = task.with_model(task.model.extend(likelihood={"sigma_ms": None}))
    problem = problem_of(estimating, timed(task, rt, se=se))
    total = evaluate(np.array([*truth.values(), 12.0]), problem.shares[0].design(), False)[0]
    expected = stats.norm.logpdf(rt, task.simulate(truth), np.hypot(12, se)).sum()
    assert total == pytest.approx(expected, abs=0.1)


def test_each_reader_has_their_own_pass_and_regions_sum_their_words(task, trials, truth):
    factors, slowness, sigma = [0.5, 1.0, 3.0], [1.2, 0.7, 1.1], 0.3
    expected = 0.0
    for reader, (_, rows) in enumerate(trials.observations.groupby("subject")):
        own = truth | {"latency_factor": truth["latency_factor"] * factors[reader]}
        ms = slowness[reader] * task.simulate(own)
        for row in rows.itertuples():
            median = ms[row.first_row : row.last_row + 1].sum() * np.exp(-(sigma**2) / 2)
            expected += stats.lognorm.logpdf(row.rt, sigma, scale=median)
    values = np.array([*truth.values(), sigma, 1, 1, *np.log(factors), *np.log(slowness)])
    total = evaluate(values, problem_of(task, trials).shares[0].design(), False)[0]
    assert total == pytest.approx(expected, abs=0.1)


def test_a_trials_prediction_is_its_mean():
    mean, _ = integrate.quad(lambda rt: rt * np.exp(log_normal(rt, 400.0, 0.5)[0]), 1, 20_000)
    assert mean == pytest.approx(400)


@given(seed=st.integers(0, 10_000), hierarchical=st.booleans(), pooling=st.floats(0, 1))
def test_the_gradient_is_the_slope(task, means, trials, timed, seed, hierarchical, pooling):
    rng = np.random.default_rng(seed)
    weighted = timed(task, means.observations["rt"], se=10.0)
    estimating = task.with_model(task.model.extend(likelihood={"sigma_ms": None}))
    problem = problem_of(task, trials) if hierarchical else problem_of(estimating, weighted)
    density = problem.density(False, np.full((2, problem.readers), pooling))
    size = len(problem.names) + 2 * problem.readers
    point, step = rng.normal(-1.5, 0.4, size), 1e-6 * rng.normal(size=size)
    slope = (density(point + step)[0] - density(point - step)[0]) / 2
    assert density(point)[1] @ step == pytest.approx(slope, rel=1e-4)


def test_pooling_changes_the_coordinates_and_not_the_posterior(task, trials):
    problem = problem_of(task, trials)
    point = np.random.default_rng(0).normal(-1, 0.5, 5 + 6)
    pooling, sds = np.array([[1, 0.3, 0], [0.6, 0.6, 1]]), np.exp(point[3:5, None])
    values = problem.values(point[None], pooling)[0]
    effects = point[5:].reshape(2, 3) * sds**pooling
    expected = (
        evaluate(values, problem.shares[0].design(), False)[0]
        + stats.gamma.logpdf(values[:5], [2, 2, 2, 3, 3], scale=1 / np.r_[10, 4, 5, 8, 12]).sum()
        + stats.norm.logpdf(effects, 0, sds).sum()
        + point[:5].sum()
        + (pooling * np.log(sds)).sum()
    )
    assert problem.density(False, pooling)(point)[0] == pytest.approx(expected)
    assert np.exp(values[5:]).reshape(2, 3).mean(axis=1) == pytest.approx([1, 1])


def test_nutpie_compiles_the_pymc_model(task, means, truth):
    problem = problem_of(task, means)
    with quietly():
        compiled = nutpie.compile_pymc_model(
            Graph(problem.priors, (), problem.evidence(), NO_READERS).model
        )
    point = np.log(list(truth.values()))
    density, gradient = compiled.logp_func(point)
    assert density == pytest.approx(problem.density(False)(point)[0])
    assert gradient == pytest.approx(problem.density(False)(point)[1])


def test_bounded_priors_of_several_families_map_to_their_own_parameters(task, means):
    priors = {
        "rule_firing": {"distribution": "Uniform", "lower": 0.02, "upper": 0.04},
        "attend_time": {"distribution": "Uniform", "lower": 0.05, "upper": 0.09},
        "key_press": {"distribution": "Beta", "alpha": 15, "beta": 85},
    }
    model = task.model.extend(parameters={name: {"prior": p} for name, p in priors.items()})
    problem = problem_of(task.with_model(model), means)
    values = problem.values(np.zeros((1, 5)) - [0, 3, 2, 0, 0])[0]
    named = problem.shares[0].model_values(values)
    assert (named["rule_firing"], named["attend_time"]) == pytest.approx((0.03, 0.07))
    assert evaluate(values, problem.shares[0].design(), False)[2] == pytest.approx(
        task.simulate(named), abs=0.5
    )


@pytest.mark.parametrize(
    ("prior", "cause"),
    [
        ({"distribution": "Gama", "alpha": 2, "beta": 1}, "Did you mean 'Gamma'"),
        ({"distribution": "Poisson", "mu": 2}, "not a proper continuous"),
        ({"distribution": "Flat"}, "not a proper continuous"),
        ({"distribution": "Gamma", "alpha": 2, "betta": 1}, "Did you mean 'beta'"),
        ({"distribution": "Gamma", "alpha": 2}, "not a valid"),
        ({"distribution": "Gamma", "alpha": -2, "beta": 1}, "not a valid"),
        ({"distribution": "Normal", "mu": 0, "sigma": 0}, "not a valid"),
        ({"distribution": "Uniform", "lower": 2, "upper": 1}, "not a valid"),
        ({"distribution": "Normal", "mu": "one"}, "must be a finite number"),
    ],
)
def test_a_bad_prior_is_named(prior, cause):
    with pytest.raises(InputError, match=f"my.toml, prior of 'pause'.*{cause}"):
        read_prior("pause", prior, "my.toml")


def test_the_papers_exclusions_apply_only_to_a_continuous_text(task, timed):
    text = load_text(["Prices fell again. " * 12, "The banks sold shares. " * 11])
    for continuous, all_words, kept in [(False, False, 80), (True, True, 80), (True, False, 4)]:
        passage = prepare(replace(text, continuous=continuous), "paper")
        chosen = choose_observations(passage, timed(passage, np.full(80, 300), se=5.0), all_words)
        assert len(chosen.table) == kept == 80 - sum(chosen.left_out.values())
        assert chosen.table["se"].any() != continuous
    assert list(passage.words["word"][chosen.table["first_row"]]) == [
        "fell",
        "fell",
        "banks",
        "sold",
    ]


def random_tape(rng, count):
    known = 6
    left, right = rng.integers(0, known + np.arange(count), (2, count)).astype(np.uint32)
    operations = rng.choice([ADD, MULTIPLY, MAXIMUM, SQRT], count).astype(np.uint8)
    outputs = rng.integers(0, known + count, 6).astype(np.uint32)
    right = np.where(operations == SQRT, left, right)
    return Tape(3, rng.choice([0.3, 0.7], 3), operations, left, right, outputs)


def outputs(tape, theta):
    return forward(tape, theta, workspace(tape, 1))


@given(seed=st.integers(0, 10_000), varying=st.sampled_from([0, 2]))
def test_a_split_tape_gives_the_whole_tapes_outputs(seed, varying):
    rng = np.random.default_rng(seed)
    tape, theta = random_tape(rng, 12), rng.random(3)
    common, own = split(tape, varying)
    stale = np.where(np.arange(3) == varying, np.nan, theta)
    handed = np.r_[theta[varying], outputs(common, stale) / 1000]
    assert outputs(own, handed) == pytest.approx(outputs(tape, theta))


@given(seed=st.integers(0, 10_000), count=st.integers(1, 200))
def test_an_arranged_tape_repeats_nothing_and_gives_the_same_outputs(seed, count):
    rng = np.random.default_rng(seed)
    tape, theta = random_tape(rng, count), rng.random(3)
    faster = arranged(tape)
    assert len(set(zip(*faster[2:5], strict=True))) == len(faster.operation)
    assert outputs(faster, theta).tolist() == outputs(tape, theta).tolist()


def test_more_readers_than_lanes_score_as_each_would_alone(task, truth, timed):
    rng, words, readers = np.random.default_rng(0), len(task.words), LANES + 3
    subject, rt = np.arange(readers).repeat(words), rng.lognormal(6, 0.3, readers * words)
    problem, effects = problem_of(task, timed(task, rt, subject=subject)), rng.normal(0, 0.3, 22)
    values, table = np.r_[[*truth.values()], 0.3, 1, 1, effects], problem.tables[0]
    total, gradient, _ = evaluate(values, problem.shares[0].design(), True)
    alone = [
        evaluate(values, problem.shares[0].design(own), True) for _, own in table.groupby("reader")
    ]
    assert total == pytest.approx(sum(found[0] for found in alone))
    assert gradient == pytest.approx(sum(found[1] for found in alone))


def test_batches_and_unread_items_leave_each_prediction_at_its_word(
    task, means, truth, monkeypatch
):
    monkeypatch.setattr(schedule, "BATCH_WORDS", 15)
    rows = np.flatnonzero(task.words["item"] != 2)
    problem = problem_of(task, replace(means, observations=means.observations.iloc[rows]))
    assert len(problem.shares[0].batches) == 2
    predicted = evaluate(np.array([*truth.values()]), problem.shares[0].design(), False)[2]
    assert predicted == pytest.approx(task.simulate(truth)[rows], abs=0.5)
