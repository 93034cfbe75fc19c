"""Fits of the same observations, ranked by PSIS-LOO."""

from collections.abc import Mapping

import pandas as pd

from actr_parse.errors import InputError
from actr_parse.fitting.result import HIGH_PARETO_K, Fit, total_and_se


def cautions(fits: Mapping[str, Fit]) -> list[str]:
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
            | {"converged": summary["converged"], "likelihood": summary["likelihood"]}
        )
    return pd.DataFrame(rows)
