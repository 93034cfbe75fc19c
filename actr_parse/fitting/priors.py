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
# Experiments' paces are expected to differ by about a third, and their odds by a factor of three.
POOL_SCALE_LOG, POOL_SCALE_LOGIT, POOL_DEGREES = 0.3, 1.0, 6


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


@dataclass(frozen=True)
class Pool:
    """Experiments' values of one parameter, normal around `centre` on the log or logit scale.

    Their variance has a scaled inverse chi-squared prior and is integrated out, which leaves a
    multivariate t. Sampled, the variance of three values would make a funnel.
    """

    centre: str
    members: tuple[str, ...]
    logit: bool

    @property
    def scale(self) -> float:
        return POOL_SCALE_LOGIT if self.logit else POOL_SCALE_LOG

    @property
    def priors(self) -> list[Prior]:
        """Flat ones, which give the members their range; `log_density` does the rest."""
        flat = ("Uniform", (("lower", 0.0), ("upper", 1.0))) if self.logit else ("HalfFlat", ())
        return [Prior(name, *flat) for name in self.members]

    def __str__(self) -> str:
        return f"pooled around {self.centre}, on the {'logit' if self.logit else 'log'} scale"

    def _link(self, values: Any) -> Any:
        return np.log(values) - np.log(1 - values) if self.logit else np.log(values)

    def log_density(self, centre: Any, members: Any) -> Any:
        """Up to a constant. Takes tensors or arrays."""
        squares = (((self._link(members) - self._link(centre)) / self.scale) ** 2).sum()
        stretch = np.log(members * (1 - members) if self.logit else members).sum()
        return -(POOL_DEGREES + len(self.members)) / 2 * np.log(POOL_DEGREES + squares) - stretch

    def draw(self, centres: Floats, rng: np.random.Generator) -> Floats:
        """A row for each member, and a column for each of `centres`."""
        sds = self.scale * np.sqrt(POOL_DEGREES / rng.chisquare(POOL_DEGREES, len(centres)))
        linked = rng.normal(self._link(centres), sds, (len(self.members), len(centres)))
        return 1 / (1 + np.exp(-linked)) if self.logit else np.exp(linked)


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
