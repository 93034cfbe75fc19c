"""A whole fit: by the recorded schedule where pyactr confirms it, and otherwise by simulation."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from actr_parse.arrays import Floats
from actr_parse.fitting import quick
from actr_parse.fitting.emulation import fit_by_emulation
from actr_parse.fitting.engines import Engine, Recorded, engine_of
from actr_parse.fitting.libraries import quietly
from actr_parse.fitting.modes import find_modes
from actr_parse.fitting.nuts import sample_nuts
from actr_parse.fitting.observations import DataSet
from actr_parse.fitting.problem import Problem, Share, model_priors
from actr_parse.fitting.sampling import Sample, SamplerSettings
from actr_parse.progress import say
from actr_parse.reading.model.definition import ReadingModel
from actr_parse.reading.task import NeedsSimulation

PRIOR_QUANTILES = (0.03, 0.35, 0.65, 0.97)
POSTERIOR_CHECKS = 4


@dataclass(frozen=True)
class Run:
    """Each data set has an engine. `refits` has the values of each cross-validation fold."""

    problem: Problem
    engines: Sequence[Engine]
    sample: Sample
    refits: Floats | None
    method: str
    agreement_ms: float | None
    notes: list[str]
    problems: Sequence[str] = ()


def spread_over_priors(model: ReadingModel, rng: np.random.Generator) -> list[dict[str, float]]:
    """A Latin square: each parameter takes a low, two middle and a high value of its prior."""
    columns = {
        prior.name: rng.permutation(np.quantile(prior.draw(500, rng), PRIOR_QUANTILES))
        for prior in model_priors(model)
    }
    rows = range(len(PRIOR_QUANTILES))
    return [{name: float(column[row]) for name, column in columns.items()} for row in rows]


def spread_over_posterior(share: Share, sample: Sample) -> list[dict[str, float]]:
    """A central draw and the outermost ones, each as its most unusual reader has it."""
    rows, count = share.own_values(sample.thinned(1000)), len(share.names)
    scores = (rows[:, :count] - rows[:, :count].mean(axis=0)) / (
        rows[:, :count].std(axis=0) + 1e-99
    )
    chosen = [np.argmin((scores**2).sum(axis=1))]
    while len(chosen) < POSTERIOR_CHECKS:
        distances = ((scores[:, None] - scores[chosen]) ** 2).sum(axis=2)
        chosen.append(distances.min(axis=1).argmax())
    spread = [share.task.model.values(share.model_values(rows[i])) for i in chosen]
    if share.readers and "latency_factor" in spread[0]:
        for values, i, extreme in zip(spread[1:], chosen[1:], (min, max, max), strict=True):
            values["latency_factor"] *= np.exp(extreme(rows[i, count : count + len(share.readers)]))
    return spread


def _by_schedule(
    problem: Problem, spread: list[dict[str, float]], settings: SamplerSettings, validate: bool
) -> Run:
    engines = [Recorded(share) for share in problem.shares]
    errors_ms = [share.task.check(spread) for share in problem.shares]
    with quietly():
        modes = find_modes(problem, np.random.default_rng(settings.seed), compiled=True)
        sample = sample_nuts(problem, modes, settings)
    errors_ms += [s.task.check(spread_over_posterior(s, sample)) for s in problem.shares]
    with quietly():
        refits = quick.refits(problem, modes, True, settings.cores) if validate else None
    notes = []
    if sample.divergences:
        notes.append(f"Divergent draws: {sample.divergences} of {sample.values[..., 0].size:,}.")
    if len(modes.points) > 1:
        notes.append(f"The posterior has {len(modes.points)} peaks; the chains shared them out.")
    method = "NUTS on the recorded schedule"
    return Run(problem, engines, sample, refits, method, max(errors_ms), notes)


def _by_emulation(
    sets: Sequence[DataSet], settings: SamplerSettings, validate: bool, why: str
) -> Run:
    problem, modes, sample, runs, problems = fit_by_emulation(sets, settings)
    with quietly():
        refits = quick.refits(problem, modes, True, settings.cores) if validate else None
    notes = [
        f"Fitted by simulation, since {why}. The posterior rests on {runs:,} runs, and includes "
        "their Monte Carlo error."
    ]
    if problem.readers:
        notes.append("In a fit by simulation readers vary in slowness, but not in latency_factor.")
    engines, method = list(map(engine_of, problem.shares)), "NUTS on an emulator of simulated runs"
    return Run(problem, engines, sample, refits, method, None, notes, problems)


@threadpool_limits.wrap(limits=1)  # the chains have the cores, and sums must not depend on them
def run_fit(
    sets: Sequence[DataSet], settings: SamplerSettings, cross_validate: bool = False
) -> Run:
    if cross_validate:
        quick.folds(sets)  # refuses now if there can be none
    spread = spread_over_priors(sets[0].task.model, np.random.default_rng(settings.seed))
    try:
        return _by_schedule(Problem(sets), spread, settings, cross_validate)
    except NeedsSimulation as reason:
        why = str(reason)
        say(f"Fitting by simulation: {why}.")
    return _by_emulation(sets, settings, cross_validate, why)
