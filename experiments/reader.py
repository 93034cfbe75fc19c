"""The figures of docs/explanation/reader.md.

    python experiments/reader.py mechanisms|recovery|transfer|garden-paths
    python experiments/reader.py refit [NAME ...]       # fit the bundled models, and rewrite them
    python experiments/reader.py ship FIT_DIR NAME      # rewrite model NAME from a finished fit

`mechanisms`, and `refit` for `reader-surprisal`, take `--gpt2 CSV`: the output of
`surprisal natural-stories --parser gpt2`. `refit` keeps each fit in the folder `--out`/NAME.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import tomli_w

import actr_parse
from actr_parse.analysis.held_out import r_squared
from actr_parse.data.stimuli.predictors import attach_columns
from actr_parse.data.times import load_times
from actr_parse.files import atomic_file, bundled
from actr_parse.fitting.quick import cross_validated_ms, posterior_mode
from actr_parse.memory.store import load_memory
from actr_parse.reading.task import prepare

RELATIVES = Path(__file__).with_name("model_written_garden_paths.csv")
FITTED = "# The posterior means, and what they were fitted with. experiments/reader.py writes this."


def fixed(model, **values):
    return model.extend(parameters={name: {"value": value} for name, value in values.items()})


def variants(model):
    no_syntax = fixed(model, competition=0).without("parsing", "reanalysis", "wh")
    return {
        "The whole model": model,
        "No practice": fixed(model, learning_rate=0, motor_learning_rate=0, earlier_practice=100),
        "No spillover": fixed(model, spillover=0, carry_over=0),
        "No lexical retrieval": fixed(model, priming=0, context_weight=0).without("lexical"),
        "No encoding time": fixed(model, encoding_time=0, length_exponent=1),
        "No wrap-up": fixed(model, clause_wrap_up=0, sentence_wrap_up=0),
        "No priming": fixed(model, priming=0),
        "No expectation": fixed(model, context_weight=0),
        "No parsing-step retrieval": fixed(model, competition=0).without("parsing"),
        "No wh-retrieval": model.without("wh"),
        "No reanalysis": model.without("reanalysis"),
        "No steps, wh-retrieval or reanalysis": no_syntax,
        "No parser at all": fixed(no_syntax, context_weight=0),
    }


def held_out(task, times):
    """Leave-one-story-out R² over the words that neither start nor end a sentence."""
    words = task.words.assign(predicted=cross_validated_ms(task, times, starts=1))
    words["observed"] = times.observations.set_index("first_row")["rt"]
    words = words[~words["sentence_start"] & ~words["sentence_end"]].dropna(subset="observed")
    parts = {"1–10": words, "1–5": words[words["item"] <= 5], "6–10": words[words["item"] > 5]}
    return {name: r_squared(part["observed"], part["predicted"]) for name, part in parts.items()}


def mechanisms(arguments):
    times = load_times("natural-stories")
    if arguments.gpt2:
        times = replace(times, text=attach_columns(times.text, arguments.gpt2))
    task = prepare(times.text, "reader")
    tasks = {name: task.with_model(model) for name, model in variants(task.model).items()}
    tasks["Gold trees"] = prepare(times.text, task.model.extend(parser={"gold_trees": True}))
    if arguments.gpt2:
        tasks["With GPT-2"] = task.with_model(actr_parse.load_model("reader-surprisal"))
    scores = {name: held_out(each, times) for name, each in tasks.items()}
    print(pd.DataFrame(scores).T.to_string(float_format="{:.3f}".format))


def recovery(_):
    """Posterior modes for 20 noisy copies of a pyactr run, each sought from wrong values."""
    times = load_times("natural-stories")
    task = prepare(times.text, "reader")
    truth = pd.Series(task.model.values())[list(task.model.free)]
    places = times.observations[["first_row", "last_row"]]
    ms = task.simulate()[places["first_row"]]
    rng = np.random.default_rng(0)
    modes = []
    for _ in range(20):
        wrong = task.model.with_values((truth * rng.uniform(0.6, 1.4, len(truth))).to_dict())
        simulated = replace(times, observations=places.assign(rt=rng.normal(ms, 28)))
        modes.append(posterior_mode(task.with_model(wrong), simulated, starts=1))
    found = pd.DataFrame(modes)
    table = pd.DataFrame({"true": truth, "mean": found.mean(), "sd": found.std()})
    print(table.to_string(float_format="{:.3g}".format))


def transfer(_):
    times = load_times("ucl")
    observed = times.observations["rt"].to_numpy()
    for model in ("reader", "paper"):
        words = actr_parse.read(times.text, model)
        predicted = words["predicted_ms"].to_numpy()[times.observations["first_row"]]
        shift = np.mean(predicted - observed)
        print(
            f"{model}: {len(observed)} words, r {np.corrcoef(observed, predicted)[0, 1]:.3f}, "
            f"{shift:+.0f} ms, R² {r_squared(observed, predicted):.3f}, "
            f"R² less that shift {r_squared(observed, predicted - shift):.3f}"
        )


def garden_paths(_):
    whole = actr_parse.garden_path("sap")
    print(whole, "\n")
    rest = actr_parse.garden_path("sap", actr_parse.load_model("reader").without("reanalysis"))
    items = whole.sap.items.assign(rest_ms=rest.sap.items["effect_ms"])
    items["reanalysis_ms"] = items["effect_ms"] - items["rest_ms"]
    for construction, held in items.groupby("construction"):
        others = items.drop(held.index)
        factor = (others["readers_ms"] - others["rest_ms"]).sum() / others["reanalysis_ms"].sum()
        effect = (held["rest_ms"] + factor * held["reanalysis_ms"]).mean()
        print(
            f"{construction}: {(held['reanalysis_ms'].abs() > 1).sum()} pairs reanalysed; "
            f"{held['rest_ms'].mean():.0f} ms without; cost × {factor:.1f} gives {effect:.0f} ms"
        )
    print("\n", actr_parse.garden_path(), "\n")
    pairs = pd.read_csv(RELATIVES).query("construction == 'object relative'")
    words = actr_parse.garden_path(pairs).words
    for offset in (0, 1):
        verbs = words[words["offset"] == offset].pivot(
            index="pair", columns="condition", values="predicted_ms"
        )
        costs = verbs["ambiguous"] - verbs["control"]
        print(
            f"Object − subject relative, embedded verb + {offset}: {costs.mean():.1f} ms, "
            f"positive in {(costs > 0).sum()} of {len(costs)}"
        )


def bundle(name, draws, memory_sha256):
    """Rewrite a bundled model's posterior, and the [fitted] table that ends its file."""
    path = bundled("models") / f"{name}.toml"
    model = actr_parse.load_model(name)
    draws = draws.map(lambda value: float(f"{value:.5g}"))
    values = {parameter: float(f"{draws[parameter].mean():.10g}") for parameter in model.free}
    tie = {"model_sha256": model.with_values(values).file.sha256, "memory_sha256": memory_sha256}
    head = path.read_text(encoding="utf-8").partition(FITTED)[0].rstrip()
    table = tomli_w.dumps({"fitted": tie | {"values": values}})
    with atomic_file(path.with_suffix(".draws.csv")) as scratch:
        draws.to_csv(scratch, index=False, float_format="%.5g")
    with atomic_file(path) as scratch:
        scratch.write_text(f"{head}\n\n{FITTED}\n{table}", encoding="utf-8")


