"""The figures of docs/results.md on models that must be simulated.

python experiments/noisy_models.py speed|experiment|recovery|story
"""

import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

import actr_parse
from actr_parse.commands.read import reading_task
from actr_parse.jobs import run_parts

ITEMS = pd.read_csv(Path(__file__).with_name("model_written_attraction.csv"))
FREE = ["latency_factor", "instantaneous_noise", "mismatch_penalty"]


def speed():
    task = reading_task(ITEMS["sentence"].tolist(), "lv05")
    task.runs({}, 0, range(1))
    began = time.process_time()
    task.runs({}, 0, range(1000))
    compiled = (time.process_time() - began) / 1000
    began = time.process_time()
    task.simulate()
    in_pyactr, words = time.process_time() - began, len(task.words)
    print(f"Words a second: {words / compiled:,.0f} compiled, {words / in_pyactr:.0f} in pyactr")


def trials(items, readers, truth, residual, seed):
    model = actr_parse.load_model("lv05").with_values(truth)
    table = actr_parse.experiment(items, model, runs=1, readers=readers, seed=seed).trials
    noise = np.random.default_rng(seed).lognormal(-(residual**2) / 2, residual, len(table))
    return table.assign(rt=table["rt"] * noise)[
        ["subject", "item", "condition", "zone", "word", "rt"]
    ]


def experiment():
    """24 items in 4 conditions, and 40 readers who differ in speed."""
    table = trials(ITEMS, 40, dict(zip(FREE, (0.25, 0.3, 0.4), strict=True)), 0.1, 1000)
    table["rt"] *= np.random.default_rng(0).lognormal(0, 0.2, 40)[table["subject"] - 1]
    began = time.perf_counter()
    print(actr_parse.fit(table, "lv05", free=FREE), f"\n{time.perf_counter() - began:.0f} s")


def recovered(seed):
    """The truth is drawn from the priors. 400 like readers read one item each."""
    priors, rng = actr_parse.load_model("lv05").parameters, np.random.default_rng(seed)
    truth = {n: rng.lognormal(priors[n].prior["mu"], priors[n].prior["sigma"]) for n in FREE}
    table = trials(ITEMS.query("item == 3"), 400, truth, 0.02, 1000 + seed).assign(subject=1)
    fit = actr_parse.fit(table, "lv05", free=FREE, seed=seed, jobs=1, draws=300)
    found = fit.parameters.loc[FREE].assign(truth=truth)
    narrowing = [np.log(fit.draws[name]).std() / priors[name].prior["sigma"] for name in FREE]
    inside = found["truth"].between(found["low"], found["high"])
    return pd.DataFrame({"inside": inside, "sd_over_priors": narrowing}).reset_index(names="name")


def recovery():
    table = pd.concat(run_parts(recovered, range(20), 2, "Recovering")).groupby("name")
    print(table.agg({"inside": "sum", "sd_over_priors": ["median", "max"]}))


def story():
    began = time.perf_counter()
    fit = actr_parse.fit("natural-stories", "race", items="1")
    print(fit, f"\n{time.perf_counter() - began:.0f} s")


if __name__ == "__main__":
    {job.__name__: job for job in (speed, experiment, recovery, story)}[sys.argv[1]]()
