"""Every result of docs/results.md that sets our predictors beside the rivals.

    python experiments/rank_predictors.py FOLDER [ranking] [table-4] [diamonds]

Each predictor's word table is kept in FOLDER, so a rerun is cheap. Delete a table to make it anew.
"""

import resource
import sys
import time
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

import actr_parse
from actr_parse.analysis import garden_path, sap
from actr_parse.analysis.presets import PRESETS, full_formula
from actr_parse.commands.compare import Comparison
from actr_parse.data.stimuli import load_text
from actr_parse.data.stimuli.selection import select_items
from actr_parse.data.tables import write_table
from actr_parse.data.text import Text

FOLDER = Path(sys.argv[1])
READING_MODELS = ("reader", "paper")
PREDICTORS = (
    *READING_MODELS, "english", "left-corner", "neural", "gpt2", "pcfg", "pcfg:open",
    "ngram", "boston:3", "boston:100",
    "length", "frequency",
)  # fmt: skip
MEANS = ("natural-stories", "ucl:self-paced", "ucl:first-pass", "ucl:go-past", "provo")
PARALLEL_PARSES = (1, 3, 9, 20, 50, 100)
BOSTON_LIMIT_MS = 2000
# The lexical baseline holds frequency twice, the second time as rarity.
WITHOUT_FREQUENCY = full_formula(PRESETS["lexical"], (), ()).without(("frequency", "rarity")).text()


@cache
def sap_items() -> garden_path.Items:
    return garden_path.load_items(sap.sap_items())


@cache
def text_of(corpus: str) -> Text:
    if corpus == "two-stories":
        return select_items(text_of("natural-stories"), "1,2")
    return sap_items().text if corpus == "sap" else load_text(corpus)


def predict(predictor: str, text: Text) -> pd.DataFrame:
    """The paper's model is fitted to stories 1 and 2 first, as it was in the paper."""
    if predictor == "paper":
        fitted = FOLDER / "paper-fit"
        if not (fitted / "summary.json").is_file():
            actr_parse.fit("natural-stories", "paper", items="1,2", jobs=1, out=fitted)
        return actr_parse.read(text, params=fitted)
    return (actr_parse.read if predictor == "reader" else actr_parse.surprisal)(text, predictor)


def word_table(predictor: str, corpus: str) -> pd.DataFrame:
    """`item`, `zone`, `word` and `value`."""
    corpus = corpus.partition(":")[0]
    path = FOLDER / f"{corpus}-{predictor.replace(':', '-')}.csv"
    if not path.is_file():
        write_table(predict(predictor, text_of(corpus)), path)
    table = pd.read_csv(path, dtype={"word": str}, keep_default_na=False)
    column = next(c for c in (predictor, "predicted_ms", "surprisal") if c in table)
    return table[["item", "zone", "word"]].assign(value=table[column])


def garden_paths(predictor: str, name: str, fitted: Comparison) -> dict:
    """The predictor in ms, by its three slopes on Natural Stories, against readers' effects."""
    slopes = fitted.coefficients.groupby("term")["estimate"].last().filter(like=name)
    spread = word_table(predictor, "natural-stories")["value"].std()
    values = word_table(predictor, "sap").groupby("item")["value"]
    times_ms = sum(
        slope / spread * values.shift(lag, fill_value=0)
        for lag, slope in enumerate(
            slopes[[f"z({name})", *(f"z(lag({name}, {k}))" for k in (1, 2))]]
        )
    )
    pairs = sap_items().pairs
    effects = pairs.assign(effect_ms=garden_path.effect_ms(times_ms, pairs))
    r = sap.score(effects).correlations["r"][0]
    return {"SAP ms": f"{effects['effect_ms'].mean():.1f}", "SAP r": f"{r:.2f}"}


def ranking() -> None:
    rows = []
    for predictor in PREDICTORS:
        name = predictor if predictor in ("length", "frequency") else "tested"
        baseline = WITHOUT_FREQUENCY if predictor == "frequency" else "lexical"
        row, gains = {"predictor": predictor}, []
        for corpus in MEANS:
            given = {name: word_table(predictor, corpus)}
            alone, beside = (
                actr_parse.compare(corpus, given, formula=f, spillover=2, sentence_edges=False)
                for f in ("rt ~ 1", baseline)
            )
            without, with_it = beside.models["held_out_r2"]
            mark = "*" if beside.tests["permutation_p"].item() < 0.01 else ""
            row[corpus] = f"{with_it - without:+.3f}{mark} ({alone.models['held_out_r2'][1]:.2f})"
            gains.append(with_it - without)
            if corpus == "natural-stories":
                effects = garden_paths(predictor, name, beside)
            if predictor == "gpt2":
                print(f"{corpus}: the baseline's held-out R² is {without:.3f}")
        rows.append({**row, **effects, "mean gain": round(np.mean(gains), 3)})
    print(pd.DataFrame(rows).sort_values("mean gain", ascending=False).to_string(index=False))


def table_4() -> None:
    """The first paper's regression on stories 1 and 2, alone and beside the Boston model."""
    for model in READING_MODELS:
        ours = word_table(model, "two-stories")
        rows = []
        for k in (None, *PARALLEL_PARSES):
            given = {"ours": ours}
            if k:
                boston = word_table(f"boston:{k}", "two-stories")
                kept = boston["value"].where(boston["value"] <= BOSTON_LIMIT_MS)
                given["boston"] = boston.assign(value=kept)
            result = actr_parse.compare("natural-stories", given, formula="table-4", items="1,2")
            t = result.coefficients.groupby("term")["t"].last()
            rows.append((k, len(result.table), t["z(ours)"], t.get("z(boston)")))
        print(pd.DataFrame(rows, columns=["k", "words", f"t {model}", "t boston"]).round(2))


def diamonds() -> None:
    """The second paper's figure 4."""
    for data, corpus, preset in (
        ("natural-stories-readers", "natural-stories", "appendix-d1"),
        ("ucl:first-pass", "ucl", "appendix-d2"),
        ("ucl:go-past", "ucl", "appendix-d3"),
    ):
        given = {name: word_table(name, corpus) for name in ("neural", "pcfg")}
        start = time.process_time()
        result = actr_parse.compare(data, given, formula=preset, out=FOLDER / preset)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"{data}: {time.process_time() - start:.0f} CPU s, peak so far {peak:.0f} MB")
        print(result.facts["Full model"], result, sep="\n")


if __name__ == "__main__":
    steps = {"diamonds": diamonds, "table-4": table_4, "ranking": ranking}
    for step in sys.argv[2:] or steps:
        steps[step]()
