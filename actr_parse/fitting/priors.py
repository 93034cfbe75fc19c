"""Priors: PyMC distributions, named in a model file."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from actr_parse.arrays import Floats
from actr_parse.errors import InputError, suggestion
from actr_parse.fitting.libraries import INTERPRETED, interpreted, pm, quietly

DISTRIBUTIONS = frozenset(pm.distributions.continuous.__all__) - {
    "Flat", "HalfFlat", "Interpolated", "PolyaGamma",
}  # fmt: skip


@dataclass(frozen=True)
class Prior:
    name: str
    distribution: str
    arguments: tuple[tuple[str, float], ...]

    def __str__(self) -> str:
        return f"{self.distribution}({', '.join(f'{k}={v:g}' for k, v in self.arguments)})"

    @property
    def family(self) -> tuple[str, ...]:
        """Priors of one family form one vector in the PyMC model, which keeps its graph small."""
        return (self.distribution, *(key for key, _ in self.arguments))

    def variable(self, size: int | None = None) -> Any:
        arguments = {key: np.float64(value) for key, value in self.arguments}
        return getattr(pm, self.distribution).dist(**arguments, size=size)

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        with quietly():
            return pm.draw(self.variable(count), random_seed=rng, mode=INTERPRETED)


def gamma(name: str, alpha: float, beta: float) -> Prior:
    return Prior(name, "Gamma", (("alpha", alpha), ("beta", beta)))


def read_prior(name: str, table: Mapping[str, Any], source: str) -> Prior:
    """The prior that a model file's table describes, if PyMC can draw from it and score it."""
    place = f"{source}, prior of '{name}'"
    arguments = dict(table)
    distribution = str(arguments.pop("distribution", ""))
    if distribution not in DISTRIBUTIONS:
        raise InputError(
            f"{place}: '{distribution}' is not a proper continuous distribution of PyMC. "
            + suggestion(distribution, DISTRIBUTIONS)
        )
    signature = inspect.signature(getattr(pm, distribution).dist).parameters
    known = [key for key in signature if key not in ("args", "kwargs", "size")]
    for key, value in arguments.items():
        if key not in known:
            raise InputError(f"{place}: {distribution} takes no '{key}'. {suggestion(key, known)}")
        if isinstance(value, bool) or not isinstance(value, int | float) or not np.isfinite(value):
            raise InputError(f"{place}: '{key}' must be a finite number, not {value!r}.")
    prior = Prior(name, distribution, tuple((k, float(arguments[k])) for k in known if k in table))
    try:
        typical = np.median(prior.draw(5, np.random.default_rng(0)))
        with quietly():
            density = interpreted([], pm.logp(prior.variable(), typical))()
        if not np.isfinite(density):
            raise ValueError("its arguments are out of range")
    except (ValueError, TypeError) as error:
        cause = str(error).splitlines()[0].rstrip(".")
        raise InputError(f"{place}: {prior} is not a valid distribution: {cause}.") from None
    return prior
