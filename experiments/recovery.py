"""Parameter recovery: fit data sets simulated at a model's own values, and count the hits.

python experiments/recovery.py [--model paper] [--items 1,2] [--sets 20]
"""

import argparse
from dataclasses import replace

import numpy as np
import pandas as pd

from actr_parse import fit
from actr_parse.data.times import load_times
from actr_parse.reading.task import prepare


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="paper")
    parser.add_argument("--items", default="1,2")
    parser.add_argument("--sets", type=int, default=20)
    parser.add_argument("--jobs", type=int)
    arguments = parser.parse_args()

    times = load_times("natural-stories", items=arguments.items)
    task = prepare(times.text, arguments.model)
    truth = pd.Series(task.model.values())[list(task.model.free)]
    places = times.observations[["first_row", "last_row"]]
    ms = task.simulate()[places["first_row"]]  # from pyactr itself, not from the schedule
    fits = []
    for seed in range(arguments.sets):
        rt = np.random.default_rng(seed).normal(ms, task.model.likelihood.sigma_ms or 20)
        simulated = replace(times, observations=places.assign(rt=rt), left_out={})
        fitted = fit(simulated, task.model, seed=seed, jobs=arguments.jobs)
        rows = fitted.parameters.loc[truth.index].assign(truth=truth, converged=fitted.converged)
        fits.append(rows.assign(inside=truth.between(rows["low"], rows["high"])))
    totals = {"truth": "first", "mean": "mean", "sd": "mean", "inside": "sum", "converged": "sum"}
    print(pd.concat(fits).groupby(level=0, sort=False).agg(totals).to_string())


if __name__ == "__main__":
    main()
