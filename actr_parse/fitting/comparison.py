"""Fits of the same observations, ranked by PSIS-LOO."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from actr_parse.arrays import Floats
from actr_parse.errors import InputError
from actr_parse.fitting.result import HIGH_PARETO_K, FitRecord, total_and_se


def cautions(fits: Mapping[str, FitRecord]) -> list[str]:
    """A sentence for each reason to doubt the ranking."""
    found = []
    likelihoods = {name: fit.summary["likelihood"] for name, fit in fits.items()}
    if len(set(likelihoods.values())) > 1:
        each = "; ".join(f"{name}: {likelihood}" for name, likelihood in likelihoods.items())
        found.append(
            f"These fits differ in their likelihood ({each}), so the ranking reflects what they "
            "assume about noise, and not only their reading models. Fit them to the same table, "
            "with one setting under [likelihood] in each model file: sigma_ms fixed at one value, "
            "or `sigma_ms.remove = true` to estimate it."
        )
    elif len({fit.summary.get("se_sha256") for fit in fits.values()} - {None}) > 1:
        found.append(
            "These fits weigh the same means by different standard errors, so the ranking "
            "reflects those too. Fit them to the same table."
        )
    effects = {
        name: sum(str(variable).startswith("reader_sd_") for variable in fit.parameters.index)
        for name, fit in fits.items()
    }
    for name, fit in fits.items():
        if not fit.converged:
            found.append(f"{name} did not converge, so its rank cannot be trusted.")
        if count := fit.summary["loo"]["high_pareto_k"]:
            found.append(
                f"In {name}, LOO is unreliable for {count} observations "
                f"(Pareto k above {HIGH_PARETO_K})."
            )
        if effects[name] < max(effects.values()):
            found.append(
                f"{name} was fitted by simulation, where readers differ in slowness only. That "
                "lowers its score against fits in which they differ in latency_factor too."
            )
    return found


def _elpds(fit: FitRecord) -> dict[str, Floats]:
    """Each observation's, by its data set's fingerprint: fits may name and order those freely."""
    views = sorted(
        fit.data_sets.values() or [fit], key=lambda own: own.summary["observations_sha256"]
    )
    return {v.summary["observations_sha256"]: v.groups["loo"]["elpd"].to_numpy() for v in views}


def rank_by_loo(fits: Mapping[str, FitRecord]) -> pd.DataFrame:
    """The best first. `elpd_diff` is how far each falls short of it, and `dse` that gap's SE.

    Fits of several data sets also have both for each, since the largest can hide the others.
    """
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
    by_set = {name: _elpds(fit) for name, fit in fits.items()}
    elpds = {name: np.concatenate([*own.values()]) for name, own in by_set.items()}
    ranked = sorted(elpds, key=lambda name: -elpds[name].sum())
    rows = []
    for name in ranked:
        summary = fits[name].summary
        difference, dse = total_and_se(elpds[ranked[0]] - elpds[name])
        loo = summary["loo"]
        rows.append(
            {"fit": name, "model": summary["model"], "elpd": loo["elpd"], "se": loo["se"]}
            | {"elpd_diff": difference, "dse": dse, "high_pareto_k": loo["high_pareto_k"]}
            | {"converged": summary["converged"], "likelihood": summary["likelihood"]}
        )
        for label, own in one.get("data_sets", {}).items():
            best, this = (by_set[fit][own["observations_sha256"]] for fit in (ranked[0], name))
            rows[-1][f"elpd_diff[{label}]"], rows[-1][f"dse[{label}]"] = total_and_se(best - this)
    return pd.DataFrame(rows)