def bundle_fit(folder, name):
    fit, model = actr_parse.load_fit(folder), actr_parse.load_model(name)
    if not fit.converged:
        raise SystemExit(f"{folder} did not converge.")
    if fit.summary["memory"]["sha256"] != load_memory(model.memory).sha256:
        raise SystemExit(f"{folder} was not fitted with the memory of {name}.")
    values = {key: value for key, value in fit.model.values().items() if key in model.free}
    if model.with_values(values).file.sha256 != fit.model.file.sha256:
        raise SystemExit(f"{folder} is not a fit of {name} as it is now.")
    bundle(name, pd.read_csv(Path(folder, "draws.csv")), fit.summary["memory"]["sha256"])


def ship(arguments):
    bundle_fit(*arguments.rest)


def refit(arguments):
    names = arguments.rest or ["reader", "reader-surprisal"]
    if "reader-surprisal" in names and not arguments.gpt2:
        raise SystemExit("reader-surprisal needs --gpt2 CSV.")
    for name in names:
        folder = Path(arguments.out, name)
        predictors = [arguments.gpt2] if name == "reader-surprisal" else []
        print(actr_parse.fit("natural-stories", name, predictors=predictors, out=folder))
        bundle_fit(folder, name)


if __name__ == "__main__":
    jobs = {
        job.__name__.replace("_", "-"): job
        for job in (mechanisms, recovery, transfer, garden_paths, refit, ship)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("rest", nargs="*")
    parser.add_argument("--gpt2")
    parser.add_argument("--out", default="refits")
    parsed = parser.parse_args()
    jobs[parsed.job](parsed)
