"""Dotlačil & de Haan (2021) again: garden paths, posterior, regressions, deciles and accuracy.

    python experiments/first_paper.py [DIR]

Prints the tables of docs/replication.md, and writes them with the figures to DIR/report.html.
"""

import sys
from functools import partial

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf

from actr_parse import compare, evaluate, fit, garden_path, load_model, read
from actr_parse.analysis.ngram_variables import ngram_variables
from actr_parse.data.corpora.treebanks import load_treebank
from actr_parse.data.stimuli import load_text
from actr_parse.files import atomic_folder
from actr_parse.report.fit_figures import posterior_figure
from actr_parse.report.garden_path import profile_figure
from actr_parse.report.page import Page, Plot, Section, Table
from actr_parse.report.style import BLUE, ORANGE, legend_above, panels
from actr_parse.trees.node import tagged_words

STORIES = "1,2"
ALIGNMENTS = ("original", "realigned")
SPLITS = {
    "log_trigram": "Trigram probability",
    "log_frequency": "Frequency",
    "observed_ms": "Observed time",
}


def fitted_words(predictions):
    """The words that the paper's exclusions leave, with the corpus's n-gram counts."""
    text = load_text("natural-stories")
    sources = ngram_variables(text, natural_stories=True)
    counts = text.words[["item", "zone"]].assign(
        log_trigram=sources["log_trigram"](), log_frequency=sources["log_frequency"]()
    )
    return predictions[predictions["fitted"]].merge(counts, on=["item", "zone"], validate="1:1")


def by_decile(words, column):
    """Tied values share a decile, so "the" can fill two, as in the paper."""
    deciles = pd.qcut(words[column], 10, duplicates="drop")
    return words.groupby(deciles, observed=True)[["observed_ms", "predicted_ms"]]


def decile_figure(words):
    """The paper's Figure 5."""
    figure, axes = panels(len(SPLITS), 3, 3.2, sharey=True)
    for panel, (column, title) in zip(axes, SPLITS.items(), strict=True):
        means, sds = by_decile(words, column).mean(), by_decile(words, column).std()
        places = np.arange(len(means))
        for shift, name, colour in ((-0.15, "observed", ORANGE), (0.15, "predicted", BLUE)):
            ms = f"{name}_ms"
            panel.errorbar(places + shift, means[ms], sds[ms], fmt="o", color=colour, label=name)
        panel.set_xticks(places, [f"{decile.right:z.1f}" for decile in means.index], rotation=60)
        panel.set(
            title=title, xlabel="Upper end of the decile" + (" (ms)" if "ms" in column else " (ln)")
        )
    axes[0].set_ylabel("Reading time (ms), mean ± SD")
    legend_above(figure)
    return figure


def regressions(predictions, alignment):
    """The slope of the predictions in the paper's Tables 2, 3 and 4, and how close they come."""
    words = fitted_words(predictions)
    alone = smf.ols("observed_ms ~ 0 + predicted_ms", words).fit()
    simple = smf.ols("observed_ms ~ predicted_ms", words).fit()
    tested = {"predicted_ms": predictions[["item", "zone", "word", "predicted_ms"]]}
    full = compare("natural-stories", tested, formula="table-4", items=STORIES, alignment=alignment)
    confounded = full.coefficients[full.coefficients["term"].str.contains("predicted_ms")].squeeze()
    deciles = by_decile(words, "observed_ms").mean()
    return {
        "words": len(words),
        "slope without intercept": alone.params["predicted_ms"],
        "slope with intercept": simple.params["predicted_ms"],
        "its t": simple.tvalues["predicted_ms"],
        "t beside the confounds": confounded["t"],
        "r over observed deciles": deciles.corr().iloc[0, 1],
        "squared correlation": simple.rsquared,
        "RMSE (ms)": np.sqrt(np.mean((words["observed_ms"] - words["predicted_ms"]) ** 2)),
        "SD of the observed times (ms)": words["observed_ms"].std(ddof=0),
    }


