"""A reading model, its priors and the observations: everything that defines a posterior."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from actr_parse.arrays import Floats
from actr_parse.errors import InputError
from actr_parse.fitting.density import (
    READER_SDS,
    Evidence,
    LogDensity,
    log_multipliers,
    reader_sds,
    space,
)
from actr_parse.fitting.emulator import EmulatedDesign
from actr_parse.fitting.likelihood import Batch, Design, pack
from actr_parse.fitting.observations import BASE_DURATIONS, DataSet
from actr_parse.fitting.priors import Pool, Prior, gamma, read_prior
from actr_parse.fitting.sharing import split
from actr_parse.reading.fitted import RESIDUAL, in_data_set
from actr_parse.reading.model.definition import ReadingModel
from actr_parse.reading.model.settings import PYACTR_NUMBERS
from actr_parse.reading.schedule.times import in_batches

# These vanish at 0, which keeps a scale's posterior out of the funnel there.
RESIDUAL_MS = gamma(RESIDUAL, 2, 0.02)
RESIDUAL_LOG = gamma("sigma_log", 2, 5)
READER_PRIORS = (gamma(READER_SDS[0], 3, 8), gamma(READER_SDS[1], 3, 12))
UNUSED = "a value that another data set uses"
NO_READERS = np.zeros((2, 0))


def model_priors(model: ReadingModel) -> list[Prior]:
    if not model.free:
        raise InputError(f"Model '{model.name}' has no parameter with a prior: nothing to fit.")
    for prior in (RESIDUAL_MS, RESIDUAL_LOG, *READER_PRIORS):
        if prior.name in model.parameters:
            raise InputError(f"Model '{model.name}': fits use the name '{prior.name}'. Rename it.")
    source = f"Model '{model.name}'"
    return [read_prior(name, model.parameters[name].prior or {}, source) for name in model.free]


def _by_family(priors: list[Prior]) -> tuple[Prior, ...]:
    return tuple(sorted(priors, key=lambda prior: prior.family))


def _residual(data: DataSet) -> Prior:
    return RESIDUAL_LOG if data.observations.trials else RESIDUAL_MS


def _for_each(prior: Prior, sets: Sequence[DataSet]) -> list[Prior]:
    return [replace(prior, name=in_data_set(prior.name, data.name)) for data in sets]


def _by_data_set(model: ReadingModel, sets: Sequence[DataSet]) -> tuple[list[Prior], list[Pool]]:
    """The model's priors. Where a parameter varies, two or more experiments are pooled."""
    priors, pools = [], []
    for prior in model_priors(model):
        parameter = model.parameters[prior.name]
        experiments = [data for data in sets if not data.long_passages]
        if not parameter.is_probability:  # effects alone do not show a pace, so they get the mean
            experiments = [data for data in experiments if data.times.weights is None]
        if not parameter.varies or len(sets) == 1:
            priors.append(prior)
        elif len(experiments) < 2:
            priors += _for_each(prior, sets)
        else:
            members = tuple(in_data_set(prior.name, data.name) for data in experiments)
            pools.append(Pool(prior.name, members, parameter.is_probability))
            passages = _for_each(prior, [data for data in sets if data.long_passages])
            priors += [prior, *pools[-1].priors, *passages]
    return _with_reference_pace(priors, model, sets), pools


def _with_reference_pace(
    priors: list[Prior], model: ReadingModel, sets: Sequence[DataSet]
) -> list[Prior]:
    """Where the base durations are fitted too, the first set of long passages has pace 1.

    So many data would otherwise leave a thin, curved ridge between the two, which no chain follows.
    """
    passages, pace = [data.name for data in sets if data.long_passages], str(model.file.timing.pace)
    if not passages or set(model.free).isdisjoint(BASE_DURATIONS):
        return priors
    name = pace if len(sets) == 1 else in_data_set(pace, passages[0])
    held = Prior(name, "LogNormal", (("mu", 0.0), ("sigma", 0.001)))
    varies = pace in model.free and model.parameters[pace].varies
    return [held if varies and prior.name == name else prior for prior in priors]


