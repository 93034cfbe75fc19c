"""Fits of the same observations, ranked by PSIS-LOO."""

from collections.abc import Mapping

import pandas as pd

from actr_parse.errors import InputError
from actr_parse.fitting.result import Fit, total_and_se


def rank_by_loo(fits: Mapping[str, Fit]) -> pd.DataFrame:
    """The best first. `elpd_diff` is how far each falls short of it, and `dse` that gap's SE."""
    if len(fits) < 2:
        raise InputError("A comparison needs at least two fits.")
    (first, one), *others = ((name, fit.summary) for name, fit in fits.items())
    for name, other in others:
        if other["observations_sha256"] != one["observations_sha256"]:
            raise InputError(
                f"{first} and {name} are fits of different observations ({one['observations']:,} "
                f"and {other['observations']:,} reading times), so LOO cannot compare them. Fit "
                "both to the same data, --items and trimming; --all-words lifts a model's own "
                "exclusions."
            )
    elpds = {name: fit.groups["loo"]["elpd"].to_numpy() for name, fit in fits.items()}
    ranked = sorted(elpds, key=lambda name: -elpds[name].sum())
    rows = []
    for name in ranked:
        summary = fits[name].summary
        difference, dse = total_and_se(elpds[ranked[0]] - elpds[name])
        loo = summary["loo"]
        rows.append(
            {"fit": name, "model": summary["model"], "elpd": loo["elpd"], "se": loo["se"]}
            | {"elpd_diff": difference, "dse": dse, "high_pareto_k": loo["high_pareto_k"]}
            | {"converged": summary["converged"]}
        )
    return pd.DataFrame(rows)