def estimates(fitted):
    parameters = fitted.parameters.rename({"latency_factor": "F", "latency_exponent": "f"})
    return {
        f"{name} {statistic}": parameters.loc[name, statistic]
        for name in "Ff"
        for statistic in ("mean", "sd", "r_hat")
    }


def like_the_authors_code(paper):
    """Words gain a use as their sentence starts, parsing is instant, and the base is 305 ms."""
    primed = "log(exp(base_level) + 1 / sqrt(0.32 * position))"  # a word lasts about 0.32 s
    changed = paper.extend(retrievals={"lexeme": {"activation": primed}})
    return changed.with_parameter("key_press", value=0.156).without("parsing")


def reading_sections():
    """The paper's model on both alignments; then, to explain the differences, without each part."""
    paper = load_model("paper")
    fits = {
        alignment: fit("natural-stories", paper, items=STORIES, alignment=alignment)
        for alignment in ALIGNMENTS
    }
    results = {name: estimates(f) | regressions(f.predictions, name) for name, f in fits.items()}
    variants = {}
    for process in ("wh", "parsing", "lexical"):
        lesion = fit("natural-stories", paper.without(process), items=STORIES)
        variants[f"no {process}"] = estimates(lesion) | regressions(lesion.predictions, "realigned")
    mimic = fit(
        "natural-stories", like_the_authors_code(paper), items=STORIES, alignment="original"
    )
    results["like their code"] = estimates(mimic) | regressions(mimic.predictions, "original")
    as_published = read("natural-stories", paper)[["item", "zone", "predicted_ms"]]
    observed = fits["realigned"].predictions.drop(columns="predicted_ms")
    variants["published F, f"] = regressions(observed.merge(as_published), "realigned")

    blocks = [figures_table(results, "By alignment; the last uses the original one.")]
    for name, fitted in fits.items():
        posterior = partial(posterior_figure, fitted.draws, fitted.prior_draws)
        deciles = partial(decile_figure, fitted_words(fitted.predictions))
        blocks.append(Plot(f"posterior-{name}", posterior, f"Table 1, {name} times."))
        blocks.append(Plot(f"deciles-{name}", deciles, f"Figure 5, {name} times."))
    return [
        Section("Natural Stories", blocks),
        Section("What each part contributes", [figures_table(variants, "On realigned times.")]),
    ]


def figures_table(columns, caption):
    frame = pd.DataFrame(columns).rename_axis("figure").reset_index()
    return Table(frame, caption, dict.fromkeys(columns, ".4g"))


def garden_path_section():
    paths = garden_path(model="paper")
    draw = partial(profile_figure, paths.words, paths.pairs, "activation")
    table = Table(paths.effects.loc[:, :"effect_ms"])
    return Section("Garden paths", [Plot("garden-paths", draw, "Figure 2."), table])


def accuracy_section():
    """As in the paper: gold tags, the next word visible, and short sentences apart."""
    trees = load_treebank("ptb-sample:test").trees
    short = [tree for tree in trees if len(tagged_words(tree)) <= 40]
    scores = {
        name: evaluate(chosen, "paper", gold_tags=True).drop(["tag_accuracy", "words_per_second"])
        for name, chosen in (("all", trees), ("up to 40 words", short))
    }
    return Section("Parser accuracy", [figures_table(scores, "On ptb-sample:test.")])


def main(out="results/first-paper"):
    sections = [garden_path_section(), *reading_sections(), accuracy_section()]
    with atomic_folder(out) as folder:
        Page("A replication", "Dotlačil & de Haan (2021)", sections).write(folder)
    for section in sections:
        for table in (block for block in section.blocks if isinstance(block, Table)):
            print(f"\n{section.heading}. {table.caption}")
            print(table.frame.to_string(index=False, float_format="{:.4g}".format))


if __name__ == "__main__":
    main(*sys.argv[1:2])