class Share:
    """One data set's share of a problem: what it makes of the problem's vectors of values."""

    def __init__(self, data: DataSet, names: list[str], readers: range) -> None:
        self.data, self.task, self.observations = data, data.task, data.observations
        self.names, self.readers, self.residual = names, readers, _residual(data).name
        self.places = {
            name: names.index(known)
            for name in (*self.task.model.free, self.residual)
            for known in (name, in_data_set(name, data.name))  # the second, where there are both
            if known in names
        }

    @cached_property
    def batches(self) -> list[Batch]:
        """The observed items: one by one if readers differ, since each reads their own choice."""
        schedule, fitted = self.task.schedule(), self.observations.fitted_words
        passages = [rows for rows in self.task.passages if fitted[rows.start : rows.stop].any()]
        if self.readers:
            varying, groups = schedule.names.index("latency_factor"), [[rows] for rows in passages]
        else:
            varying, groups = (
                None,
                [passages] if self.observations.averaged else in_batches(passages),
            )
        return [
            Batch(np.concatenate(group), *split(schedule.tape_of(group), varying))
            for group in groups
        ]

    def design(self, table: pd.DataFrame | None = None) -> Design | EmulatedDesign:
        """For all observations, or for some rows of their table."""
        observations, known = self.observations, PYACTR_NUMBERS | self.task.model.values()
        table = observations.table if table is None else table
        if self.data.emulator is not None:
            places = [self.places[name] for name in self.task.model.free]
            sigma = self.places.get(self.residual, -1), observations.sigma_ms or 1.0
            return self.data.emulator.design(
                table, observations.trials, places, sigma, len(self.names)
            )
        theta = {name: known[name] for name in self.task.schedule().names}
        theta |= {UNUSED: 1.0, self.residual: observations.sigma_ms or 1.0}
        used = {place: name for name, place in self.places.items()}
        free = [used.get(place, UNUSED) for place in range(len(self.names))]
        weights = observations.weights_of(table)
        return pack(self.batches, table, weights, theta, free, observations.trials)

    def own_values(self, values: Floats) -> Floats:
        """Rows of values without the other data sets' readers."""
        shared, effects = np.split(values, [len(self.names)], axis=1)
        return np.hstack(
            [shared, *(part[:, self.readers] for part in np.split(effects, 2, axis=1))]
        )

    def model_values(self, values: Floats) -> dict[str, float]:
        return {name: float(values[self.places[name]]) for name in self.task.model.free}

    def sigmas(self, values: Floats) -> Floats:
        """The residual SD of each row of values."""
        if self.observations.sigma_ms is not None:
            return np.full(len(values), self.observations.sigma_ms)
        return values[:, self.places[self.residual]].copy()


class Problem:
    """A vector of `values` has an entry per prior, then the readers' effects (see `likelihood`).

    A `point` is the same on the scale that is sampled. `own` names the model's own values.
    """

    def __init__(self, sets: Sequence[DataSet], simulated: bool = False) -> None:
        self.sets, self.model = sets, replace(sets[0].task.model, reads_passages=False)
        own, pools = _by_data_set(self.model, sets)
        self.own, self.pools = [prior.name for prior in own], tuple(pools)
        others = [
            _for_each(_residual(data), [data])[0] if len(sets) > 1 else _residual(data)
            for data in sets
            if data.observations.sigma_ms is None
        ]
        ends = np.cumsum([data.observations.readers for data in sets]).tolist()
        self.readers = ends[-1]
        if self.readers:
            # A latency factor of each reader's own would need a simulation of each reader.
            others += READER_PRIORS[1:] if simulated else READER_PRIORS
        self.reported = [prior.name for prior in own + others]
        self.priors, self.simulated = _by_family(own + others), simulated
        self.space = space(self.priors)
        self.names = [prior.name for prior in self.priors]
        self.shares = [
            Share(data, self.names, range(end - data.observations.readers, end))
            for data, end in zip(sets, ends, strict=True)
        ]

    @property
    def tables(self) -> list[pd.DataFrame]:
        return [data.observations.table for data in self.sets]

    def evidence(self, tables: Sequence[pd.DataFrame] | None = None) -> list[Evidence]:
        """For all observations, or for some rows of each data set's table."""
        return [
            Evidence(share.design(table), np.array(share.readers, np.int64))
            for share, table in zip(self.shares, tables or self.tables, strict=True)
        ]

    def density(
        self,
        compiled: bool,
        pooling: Floats = NO_READERS,
        tables: Sequence[pd.DataFrame] | None = None,
    ) -> LogDensity:
        return LogDensity(self.priors, self.pools, self.evidence(tables), pooling, compiled)

    def values(self, points: Floats, pooling: Floats = NO_READERS) -> Floats:
        """Rows of points as rows of values."""
        shared = self.space.constrain(points[:, : len(self.names)])
        if not self.readers:
            return shared
        effects = np.zeros((2, len(points), self.readers))
        scaled = iter(
            points[:, len(self.names) :].reshape(len(points), -1, self.readers).swapaxes(0, 1)
        )
        for name, own in zip(reader_sds(self.names), pooling, strict=False):
            sds = shared[:, [self.names.index(name)]]
            effects[READER_SDS.index(name)] = next(scaled) * sds**own
        for readers in filter(None, (share.readers for share in self.shares)):
            effects[..., readers] = log_multipliers(effects[..., readers])
        return np.hstack([shared, *effects])

    def prior_values(self, count: int, rng: np.random.Generator) -> Floats:
        pooled = {name for pool in self.pools for name in pool.members}
        drawn = {p.name: p.draw(count, rng) for p in self.priors if p.name not in pooled}
        for pool in self.pools:
            drawn.update(zip(pool.members, pool.draw(drawn[pool.centre], rng), strict=True))
        shared = np.column_stack([drawn[name] for name in self.names])
        if not self.readers:
            return shared
        scores = rng.normal(size=(count, self.readers * len(reader_sds(self.names))))
        points = np.hstack([self.space.unconstrain(shared), scores])
        return self.values(points, np.ones((2, self.readers)))

    def first_guess(self, prior_points: Floats) -> Floats:
        """The model file's own values as a point, where they lie within their priors."""
        known = self.model.values()
        values = np.array([known.get(name, np.nan) for name in self.names])
        for share in self.shares:
            for name in self.model.free:
                values[share.places[name]] = share.task.model.values()[name]
        with np.errstate(all="ignore"):
            point = self.space.unconstrain(values[None])[0]
        return np.where(np.isfinite(point), point, np.median(prior_points, axis=0))
