"""The race model's sampled posterior, beside one computed on a grid of real runs.

python experiments/race_grid.py [--sets 2]
"""

import argparse
from itertools import product

import numpy as np
import pandas as pd
from scipy import stats

from actr_parse import fit, load_model
from actr_parse.data.stimuli import load_text
from actr_parse.reading.task import prepare

SENTENCE = "The dog saw an unusual hippopotamus there."
TRUTH = {"latency_factor": 0.05, "letter_time": 0.009}
AXES = {"latency_factor": np.geomspace(0.002, 0.6, 40), "letter_time": np.linspace(0.001, 0.03, 60)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sets", type=int, default=2)
    parser.add_argument("--jobs", type=int)
    arguments = parser.parse_args()

    model = load_model("race").with_parameter("latency_exponent", value=0.3)
    task = prepare(load_text(SENTENCE), model)
    grid = pd.DataFrame(product(*AXES.values()), columns=list(AXES))
    ms = np.array([task.runs(values, 0, range(1))[0] for values in grid.to_dict("records")])
    log_prior = np.log(grid["latency_factor"])  # the width of a cell on its geometric axis
    for name in AXES:
        prior = model.parameters[name].prior
        log_prior += stats.gamma.logpdf(grid[name], prior["alpha"], scale=1 / prior["beta"])

    rows = []
    for seed in range(arguments.sets):
        rt = np.random.default_rng(seed).normal(task.simulate(TRUTH), 20)
        log_density = log_prior + stats.norm.logpdf(rt, ms, 20).sum(axis=1)
        weights = np.exp(log_density - log_density.max())
        table = task.words[["item", "zone", "word"]].assign(rt=rt)
        fitted = fit(table, model, seed=seed, jobs=arguments.jobs)
        for name in AXES:
            mean = np.average(grid[name], weights=weights)
            sd = np.sqrt(np.average((grid[name] - mean) ** 2, weights=weights))
            sampled = fitted.parameters.loc[name, ["mean", "sd", "r_hat", "ess_bulk"]]
            rows.append(
                {"set": seed, "parameter": name, "grid_mean": mean, "grid_sd": sd, **sampled}
            )
    table = pd.DataFrame(rows)
    print(
        table.assign(gap_in_sds=(table["mean"] - table["grid_mean"]) / table["grid_sd"]).to_string()
    )


if __name__ == "__main__":
    main()
