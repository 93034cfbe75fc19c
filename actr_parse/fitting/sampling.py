"""How much to sample, what comes back, and whether it converged."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import xarray as xr

from actr_parse.arrays import Floats
from actr_parse.errors import InputError
from actr_parse.fitting.libraries import az, quietly
from actr_parse.jobs.local import cores

MAX_DRAWS = 1_000_000
MAX_DIVERGENT_SHARE = 0.001
TAILS = (0.05, 0.95)


@dataclass(frozen=True)
class SamplerSettings:
    """`draws` and `tune` are per chain. None means the method's own, and for `jobs` every core."""

    draws: int | None = None
    tune: int | None = None
    chains: int = 4
    seed: int = 0
    jobs: int | None = None

    def __post_init__(self) -> None:
        for name, least in {"draws": 10, "tune": 10, "chains": 2, "seed": 0, "jobs": 1}.items():
            value = getattr(self, name)
            if value is not None and value < least:
                raise InputError(f"--{name} must be at least {least}, not {value}.")
        if self.chains * ((self.draws or 1000) + (self.tune or 0)) > MAX_DRAWS:
            raise InputError(f"--chains times --draws and --tune must be at most {MAX_DRAWS:,}.")

    @property
    def cores(self) -> int:
        return min(self.chains, self.jobs or cores())


@dataclass(frozen=True)
class Sample:
    """`values` is (chain, draw, value); each of `stats` is (chain, draw)."""

    values: Floats
    stats: dict[str, np.ndarray]
    tune: int
    modes: int | None  # the number of distinct peaks, where that is known

    @property
    def divergences(self) -> int:
        return int(np.sum(self.stats.get("diverging", 0)))

    def followed_by(self, other: Self) -> Self:
        """Each chain with the other's draws after its own."""
        stats = {name: np.hstack([own, other.stats[name]]) for name, own in self.stats.items()}
        return replace(self, values=np.hstack([self.values, other.values]), stats=stats)

    def thinned(self, count: int) -> Floats:
        """Up to `count` rows of values, evenly spread over the chains."""
        rows = self.values.reshape(-1, self.values.shape[-1])
        return rows[np.linspace(0, len(rows), min(count, len(rows)), endpoint=False).astype(int)]


@dataclass(frozen=True)
class Standard:
    r_hat: float
    ess: float


STRICT = Standard(r_hat=1.01, ess=400)
# Twice the draws about double the ESS, and halve R-hat's excess over 1.
HALFWAY = Standard(r_hat=1.02, ess=220)
# For hundreds of readers' effects, whose largest R-hat passes 1.01 by chance.
LOOSE = Standard(r_hat=1.05, ess=100)


def diagnostics(values: Floats) -> tuple[Floats, Floats]:
    """Rank-normalised split R-hat and bulk effective sample size of each value."""
    data = xr.Dataset({"x": (("chain", "draw", "value"), values)})
    with quietly():
        return az.rhat(data)["x"].to_numpy(), az.ess(data, method="bulk")["x"].to_numpy()


def precision(values: Floats) -> dict[str, Floats]:
    """Each value's tail effective sample size, and the Monte Carlo standard error of its mean."""
    data = xr.Dataset({"x": (("chain", "draw", "value"), values)})
    with quietly():
        ess, mcse = az.ess(data, method="tail", prob=TAILS), az.mcse(data, method="mean")
    return {"ess_tail": ess["x"].to_numpy(), "mcse_mean": mcse["x"].to_numpy()}


def convergence_problems(sample: Sample, names: list[str], standard: Standard) -> list[str]:
    """A sentence for each reason not to trust the draws; none if they converged."""
    r_hat, ess = diagnostics(sample.values)
    problems = []
    checks = [(name, r_hat[i], ess[i], standard) for i, name in enumerate(names)]
    if len(r_hat) > len(names):
        readers = slice(len(names), None)
        checks.append(("a reader", np.nanmax(r_hat[readers]), np.nanmin(ess[readers]), LOOSE))
    if bad := [f"{name} ({r:.3f})" for name, r, _, limit in checks if not r <= limit.r_hat]:
        problems.append(f"R-hat is above {standard.r_hat} for {', '.join(bad)}.")
        if (sample.modes or 1) > 1:
            problems.append(f"The posterior has {sample.modes} peaks: its means may describe none.")
    if bad := [f"{name} ({n:.0f})" for name, _, n, limit in checks if not n >= limit.ess]:
        problems.append(f"Effective sample size is below {standard.ess} for {', '.join(bad)}.")
    if sample.divergences > MAX_DIVERGENT_SHARE * sample.values[..., 0].size:
        problems.append(f"{sample.divergences} draws diverged.")
    return problems
