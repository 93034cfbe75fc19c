"""The figures of docs/explanation/reader.md, and the values that the bundled models come with.

    python experiments/reader.py mechanisms|transfer|garden-paths
    python experiments/reader.py refit [NAME ...]       # fit the bundled models, and rewrite them

GPT-2's surprisals and each fit are kept in the folder `--out`.
"""

import argparse
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import tomli_w

import actr_parse
from actr_parse.analysis.held_out import r_squared
from actr_parse.data.stimuli.predictors import attach_columns
from actr_parse.data.tables import write_table
from actr_parse.data.text import KEYS
from actr_parse.data.times import load_times
from actr_parse.files import atomic_file, bundled
from actr_parse.fitting.quick import joint_mode
from actr_parse.jobs import run_parts
from actr_parse.parsing.left_corner.lexicon import frequency
from actr_parse.parsing.left_corner.priming import primed_surprisal
from actr_parse.reading.model.schema import IN_PASSAGES
from actr_parse.reading.task import prepare

DATA = (
    "natural-stories", "grodner-gibson", "npz-digging-in", "sturt-replication", "prasad",
    "agreement",
)  # fmt: skip
FITTED = "# The posterior means, and what they were fitted with. experiments/reader.py writes this."


def fixed(model, **values):
    return model.extend(parameters={name: {"value": value} for name, value in values.items()})


def variants(model):
    def without_steps(model):
        steps = fixed(model, step_factor=0, step_scale=1, competition=0)
        return without_repairs(steps).without("parsing")

    def without_repairs(model):
        return fixed(model, repair_probability=0, patience=1, repair_factor=1)

    def without_subjects(model):
        return fixed(model, subject_factor=0, disagreement=1)

    no_syntax = fixed(without_subjects(without_steps(model)), filler_factor=0, closing_time=0)
    # Without a parser, a word is expected by its frequency and by its uses in the passage.
    by_passage = no_syntax.extend(terms={"lexical_expectation": "-passage_surprisal * log(2)"})
    return {
        "The whole model": model,
        "No practice": fixed(model, learning_rate=0, motor_learning_rate=0, earlier_practice=100),
        "No spillover": fixed(model, spillover=0, carry_over=0),
        "No lexical retrieval": fixed(
            model, priming=0, context_weight=0, lexical_threshold=-12
        ).without("lexical"),
        "No encoding time": fixed(model, encoding_time=0, length_exponent=1, compound_time=0),
        "No wrap-up": fixed(model, clause_wrap_up=0, sentence_wrap_up=0, pause_time=0),
        "No closing of phrases": fixed(model, closing_time=0),
        "No priming": fixed(model, priming=0),
        "No expectation": fixed(model, context_weight=0),
        "No steps or repairs": without_steps(model),
        "No repairs": without_repairs(model),
        "No subject retrieval": without_subjects(model),
        "No wh-retrieval": fixed(model, filler_factor=0),
        "No parser at all": by_passage,
    }


def gpt2(text, path):
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        write_table(actr_parse.surprisal(text, "gpt2")[[*KEYS, "surprisal"]], path)
    return path


def data_sets(out):
    """Each with GPT-2's surprisal, and that of frequency and priming alone."""
    sets = {}
    for name in DATA:
        times = load_times(name)
        text = attach_columns(times.text, gpt2(times.text, Path(out, f"gpt2-{name}.csv")))
        tokens = pd.Series([token for sentence in text.sentences for token in sentence.tokens])
        shares = tokens.str.lower().value_counts(normalize=True).to_dict()
        alone = np.array([frequency(token.lower(), shares) for token in tokens])
        words = text.words.assign(passage_surprisal=primed_surprisal(text, alone))
        sets[name] = replace(times, text=replace(text, words=words))
    return sets


def held_out(data, model):
    """Leave-one-story-out R² over the words that neither start nor end a sentence."""
    task, times = data[DATA[0]]
    found = joint_mode(data, model, cross_validate=True, starts=1)
    words = task.words.assign(predicted=found.predicted_ms[DATA[0]])
    words["observed"] = times.observations.set_index("first_row")["rt"]
    words = words[~words["sentence_start"] & ~words["sentence_end"]].dropna(subset="observed")
    parts = {"1–10": words, "1–5": words[words["item"] <= 5], "6–10": words[words["item"] > 5]}
    return {name: r_squared(part["observed"], part["predicted"]) for name, part in parts.items()}


def mechanisms(arguments):
    sets = data_sets(arguments.out)
    data = {name: (prepare(times.text, "reader"), times) for name, times in sets.items()}
    models = variants(actr_parse.load_model("reader"))
    models["With GPT-2"] = actr_parse.load_model("reader-surprisal")
    models = {name: models[name] for name in arguments.rest or models}
    scores = run_parts(partial(held_out, data), list(models.values()), None, "Refitting")
    print(pd.DataFrame(scores, list(models)).to_string(float_format="{:.3f}".format))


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
    model = actr_parse.load_model("reader")
    whole = actr_parse.garden_path("sap")
    print(whole, "\n")
    print("With steps that take no time:")
    print(actr_parse.garden_path("sap", fixed(model, step_factor=0)), "\n")
    print(actr_parse.garden_path(), "\n")
    words = actr_parse.read(load_times("grodner-gibson").text)
    verbs = words.loc[words["word"] == "sent", "predicted_ms"]
    print(f"Grodner & Gibson, object − subject relative at the verb: {np.diff(verbs)[0]:.0f} ms")


def bundle(name, folder):
    """Rewrite a bundled model's posterior, and the [fitted] table that ends its file."""
    fit, path = actr_parse.load_fit(folder), bundled("models") / f"{name}.toml"
    if not fit.converged:
        raise SystemExit(f"{folder} did not converge.")
    draws = pd.read_csv(Path(folder, "draws.csv")).map(lambda value: float(f"{value:.5g}"))
    means = draws.mean().map(lambda value: float(f"{value:.10g}"))
    values = {key: means[key] for key in fit.model.free}
    passages = {key: means[key + IN_PASSAGES] for key in values if key + IN_PASSAGES in means}
    model = actr_parse.load_model(name).with_values(values, passages).as_fitted(fit.summary)
    tie = model.file.fitted.model_copy(update={"values": values, "passage_values": passages})
    head = path.read_text(encoding="utf-8").partition(FITTED)[0].rstrip()
    table = tomli_w.dumps({"fitted": tie.model_dump(exclude_defaults=True)})
    with atomic_file(path.with_suffix(".draws.csv")) as scratch:
        draws.to_csv(scratch, index=False, float_format="%.5g")
    with atomic_file(path) as scratch:
        scratch.write_text(f"{head}\n\n{FITTED}\n{table}", encoding="utf-8")


def refit(arguments):
    for name in arguments.rest or ["reader", "reader-surprisal"]:
        data = data_sets(arguments.out) if name == "reader-surprisal" else list(DATA)
        print(actr_parse.fit(data, name, out=Path(arguments.out, name)))
        bundle(name, Path(arguments.out, name))


if __name__ == "__main__":
    jobs = {
        job.__name__.replace("_", "-"): job for job in (mechanisms, transfer, garden_paths, refit)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=jobs)
    parser.add_argument("rest", nargs="*")
    parser.add_argument("--out", default="refits")
    parsed = parser.parse_args()
    jobs[parsed.job](parsed)
