"""A reading model, its priors and the observations: everything that defines a posterior."""

from functools import cached_property

import numpy as np
import pandas as pd

from actr_parse.arrays import Floats
from actr_parse.errors import InputError
from actr_parse.fitting.density import (
    READER_SDS,
    LogDensity,
    log_multipliers,
    space,
)
from actr_parse.fitting.likelihood import Batch, Design, pack
from actr_parse.fitting.observations import Observations
from actr_parse.fitting.priors import Prior, gamma, read_prior
from actr_parse.fitting.sharing import split
from actr_parse.reading.fitted import RESIDUAL
from actr_parse.reading.model.settings import PYACTR_NUMBERS
from actr_parse.reading.schedule.times import in_batches
from actr_parse.reading.task import Task

# These vanish at 0, which keeps a scale's posterior out of the funnel there.
RESIDUAL_MS = gamma(RESIDUAL, 2, 0.02)
RESIDUAL_LOG = gamma("sigma_log", 2, 5)
READER_PRIORS = (gamma(READER_SDS[0], 3, 8), gamma(READER_SDS[1], 3, 12))
NO_READERS = np.zeros((2, 0))


def model_priors(task: Task) -> list[Prior]:
    model = task.model
    if not model.free:
        raise InputError(f"Model '{model.name}' has no parameter with a prior: nothing to fit.")
    for prior in (RESIDUAL_MS, RESIDUAL_LOG, *READER_PRIORS):
        if prior.name in model.parameters:
            raise InputError(f"Model '{model.name}': fits use the name '{prior.name}'. Rename it.")
    source = f"Model '{model.name}'"
    return [read_prior(name, model.parameters[name].prior or {}, source) for name in model.free]


def _by_family(priors: list[Prior]) -> tuple[Prior, ...]:
    return tuple(sorted(priors, key=lambda prior: prior.family))


class Problem:
    """A vector of `values` has an entry per prior, then the readers' effects (see `likelihood`).

    A `point` is the same on the scale that is sampled.
    """

    def __init__(self, task: Task, observations: Observations, simulated: bool = False) -> None:
        self.task, self.observations, self.readers = task, observations, observations.readers
        self.residual = RESIDUAL_LOG if observations.trials else RESIDUAL_MS
        own = model_priors(task)
        others = [self.residual] if observations.sigma_ms is None else []
        if self.readers:
            # A latency factor of each reader's own would need a simulation of each reader.
            others += READER_PRIORS[1:] if simulated else READER_PRIORS
        self.reported = [prior.name for prior in own + others]
        self.priors = (
            _by_family(own) + _by_family(others) if simulated else _by_family(own + others)
        )
        self.names = [prior.name for prior in self.priors]
        self.space = space(_by_family(own), _by_family(others)) if simulated else space(self.priors)

    @cached_property
    def batches(self) -> list[Batch]:
        """The observed items: one by one if readers differ, since each reads their own choice."""
        schedule = self.task.schedule()
        passages = [self.task.passages[item] for item in self.observations.table["item"].unique()]
        if self.readers:
            varying, groups = schedule.names.index("latency_factor"), [[rows] for rows in passages]
        else:
            varying, groups = None, in_batches(passages)
        return [
            Batch(np.concatenate(group), *split(schedule.tape_of(group), varying))
            for group in groups
        ]

    def design(self, table: pd.DataFrame | None = None) -> Design:
        """For all observations, or for some rows of their table."""
        known = PYACTR_NUMBERS | self.task.model.values()
        theta = {name: known[name] for name in self.task.schedule().names}
        theta |= dict.fromkeys(READER_SDS, 1.0)
        theta[self.residual.name] = self.observations.sigma_ms or 1.0
        table = self.observations.table if table is None else table
        return pack(self.batches, table, theta, self.names, self.observations.trials)

    def density(
        self, compiled: bool, pooling: Floats = NO_READERS, table: pd.DataFrame | None = None
    ) -> LogDensity:
        return LogDensity(self.priors, self.design(table), pooling, compiled)

    def values(self, points: Floats, pooling: Floats = NO_READERS) -> Floats:
        """Rows of points as rows of values."""
        shared = self.space.constrain(points[:, : len(self.names)])
        if not self.readers:
            return shared
        effects = np.zeros((2, len(points), self.readers))
        scaled = iter(
            points[:, len(self.names) :].reshape(len(points), -1, self.readers).swapaxes(0, 1)
        )
        for row, name in enumerate(READER_SDS):
            if name in self.names:
                sd = shared[:, [self.names.index(name)]]
                effects[row] = log_multipliers(next(scaled), sd, pooling[row])
        return np.hstack([shared, *effects])

    def prior_values(self, count: int, rng: np.random.Generator) -> Floats:
        shared = np.column_stack([prior.draw(count, rng) for prior in self.priors])
        if not self.readers:
            return shared
        scores = rng.normal(size=(count, self.readers * len(set(READER_SDS) & set(self.names))))
        points = np.hstack([self.space.unconstrain(shared), scores])
        return self.values(points, np.ones((2, self.readers)))

    def model_values(self, values: Floats) -> dict[str, float]:
        return {name: float(values[self.names.index(name)]) for name in self.task.model.free}

    def sigmas(self, values: Floats) -> Floats:
        """The residual SD of each row of values."""
        if self.observations.sigma_ms is not None:
            return np.full(len(values), self.observations.sigma_ms)
        return values[:, self.names.index(self.residual.name)].copy()

    def first_guess(self, prior_points: Floats) -> Floats:
        """The model file's own values as a point, where they lie within their priors."""
        known = self.task.model.values()
        with np.errstate(all="ignore"):
            point = self.space.unconstrain(np.array([[known.get(n, np.nan) for n in self.names]]))[
                0
            ]
        return np.where(np.isfinite(point), point, np.median(prior_points, axis=0))
