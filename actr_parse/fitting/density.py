"""The PyMC model of a fit, and its log density on the unconstrained scale."""

import threading
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from actr_parse.arrays import Floats, Longs
from actr_parse.fitting.emulator import EmulatedDesign
from actr_parse.fitting.libraries import interpreted, pm, pt, pytensor, quietly
from actr_parse.fitting.likelihood import Design
from actr_parse.fitting.op import Likelihood
from actr_parse.fitting.priors import Pool, Prior

READER_SDS = ("reader_sd_latency_factor", "reader_sd_slowness")


def reader_sds(names: Sequence[str]) -> list[str]:
    """Those among a problem's names. Each has a row of `pooling`."""
    return [name for name in READER_SDS if name in names]


def add_priors(priors: tuple[Prior, ...]) -> Any:
    """Put the priors, sorted by family, in the current PyMC model; gives them as one vector."""
    vectors = []
    for family, members in groupby(priors, lambda prior: prior.family):
        rows = np.array([[value for _, value in prior.arguments] for prior in members])
        arguments = dict(zip(family[1:], rows.T.copy(), strict=True))
        vectors.append(getattr(pm, family[0])("_".join(family), **arguments, size=len(rows)))
    return pt.concatenate(vectors)


def add_pools(pools: tuple[Pool, ...], names: list[str], values: Any) -> None:
    for pool in pools:
        members = pt.stack([values[names.index(name)] for name in pool.members])
        pm.Potential(str(pool), pool.log_density(values[names.index(pool.centre)], members))


def add_readers(name: str, sd: Any, pooling: Any) -> Any:
    """Readers' effects, Normal(0, sd).

    An effect is sampled as itself where `pooling` is 0 and as a z-score where it is 1: the first
    suits one that the data fix, the second one left to the prior.
    """
    return pm.Normal(name, 0, sd ** (1 - pooling)) * sd**pooling


def log_multipliers(effects: Any) -> Any:
    """One data set's readers' effects, shifted so that their multipliers average exactly 1.

    The model's own parameters are then those of the average reader, and predict new text at the
    speed that was observed. Takes tensors or arrays.
    """
    return effects - np.log(np.exp(effects).mean(axis=-1, keepdims=True))


class Evidence(NamedTuple):
    """One data set's design, and the numbers of its readers among those of the whole fit."""

    design: Design | EmulatedDesign
    readers: Longs


def _arrays(evidence: Sequence[Evidence], pooling: Floats) -> list[np.ndarray]:
    arrays = [array for design, readers in evidence for array in (*design, readers)]
    return [*arrays, pooling] if pooling.size else arrays


class Space:
    """Priors, and the map between parameters and PyMC's unconstrained scale."""

    def __init__(self, priors: tuple[Prior, ...]) -> None:
        with quietly(), pm.Model() as model:
            add_priors(priors)
            point = pt.dmatrix("a row per point")
            there, back, start = [], [], 0
            for variable in model.free_RVs:
                part = point[:, start : start + variable.type.shape[0]]
                start += variable.type.shape[0]
                transform, inputs = model.rvs_to_transforms[variable], variable.owner.inputs
                there.append(transform.forward(part, *inputs) if transform else part)
                back.append(transform.backward(part, *inputs) if transform else part)
            self.unconstrain = interpreted([point], pt.concatenate(there, axis=1))
            self.constrain = interpreted([point], pt.concatenate(back, axis=1))


class Graph:
    """The PyMC model for some priors. The data are shared variables, so one graph serves all."""

    def __init__(
        self,
        priors: tuple[Prior, ...],
        pools: tuple[Pool, ...],
        evidence: Sequence[Evidence],
        pooling: Floats,
    ) -> None:
        with quietly(), pm.Model() as self.model:
            self.data = [
                pytensor.shared(array, f"data {number}")
                for number, array in enumerate(_arrays(evidence, pooling))
            ]
            values, names, effects = add_priors(priors), [prior.name for prior in priors], []
            add_pools(pools, names, values)
            if pooling.size:
                effects = [
                    add_readers(name, values[names.index(name)], self.data[-1][row])
                    for row, name in enumerate(reader_sds(names))
                ]
            size = len(evidence[0].design) + 1
            for number, own in enumerate(evidence):
                *design, readers = self.data[number * size : (number + 1) * size]
                vector = values
                if own.readers.size:
                    own_effects = [log_multipliers(e[readers]) for e in effects]
                    unused = [0 * own_effects[0]] * (len(READER_SDS) - len(effects))
                    vector = pt.concatenate([values, *unused, *own_effects])
                likelihood = Likelihood(isinstance(own.design, EmulatedDesign))
                pm.Potential(f"reading times {number}", likelihood(vector, *design)[0])

    def _density(self) -> tuple[list[Any], list[Any]]:
        """Inputs and outputs of (point, *data) -> (log density, gradient)."""
        self.model.check_bounds = False  # the priors' arguments were checked when they were read
        log_density = pytensor.graph.rewrite_graph(
            self.model.logp(), include=("canonicalize", "stabilize", "local_remove_check_parameter")
        )
        variables = self.model.value_vars
        gradient = pt.concatenate([part.ravel() for part in pt.grad(log_density, variables)])
        point, start = pt.dvector("point"), 0
        replace = {shared: shared.type() for shared in self.data}
        inputs = [point, *replace.values()]
        for variable in variables:
            size = variable.type.shape[0] or inputs[-1].shape[1]  # a family, or the readers
            replace[variable] = pt.specify_shape(point[start : start + size], variable.type.shape)
            start = start + size
        return inputs, pytensor.graph.clone_replace([log_density, gradient], replace)

    @cached_property
    def interpreted(self) -> Callable[..., Any]:
        with quietly():
            return interpreted(*self._density())

    @cached_property
    def compiled(self) -> Callable[..., Any]:
        options = {"mode": "NUMBA", "on_unused_input": "ignore"}
        with quietly():
            function = pytensor.function(*self._density(), **options).vm.jit_fn
        function.targetoptions["nogil"] = True  # chains run in threads
        return function


space = lru_cache(maxsize=8)(Space)
_GRAPHS: dict[tuple[Any, ...], Graph] = {}


class LogDensity:
    """The log posterior and its gradient. Compiling takes seconds, and pays only for sampling."""

    def __init__(
        self,
        priors: tuple[Prior, ...],
        pools: tuple[Pool, ...],
        evidence: Sequence[Evidence],
        pooling: Floats,
        compiled: bool,
    ) -> None:
        self._arguments = priors, pools, evidence, pooling, compiled
        key = (priors, pools, type(evidence[0].design), *(own.readers.size > 0 for own in evidence))
        if key not in _GRAPHS:
            _GRAPHS[key] = Graph(priors, pools, evidence, pooling)
        self._function = _GRAPHS[key].compiled if compiled else _GRAPHS[key].interpreted
        self._local = threading.local()

    def __reduce__(self) -> tuple[Any, ...]:
        return LogDensity, self._arguments  # a worker compiles its own

    def __call__(self, point: Floats) -> tuple[float, Floats]:
        if not hasattr(self._local, "data"):
            _, _, evidence, pooling, _ = self._arguments
            own = [Evidence(d.for_thread(), r) for d, r in evidence]
            self._local.data = _arrays(own, pooling)
        density, gradient = self._function(np.ascontiguousarray(point), *self._local.data)
        return float(density), gradient
