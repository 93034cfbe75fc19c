"""`actr-parse fit`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from actr_parse.cli import data_options as flags
from actr_parse.cli.options import ModelMemory, ParserName, Predictors
from actr_parse.cli.stopping import NOT_CONVERGED
from actr_parse.progress import say


def command(
    data: Annotated[
        list[str],
        Argument(
            metavar="DATA...",
            help="Corpus names, tables or labs' exports, to fit together. NAME=FILE names a data "
            "set; files of one name are one set.",
        ),
    ],
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the fit and its report.")],
    model: Annotated[str | None, Option(metavar="NAME|FILE", help="The reading model.")] = None,
    memory: ModelMemory = None,
    parser: ParserName = None,
    free: Annotated[
        list[str] | None,
        Option(
            metavar="NAME,NAME", help="Fit these parameters, and hold the rest at their values."
        ),
    ] = None,
    items: Annotated[
        list[str] | None,
        Option(metavar="1,2|1-5", help="Use only these items; NAME=1-5 for one of several sets."),
    ] = None,
    predictors: Predictors = None,
    cross_validate: Annotated[
        bool, Option("--cross-validate", help="Predict each item from a fit without it.")
    ] = False,
    all_words: Annotated[
        bool, Option("--all-words", help="Lift the model's exclusions in a continuous text.")
    ] = False,
    column: flags.Column = None,
    text: flags.Text = None,
    measure: flags.Measure = None,
    alignment: flags.Alignment = "realigned",
    experiments: flags.Experiments = None,
    encoding: flags.Encoding = None,
    sheet: flags.Sheet = None,
    min_rt: flags.MinRt = None,
    max_rt: flags.MaxRt = None,
    max_sd: flags.MaxSd = None,
    min_accuracy: flags.MinAccuracy = None,
    draws: Annotated[int | None, Option(metavar="N", help="Draws kept in each chain.")] = None,
    tune: Annotated[int | None, Option(metavar="N", help="Warm-up draws in each chain.")] = None,
    chains: Annotated[int, Option(metavar="N", help="Number of chains.")] = 4,
    seed: Annotated[int, Option(metavar="N", help="The same seed gives the same fit.")] = 0,
    jobs: Annotated[
        int | None, Option(metavar="N", help="Chains run at once. [default: one a core]")
    ] = None,
) -> None:
    """Fit a reading model to reading times. Exits 3 if the chains did not converge."""
    from actr_parse.commands.fit import fit

    fitted = fit(
        data[0] if len(data) == 1 else data, model, memory, parser=parser, free=free or None,
        predictors=predictors or (), cross_validate=cross_validate, all_words=all_words,
        draws=draws, tune=tune, chains=chains, seed=seed, jobs=jobs, out=out,
        items=items or None, columns=column, text=text, measure=measure, alignment=alignment,
        experiments=experiments, min_rt=min_rt, max_rt=max_rt, max_sd=max_sd,
        min_accuracy=min_accuracy, encoding=encoding, sheet=sheet,
    )  # fmt: skip
    print(fitted)
    say(f"Report: {(fitted.folder or out) / 'report.html'}")
    if not fitted.converged:
        more = max(2000, 2 * fitted.summary["sampler"]["draws"])
        say(f"error: the fit did not converge; do not use its estimates. Try --draws {more}.")
        raise Exit(NOT_CONVERGED)
