"""`actr-parse fit`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from actr_parse.progress import say

NOT_CONVERGED = 3


def command(
    data: Annotated[
        list[str], Argument(metavar="DATA...", help="A corpus name, a table or a lab's export.")
    ],
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the fit and its report.")],
    model: Annotated[str | None, Option(metavar="NAME|FILE", help="The reading model.")] = None,
    memory: Annotated[str | None, Option(metavar="NAME|FILE", help="The parser's memory.")] = None,
    items: Annotated[str | None, Option(metavar="1,2|1-5", help="Fit only these items.")] = None,
    cross_validate: Annotated[
        bool, Option("--cross-validate", help="Predict each item from a fit without it.")
    ] = False,
    all_words: Annotated[
        bool, Option("--all-words", help="Lift the model's exclusions in a continuous text.")
    ] = False,
    column: Annotated[
        list[str] | None,
        Option(metavar="OURS=YOURS", help="Name a column, as in rt=RT. Repeat it."),
    ] = None,
    text: Annotated[
        str | None, Option(metavar="FILE", help="The stimuli, for a table without words.")
    ] = None,
    measure: Annotated[
        str | None, Option(metavar="NAME", help="self-paced, first-pass or go-past.")
    ] = None,
    alignment: Annotated[
        str, Option(metavar="NAME", help="Of Natural Stories' times: realigned or original.")
    ] = "realigned",
    experiments: Annotated[
        str | None, Option(metavar="A,B", help="Linger experiments or Ibex types to keep.")
    ] = None,
    min_rt: Annotated[
        float | None, Option(metavar="MS", help="Drop faster times. [default: 100 for trials]")
    ] = None,
    max_rt: Annotated[
        float | None, Option(metavar="MS", help="Drop slower times. [default: 3000 for trials]")
    ] = None,
    max_sd: Annotated[
        float | None, Option(metavar="N", help="Drop log times N SDs from their reader's mean.")
    ] = None,
    min_accuracy: Annotated[
        float | None, Option(metavar="SHARE", help="Drop readers with fewer right answers.")
    ] = None,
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
        data[0] if len(data) == 1 else data, model, memory,
        cross_validate=cross_validate, all_words=all_words,
        draws=draws, tune=tune, chains=chains, seed=seed, jobs=jobs, out=out,
        items=items, columns=column, text=text, measure=measure, alignment=alignment,
        experiments=experiments, min_rt=min_rt, max_rt=max_rt, max_sd=max_sd,
        min_accuracy=min_accuracy,
    )  # fmt: skip
    print(fitted)
    say(f"Report: {out / 'report.html'}")
    if not fitted.converged:
        say("error: the fit did not converge; do not use its estimates. Try more --draws.")
        raise Exit(NOT_CONVERGED)
