"""`actr-parse experiment`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from actr_parse.cli.data_options import Encoding, Sheet
from actr_parse.cli.options import (
    Jobs,
    Model,
    ModelMemory,
    Params,
    ParserName,
    Predictors,
    Runs,
    Seed,
)
from actr_parse.progress import say

_ITEMS = (
    "A table with the columns item, condition, sentence, and either critical (a word number from "
    "1) or regions marked with |. Or `benchmark`, for the classic findings."
)
_CONTRAST = "A formula over conditions, such as '(a - b) - (c - d)'. Repeatable."


def command(
    items: Annotated[str, Argument(help=_ITEMS)],
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the tables and the report.")],
    model: Model = None,
    memory: ModelMemory = None,
    parser: ParserName = None,
    params: Params = None,
    contrast: Annotated[list[str] | None, Option(metavar="FORMULA", help=_CONTRAST)] = None,
    runs: Runs = None,
    readers: Annotated[
        int | None, Option(metavar="N", help="Also write so many simulated readers' trials.")
    ] = None,
    observed: Annotated[
        Path | None, Option(metavar="CSV", help="Real readers' times, to show beside the model's.")
    ] = None,
    predictors: Predictors = None,
    seed: Seed = 0,
    jobs: Jobs = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
) -> None:
    """Predict the means and contrasts of an experiment."""
    from actr_parse.commands.experiment import experiment

    result = experiment(
        items, model, memory, params, parser=parser, contrast=contrast or (), runs=runs,
        readers=readers, observed=observed, predictors=predictors or (), seed=seed, jobs=jobs,
        encoding=encoding, sheet=sheet, out=out,
    )  # fmt: skip
    print(result)
    say(f"Report: {out / 'report.html'}")
