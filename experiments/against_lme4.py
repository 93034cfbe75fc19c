"""Three mixed models, fitted here and by R's lme4 to the same rows of natural-stories-readers.

Needs Rscript with lme4 and jsonlite (Debian: r-cran-lme4, r-cran-jsonlite). Times are CPU seconds
of the fit alone. Exits 1 if a log-likelihood is off by 0.1, or a fixed effect by 1%.

    python experiments/against_lme4.py
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from actr_parse.analysis.formula import read_formula
from actr_parse.analysis.ngram_variables import ngram_variables
from actr_parse.analysis.regression import regress
from actr_parse.analysis.variables import Variables, word_variables
from actr_parse.data.times import load_times
from actr_parse.predictors import predictor_table

FIVE = "length + frequency + ngram + pcfg + position"
# Each model's stories and formula. lme4 is slow on the last, so that has two stories.
MODELS = {
    "crossed intercepts": ("6-10", f"y ~ {FIVE} + (1 | subject) + (1 | word)"),
    "two correlated slopes": (
        "6-10",
        f"y ~ {FIVE} + (1 + length + pcfg | subject) + (1 | word)",
    ),
    "appendix D.1's structure": (
        "6-7",
        f"y ~ {FIVE} + (1 + {FIVE} | subject) + (1 | word) + (1 | sentence:subject)",
    ),
}
R_CODE = """
arguments <- commandArgs(TRUE)
rows <- read.csv(arguments[1])
for (name in c("subject", "word", "sentence")) rows[[name]] <- factor(rows[[name]])
suppressMessages(library(lme4))
time <- system.time(fit <- lmer(as.formula(arguments[2]), rows, REML = FALSE))
cat(jsonlite::toJSON(digits = NA, auto_unbox = TRUE, list(
  log_likelihood = as.numeric(logLik(fit)), fixed = fixef(fit), singular = isSingular(fit),
  se = sqrt(diag(as.matrix(vcov(fit)))), seconds = time[["user.self"]] + time[["sys.self"]])))
"""


def trials() -> pd.DataFrame:
    times = load_times("natural-stories-readers")
    sources = word_variables(times.text) | ngram_variables(times.text, natural_stories=True)
    sources["pcfg"] = lambda: predictor_table("pcfg", times.text)["surprisal"]
    names = FIVE.split(" + ")
    scaled = " + ".join(f"z({name})" for name in names)
    formula = read_formula(f"log(rt) ~ {scaled} + subject + word + sentence + item")
    table = Variables(times, sources).table(formula, np.ones(len(times.observations), bool))
    table.columns = ["y", *names, "subject", "word", "sentence", "item"]
    return table.assign(word=pd.factorize(table["word"])[0])


def lme4(formula: str, rows: pd.DataFrame) -> dict:
    with tempfile.TemporaryDirectory() as folder:
        rows.to_csv(f"{folder}/rows.csv", index=False)
        Path(folder, "fit.R").write_text(R_CODE)
        command = ["Rscript", f"{folder}/fit.R", f"{folder}/rows.csv", formula]
        return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def main() -> int:
    table, results = trials(), []
    for name, (stories, formula) in MODELS.items():
        first, last = map(int, stories.split("-"))
        rows = table[table["item"].astype(int).between(first, last)]
        start = time.process_time()
        ours = regress(read_formula(formula), rows)
        seconds = time.process_time() - start
        theirs = lme4(formula, rows)
        found = ours.coefficients
        results.append(
            {
                "model": name,
                "rows": len(rows),
                "log_likelihood": ours.log_likelihood,
                "minus_lme4": ours.log_likelihood - theirs["log_likelihood"],
                "fixed_off_%": 100 * (found["estimate"] / theirs["fixed"] - 1).abs().max(),
                "se_off_%": 100 * (found["se"] / theirs["se"] - 1).abs().max(),
                "singular": f"{ours.singular}/{theirs['singular']}",
                "seconds": seconds,
                "lme4_seconds": theirs["seconds"],
                "ratio": seconds / theirs["seconds"],
            }
        )
        print(f"{name}: done", file=sys.stderr)
    summary = pd.DataFrame(results)
    print(summary.to_string(index=False))
    return int((summary["minus_lme4"].abs() > 0.1).any() or (summary["fixed_off_%"] > 1).any())


if __name__ == "__main__":
    sys.exit(main())
